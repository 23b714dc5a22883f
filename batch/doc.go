// Package batch holds graph-based semi-supervised methods for data that fits in memory.
//
// Build a graph with package [github.com/wickml/wick/batch/graph], give some of its nodes [Labels], and
// call a method. A transductive method returns a row of scores for each node. An inductive one returns
// a [Model], which scores new points too. [Decide] turns a row of scores into a class.
//
// Every function is deterministic, does no I/O and leaves its arguments unchanged. In the formulas, W holds
// the graph's weights, D its degrees and Y the labels, one column for each class; ' is the transpose.
package batch

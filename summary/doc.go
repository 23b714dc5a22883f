// Package summary holds the bounded graph that stands for a whole stream, and
// the sample and snapshot that pass between the online learner and a batch job.
//
// A [Graph] has at most a fixed number of nodes. In a tree graph they are the
// leaves of a random-projection tree, each the mean of many points. In a buffer
// graph they are recent points, with labelled ones kept longer. Each point is
// tied to its few nearest nodes by a [Link], and two nodes share an edge as far
// as points are tied to both.
package summary

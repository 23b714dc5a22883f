// Package graph builds weighted, undirected graphs over the rows of a matrix.
//
// There is one type, [Graph], and a constructor for each kind: [KNN], [Epsilon], [BMatching] and
// [Hellinger] list their edges; [Anchors.Graph] and [Nystrom] keep a low-rank factor instead.
// No graph is stored as a dense n × n matrix. Points must be finite, and distances are Euclidean,
// so scale the features first if their units differ.
package graph

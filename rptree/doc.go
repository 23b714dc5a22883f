// Package rptree is a random-projection tree that summarises an endless stream
// of points in a bounded number of leaves.
//
// A leaf keeps the count, mean and variance of its points, and no points. It also
// keeps an axis, which starts as a random direction and turns towards the
// direction of the leaf's greatest spread as points arrive. [Tree.Grow] splits
// leaves across their axes. Once the tree is full it merges two similar leaves
// to make room for each split that is worth more, so the leaves follow a stream
// that moves.
//
// The cuts lead quickly to nearby leaves. A point is best added to the leaf with
// the nearest mean, though, not the one that the cuts alone lead to: the leaves
// then approach the centres that k-means would find.
//
// Random-projection trees are due to Dasgupta and Freund.
package rptree

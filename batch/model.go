package batch

import (
	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/vec"
)

// Matrix is a dense, row-major float32 matrix.
type Matrix = vec.Matrix

// Model scores any points, seen or new: it returns a row for each row of x, with a column for each
// class or regression target. It is safe for concurrent use.
type Model func(x Matrix) Matrix

// OnAnchors returns the model f(x) = z(x)'A, where A holds a row of scores for each anchor. With a graph's
// own points as the anchors, it extends a transductive method's scores to new points.
func OnAnchors(anchors *graph.Anchors, scores Matrix) Model {
	return func(x Matrix) Matrix { return anchors.Weigh(x).Apply(scores) }
}

// Nearest returns the model that answers with the class of the nearest labelled row of x.
// It ignores the unlabelled rows, and is the baseline for the other methods.
func Nearest(x Matrix, labels Labels) (Model, error) {
	if err := labels.check(x.Rows); err != nil {
		return nil, err
	}
	return OnAnchors(graph.NewAnchors(vec.Select(x, labels.Rows), graph.Options{K: 1}), labels.oneHot()), nil
}

// Decide returns the class with the highest score, and that score's share of the positive scores.
// The share orders answers by certainty but is no probability. If every score is zero, as on
// a node that no label reaches, the class is -1.
func Decide(scores []float32) (class int, share float32) {
	var positive float32
	reached := false
	for j, score := range scores {
		positive += max(score, 0)
		reached = reached || score != 0
		if score > scores[class] {
			class = j
		}
	}
	switch {
	case !reached:
		return -1, 0
	case positive == 0:
		return class, 0
	}
	return class, scores[class] / positive
}

package batch

import (
	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/vec"
)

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

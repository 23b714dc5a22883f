package batch

import (
	"slices"

	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/sparse"
	"github.com/wickml/wick/internal/math/vec"
)

// Induction is non-parametric function induction (Delalleau, Bengio and Le Roux, 2005). Only a subset S
// of the rows, the labelled ones and the given exemplars, has scores of its own. Any other point takes
// the weighted mean of its nearest in S, and edges between such points R are dropped:
//
//	(λ I_labelled + L_SS + diag(W_RS' 1) - W_RS' W_RS) F = λ Y,   λ = 100,
//
// followed by class-mass normalisation. W_SS is the k-NN graph of S that opt describes, and the rows of
// W_RS sum to 1.
func Induction(x Matrix, exemplars []int, labels Labels, opt graph.Options) (Model, error) {
	if err := labels.check(x.Rows); err != nil {
		return nil, err
	}
	const lambda = 100
	subset, inside := slices.Clone(labels.Rows), make([]bool, x.Rows)
	for _, row := range subset {
		inside[row] = true
	}
	for _, row := range exemplars {
		if !inside[row] {
			subset, inside[row] = append(subset, row), true
		}
	}
	anchors := graph.NewAnchors(vec.Select(x, subset), opt)
	rest := graph.FromWeights(anchors.Weigh(x).Scaled(func(i int) float32 { return indicator(!inside[i]) })).Reduced
	within := graph.KNN(anchors.Points, opt)

	diagonal, b := slices.Clone(rest.Degree), vec.NewMatrix(len(subset), labels.Classes)
	vec.Axpy(diagonal, 1, within.Degree)
	for i, class := range labels.Class {
		diagonal[i] += lambda * labels.weight(i)
		b.Row(i)[class] = lambda * labels.weight(i)
	}
	scores, err := solve(sparse.Sum(1, sparse.Diagonal(diagonal), -1, sparse.Sum(1, rest.Edges, 1, within.Edges)).System(), b)
	if err != nil {
		return nil, err
	}
	size := ones(len(subset))
	vec.Axpy(size, 1, rest.Degree)
	labels.normalizeMass(scores, size)
	return OnAnchors(anchors, scores), nil
}

package batch

import (
	"slices"

	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/vec"
)

// GFHF is the method of Gaussian fields and harmonic functions (Zhu, Ghahramani and Lafferty, 2003). Labelled
// nodes keep their labels, and every other node takes the weighted mean of its neighbours:
//
//	Fu = (Duu - Wuu)⁻¹ Wul Y,
//
// followed by class-mass normalisation. With very few labels the scores go flat; [Poisson]'s do not.
func GFHF(g *graph.Graph, labels Labels) (Matrix, error) {
	if err := labels.check(g.Len()); err != nil {
		return Matrix{}, err
	}
	system, y := g.Laplacian(1e-6), labels.onNodes(g.Len())
	system.Diagonal = slices.Clone(system.Diagonal)
	for _, row := range labels.Rows {
		system.Diagonal[row] = 0
	}
	scores, err := solve(system, g.Apply(y))
	if err != nil {
		return Matrix{}, err
	}
	vec.Axpy(scores.Data, 1, y.Data)
	labels.normalizeMass(scores, ones(g.Len()))
	return scores, nil
}

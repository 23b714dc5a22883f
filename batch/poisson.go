package batch

import (
	"slices"

	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/vec"
)

// Poisson is Poisson learning (Calder, Cook, Thorpe and Slepčev, 2020), which treats labels as sources
// instead of fixed values, and so works with as little as one label for each class:
//
//	(D - W) F = B,   Bij = prior_j (Yij/l_j - 1/l) on labelled nodes,
//
// for l labels, l_j of class j, with the degree-weighted mean of F at zero. The sources must cancel in each
// component, so l and l_j are counted there; a component with labels of one class gets that class.
func Poisson(g *graph.Graph, labels Labels) (Matrix, error) {
	if err := labels.check(g.Len()); err != nil {
		return Matrix{}, err
	}
	component, _ := g.Components()
	counts := make([][]float32, slices.Max(component)+1)
	for i, row := range labels.Rows {
		c := component[row]
		if counts[c] == nil {
			counts[c] = make([]float32, labels.Classes)
		}
		counts[c][labels.Class[i]] += labels.weight(i)
	}
	b := vec.NewMatrix(g.Len(), labels.Classes)
	for i, row := range labels.Rows {
		here := counts[component[row]]
		total := vec.Sum(here)
		for j, count := range here {
			if count > 0 {
				b.Row(row)[j] = -labels.prior(j) * labels.weight(i) / total
				if j == labels.Class[i] {
					b.Row(row)[j] += labels.prior(j) * labels.weight(i) / count
				}
			}
		}
	}
	scores, err := solve(g.Laplacian(1e-6), b)
	if err != nil {
		return Matrix{}, err
	}
	for i, c := range component {
		if here := counts[c]; here != nil && vec.Max(here) > 0 && vec.Max(here) == vec.Sum(here) {
			clear(scores.Row(i))
			scores.Row(i)[slices.Index(here, vec.Max(here))] = 1
		}
	}
	return scores, nil
}

package batch

import (
	"slices"

	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/vec"
)

// Poisson is Poisson learning (Calder, Cook, Thorpe and Slepčev, 2020), which treats labels as sources
// instead of fixed values, and so works with as little as one label for each class:
//
//	(D - W) U = B,   Bij = prior_j (Yij/l_j - 1/l) on labelled nodes,
//
// for l labels, l_j of class j, with the degree-weighted mean of U at zero. The scores are prior + κU, where κ
// gives them the variance of class indicators; with an equal prior that changes no answer. The sources must
// cancel in each component, so all of this is done for each component, among the classes labelled in it.
func Poisson(g *graph.Graph, labels Labels) (Matrix, error) {
	if err := labels.check(g.Len()); err != nil {
		return Matrix{}, err
	}
	component, _ := g.Components()
	parts := make([]poissonPart, slices.Max(component)+1)
	for i, row := range labels.Rows {
		parts[component[row]].add(labels, i)
	}
	b := vec.NewMatrix(g.Len(), labels.Classes)
	for i, row := range labels.Rows {
		if p, class := parts[component[row]], labels.Class[i]; labels.weight(i) > 0 {
			vec.Axpy(b.Row(row), -labels.weight(i)/vec.Sum(p.counts), p.prior)
			b.Row(row)[class] += labels.weight(i) / p.counts[class] * p.prior[class]
		}
	}
	scores, err := solve(g.Laplacian(1e-6), b)
	if err != nil {
		return Matrix{}, err
	}
	for i, c := range component {
		parts[c].nodes++
		parts[c].squares += vec.Dot(scores.Row(i), scores.Row(i))
	}
	for i, c := range component {
		if p := parts[c]; p.prior != nil {
			total := vec.Sum(p.prior)
			variance := max(1-vec.Dot(p.prior, p.prior)/(total*total), 0)
			vec.Scale(scores.Row(i), sqrt(variance*p.nodes/(p.squares+1e-20)))
			vec.Axpy(scores.Row(i), 1/total, p.prior)
		}
	}
	return scores, nil
}

// poissonPart is a connected component.
type poissonPart struct {
	counts, prior  []float32 // of the classes labelled in it; nil if there are none
	nodes, squares float32   // its size, and the sum of U² over it
}

func (p *poissonPart) add(labels Labels, i int) {
	if labels.weight(i) == 0 {
		return
	}
	if p.counts == nil {
		p.counts, p.prior = make([]float32, labels.Classes), make([]float32, labels.Classes)
	}
	class := labels.Class[i]
	p.counts[class] += labels.weight(i)
	p.prior[class] = max(labels.prior(class), 1e-9)
}

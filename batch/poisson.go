package batch

import (
	"math"
	"slices"

	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/vec"
)

// Poisson is Poisson learning (Calder, Cook, Thorpe and Slepčev, 2020), which treats labels as sources
// instead of fixed values, and so works with as little as one label for each class:
//
//	(D - W) U = B,   Bij = Yij/l_j - 1/l on labelled nodes,
//
// for l labels, l_j of class j, with the degree-weighted mean of U at zero. The scores are prior + κU, where κ
// puts them as far from the prior as class indicators are, in the geometric mean. With an equal prior that changes
// no answer. The sources must cancel in each component, so each is treated alone, with the classes labelled in it.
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
			sink := -labels.weight(i) / vec.Sum(p.counts)
			for j, count := range p.counts {
				b.Row(row)[j] = sink * indicator(count > 0)
			}
			b.Row(row)[class] += labels.weight(i) / p.counts[class]
		}
	}
	scores, err := solve(g.Laplacian(1e-6), b)
	if err != nil {
		return Matrix{}, err
	}
	for i, c := range component {
		parts[c].nodes++
		parts[c].logSize += logLength(vec.Dot(scores.Row(i), scores.Row(i)))
	}
	for c := range parts {
		parts[c].finish()
	}
	for i, c := range component {
		if p := parts[c]; p.prior != nil {
			vec.Scale(scores.Row(i), p.kappa)
			vec.Axpy(scores.Row(i), 1, p.prior)
		}
	}
	return scores, nil
}

// poissonPart is a connected component.
type poissonPart struct {
	counts, prior  []float32 // of the classes labelled in it; nil if there are none
	nodes, logSize float64   // its size, and the sum of the logarithms of its rows' lengths in U
	kappa          float32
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

// finish scales the prior to sum to 1, and sets kappa.
func (p *poissonPart) finish() {
	vec.Scale(p.prior, 1/vec.Sum(p.prior))
	logKappa, square := -p.logSize/p.nodes, vec.Dot(p.prior, p.prior)
	for _, share := range p.prior {
		logKappa += float64(share) * logLength(1-2*share+square)
	}
	p.kappa = float32(math.Exp(logKappa))
	if square > 1-1e-6 { // one class, so U is rounding error
		p.kappa = 0
	}
}

func logLength(square float32) float64 { return math.Log(max(float64(square), 1e-30)) / 2 }

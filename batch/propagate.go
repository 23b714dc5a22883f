package batch

import (
	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/sparse"
	"github.com/wickml/wick/internal/math/vec"
)

// propagator applies P = (L/μ + I)⁻¹, with L the normalised Laplacian, in the form
//
//	P = self I + gain Z M⁻¹ Z',   M = (1 + μ) D - W.
//
// On most graphs Z is D^½. On an anchor graph Z holds the anchor weights and M belongs to the
// reduced graph, so each solve has one unknown for each anchor, however many points there are.
type propagator struct {
	z          *graph.Sparse
	system     sparse.System
	self, gain float32
	tolerance  float32
}

func newPropagator(g *graph.Graph, mu, tolerance float32) *propagator {
	if g.Z != nil {
		return &propagator{g.Z, g.Reduced.Laplacian(mu), mu / (1 + mu), mu / (1 + mu), tolerance}
	}
	roots := make([]float32, g.Len())
	for i, degree := range g.Degree {
		roots[i] = num.Sqrt(degree)
	}
	return &propagator{sparse.Diagonal(roots), g.Laplacian(mu), 0, mu, tolerance}
}

// reach returns the μ at which a walk meets about one label before it fades, but at least 0.01.
func reach(labels int, g *graph.Graph) float32 { return max(0.01, float32(labels)/float32(g.Len())) }

// newField returns the field of no labels.
func (p *propagator) newField(classes int) Matrix { return vec.NewMatrix(p.z.Cols, classes) }

// spread moves field, from where it is, to gain M⁻¹ Z'Y, where label i counts amount(i).
func (p *propagator) spread(field Matrix, labels Labels, amount func(i int) float32) error {
	b := sources(p.z, labels, amount)
	vec.Scale(b.Data, p.gain)
	return p.system.Solve(field, b, p.tolerance)
}

// read sets dst to a node's row of P Y, without the self term.
func (p *propagator) read(dst []float32, field Matrix, row int) {
	clear(dst)
	cols, values := p.z.Row(row)
	vec.Combine(dst, field, cols, values)
}

// scores returns all of P Y, given the field that spread made of the same labels.
func (p *propagator) scores(field Matrix, labels Labels, amount func(i int) float32) Matrix {
	scores := p.z.Apply(field)
	for i, row := range labels.Rows {
		scores.Row(row)[labels.Class[i]] += p.self * amount(i)
	}
	return scores
}

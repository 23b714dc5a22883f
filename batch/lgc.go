package batch

import (
	"cmp"

	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/vec"
)

// LGC is learning with local and global consistency (Zhou, Bousquet, Lal, Weston and Schölkopf, 2004):
//
//	F = (L/μ + I)⁻¹ Y,   L = I - D^-½ W D^-½,
//
// followed by class-mass normalisation. A mu of 0 means 0.01. The scores decay exponentially along the
// graph; where they sink below the solver's precision, [GFHF]'s stand in for them.
func LGC(g *graph.Graph, labels Labels, mu float32) (Matrix, error) {
	if err := labels.check(g.Len()); err != nil {
		return Matrix{}, err
	}
	p := newPropagator(g, cmp.Or(mu, 0.01), tolerance)
	field := p.newField(labels.Classes)
	if err := p.spread(field, labels, labels.weight); err != nil {
		return Matrix{}, err
	}
	scores := p.scores(field, labels, labels.weight)
	floor := tolerance * vec.Max(scores.Data)
	var harmonic Matrix
	for i := range scores.Rows {
		if vec.Max(scores.Row(i)) > floor {
			continue
		}
		if harmonic.Rows == 0 {
			var err error
			if harmonic, err = GFHF(g, labels); err != nil {
				return Matrix{}, err
			}
		}
		copy(scores.Row(i), harmonic.Row(i))
		vec.Scale(scores.Row(i), floor)
	}
	labels.normalizeMass(scores, ones(g.Len()))
	return scores, nil
}

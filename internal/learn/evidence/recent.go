package evidence

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/math/vec"
)

// Recent scores the classes of the last labels, whatever the point. It suits streams
// that come in runs of one class.
type Recent struct{ held }

const (
	// recentFade is the share of the score that each of the last few labels leaves to those before it.
	recentFade   = 5. / 6
	recentLabels = 24 // the rest would hold a hundredth
)

// Variants is part of [Source].
func (*Recent) Variants() []pool.Variant {
	return []pool.Variant{{Name: "last label", Ordered: true}, {Name: "last few labels", Ordered: true}}
}

// Score is part of [Source].
func (r *Recent) Score(dst []vec.Matrix, p *Points) {
	for i, turns := range p.Turns {
		n := r.before(turns.Before)
		if n > 0 && dst[0].Rows > 0 {
			dst[0].Row(i)[r.classes[n-1]] = 1
		}
		vote := float32(1 - recentFade)
		for k := n - 1; k >= max(0, n-recentLabels) && dst[1].Rows > 0; k-- {
			dst[1].Row(i)[r.classes[k]] += vote
			vote *= recentFade
		}
	}
}

// Recall is part of [Memory].
func (r *Recent) Recall(labels []*Label, _ Shape) { r.reset(Newest(labels, oldest)) }

// Take is part of [Memory].
func (r *Recent) Take(l *Label) { r.add(l) }

// Fit is part of [Source].
func (*Recent) Fit(*Lesson) {}

// Clone is part of [Source].
func (r *Recent) Clone() Source { return &Recent{r.clone()} }

// Code is part of [Source].
func (*Recent) Code(*codec.Coder, Shape) {}

package evidence

import (
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/math/vec"
)

// Prior scores each class by its share of the labels, whatever the point.
type Prior struct{ shares []float32 }

// Variants is part of [Source].
func (*Prior) Variants() []pool.Variant { return []pool.Variant{{Name: "prior"}} }

// Score is part of [Source].
func (p *Prior) Score(dst []vec.Matrix, _ *Points) {
	for i := range dst[0].Rows {
		copy(dst[0].Row(i), p.shares)
	}
}

// Fit is part of [Source].
func (p *Prior) Fit(l *Lesson) {
	p.shares = slices.Clone(l.Sizes.Mass)
	vec.Scale(p.shares, 1/max(vec.Sum(p.shares), 1e-9))
}

// Clone is part of [Source].
func (p *Prior) Clone() Source { return new(*p) }

// Code is part of [Source].
func (p *Prior) Code(c *codec.Coder, _ Shape) { codec.Numbers(c, &p.shares) }

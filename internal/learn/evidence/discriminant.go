package evidence

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/gaussian"
	"github.com/wickml/wick/internal/learn/logistic"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/math/vec"
)

// Discriminant is linear and quadratic discriminant analysis of the embedded labels. It
// suits measurements that vary together, where the class shows in how they depart from that.
type Discriminant struct {
	linear    *logistic.Model
	quadratic *gaussian.Quadratic
	refits
}

const (
	ldaShare = 0.5
	qdaShare = 0.5
	// Real classes have heavier tails than a Gaussian, so its logits are too sure by about these factors.
	ldaTemperature = 2
	qdaTemperature = 3

	discriminantLabels = 8192
	// quadraticWork bounds the classes times the square of the dimensions: the cost of a score.
	quadraticWork = 1 << 15
)

// Variants is part of [Source].
func (d *Discriminant) Variants() []pool.Variant {
	share := float32(ldaShare)
	if d.known > ManyClasses { // it stands in for the sources that sleep
		share += networkShare + kernelShare + 2*linearShare
	}
	return []pool.Variant{
		{Name: "linear discriminant", Share: share, Asleep: d.linear == nil},
		{Name: "quadratic discriminant", Share: qdaShare, Asleep: d.quadratic == nil},
	}
}

// Score is part of [Source].
func (d *Discriminant) Score(dst []vec.Matrix, p *Points) {
	chances := &p.Scratch[0]
	if dst[0].Rows > 0 && d.linear != nil {
		d.linear.Chances(chances, p.Embedded)
		copyRows(dst[0], *chances)
	}
	if dst[1].Rows > 0 && d.quadratic != nil {
		d.quadratic.Chances(chances, p.Embedded, &p.Scratch[1], &p.Scratch[2])
		copyRows(dst[1], *chances)
	}
}

// Chances is part of [Quick].
func (d *Discriminant) Chances(dst *vec.Matrix, points vec.Matrix, _ *vec.Matrix) {
	d.linear.Chances(dst, points)
}

// Classes is part of [Quick].
func (d *Discriminant) Classes() int {
	if d.linear == nil {
		return 0
	}
	return len(d.linear.Bias)
}

// Fit is part of [Source].
func (d *Discriminant) Fit(l *Lesson) {
	switch count := min(len(l.Labels), max(afford(l, discriminantLabels), 4*l.Classes)); {
	case count < leastToFit+l.Classes:
		*d = Discriminant{}
	case d.due(l, count):
		p, _ := Problem(l.Labels, l.Classes, count)
		classes := gaussian.Labelled(p.Points, p.Class, p.Weight, l.Classes)
		if d.linear, d.quadratic = classes.Linear(ldaTemperature), nil; l.Classes*p.Points.Cols*p.Points.Cols <= quadraticWork {
			d.quadratic = classes.Quadratic(p.Points, p.Class, p.Weight, qdaTemperature)
		}
	}
}

// Clone is part of [Source].
func (d *Discriminant) Clone() Source { return new(*d) }

// Code is part of [Source].
func (d *Discriminant) Code(c *codec.Coder, s Shape) {
	d.code(c)
	codec.Optional(c, &d.linear, func(m *logistic.Model, c *codec.Coder) { m.Code(c, s.Nodes.Cols, s.Classes) })
	codec.Optional(c, &d.quadratic, func(q *gaussian.Quadratic, c *codec.Coder) { q.Code(c, s.Nodes.Cols, s.Classes) })
}

package evidence

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/logistic"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/learn/ridge"
	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/internal/math/vec"
)

// Linear is logistic regression on the whole vector, so it sees what the projection loses.
type Linear struct {
	space *space.Space
	model *logistic.Model
	refits
}

// linearValues bounds the labels that it is fitted to, times their width: 64 MiB of floats.
const linearValues = 1 << 24

const linearShare = 1

// Variants is part of [Source].
func (s *Linear) Variants() []pool.Variant {
	return []pool.Variant{{Name: "linear", Share: linearShare, Asleep: s.model == nil}}
}

// Score is part of [Source].
func (s *Linear) Score(dst []vec.Matrix, p *Points) {
	x, chances := &p.Scratch[0], &p.Scratch[1]
	x.Resize(p.Raw.Len, p.Raw.Width)
	s.space.Embed(*x, p.Raw, nil)
	s.model.Chances(chances, *x)
	copyRows(dst[0], *chances)
}

// Fit is part of [Source].
func (s *Linear) Fit(l *Lesson) {
	count := min(len(l.Labels), linearValues/l.Width)
	if count < leastToFit {
		*s = Linear{}
		return
	}
	if !s.due(l, count) {
		return
	}
	labels := make([]*Label, count)
	for i, place := range ridge.Balanced(Classes(l.Labels), l.Classes, count) {
		labels[i] = l.Labels[place]
	}
	raw, metric := Vectors(labels, l.Width), l.Space.Metric
	if !metric.Angular() {
		metric = space.Scaled
	}
	s.space = space.Whole(raw, metric, nil)
	s.model = logistic.Fit(s.space.EmbedAll(raw), Classes(labels), Masses(labels), l.Classes)
}

// Clone is part of [Source].
func (s *Linear) Clone() Source { return new(*s) }

// Code is part of [Source].
func (s *Linear) Code(c *codec.Coder, shape Shape) {
	s.code(c)
	codec.Optional(c, &s.space, (*space.Space).Code)
	codec.Optional(c, &s.model, func(m *logistic.Model, c *codec.Coder) { m.Code(c, shape.Width, shape.Classes) })
	c.Check(s.model == nil || s.space != nil && s.space.Width == shape.Width && s.space.Dims == shape.Width, "the linear model has no metric")
}

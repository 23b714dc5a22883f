package evidence

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/logistic"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/internal/math/vec"
)

// Linear is logistic regression on the whole vector, so it sees what the projection loses.
// One variant has a firm penalty, for classes that overlap, and one next to none.
type Linear struct {
	whole
	refits
}

const (
	linearShare = 0.5
	// The firm penalty is the prior that logits have this variance.
	firmVariance = 8
	loosePenalty = 0.1
	// linearValues bounds the labels that it is fitted to, times their width: 32 MiB of floats.
	linearValues = 1 << 23
)

// Variants is part of [Source].
func (s *Linear) Variants() []pool.Variant {
	return []pool.Variant{
		{Name: "linear, firm", Share: linearShare, Asleep: s.models == nil},
		{Name: "linear", Share: linearShare, Asleep: s.models == nil},
	}
}

// Fit is part of [Source].
func (s *Linear) Fit(l *Lesson) {
	switch count := min(len(l.Labels), afford(l, linearValues/l.Width)); {
	case count < leastToFit || l.Classes > ManyClasses:
		*s = Linear{}
	case s.due(l, count):
		labels, metric := Balanced(l.Labels, l.Classes, count), l.Space.Metric
		if !metric.Angular() {
			metric = space.Scaled
		}
		raw := Vectors(labels, l.Width)
		s.space = space.Whole(raw, metric, nil)
		s.models = logistic.Fit(s.space.EmbedAll(raw), Classes(labels), Masses(labels), l.Classes, float32(l.Width)/firmVariance, loosePenalty)
	}
}

// Clone is part of [Source].
func (s *Linear) Clone() Source { return new(*s) }

// Code is part of [Source].
func (s *Linear) Code(c *codec.Coder, shape Shape) {
	s.code(c)
	s.codeModels(c, shape, len(s.Variants()))
}

// whole is a linear model for each variant, of vectors that are measured but not projected.
type whole struct {
	space  *space.Space
	models []*logistic.Model
}

// Score is part of [Source].
func (s *whole) Score(dst []vec.Matrix, p *Points) {
	x, chances := &p.Scratch[0], &p.Scratch[1]
	x.Resize(p.Raw.Len, p.Raw.Width)
	s.space.Embed(*x, p.Raw, nil)
	for v, m := range s.models {
		if dst[v].Rows > 0 {
			m.Chances(chances, *x)
			copyRows(dst[v], *chances)
		}
	}
}

func (s *whole) codeModels(c *codec.Coder, shape Shape, variants int) {
	codec.Optional(c, &s.space, (*space.Space).Code)
	codec.Slice(c, &s.models, func(m **logistic.Model, c *codec.Coder) {
		if *m == nil {
			*m = new(logistic.Model)
		}
		(*m).Code(c, shape.Width, shape.Classes)
	})
	c.Check(s.models == nil || len(s.models) == variants && s.space != nil && s.space.Width == shape.Width && s.space.Dims == shape.Width,
		"a linear model has no metric")
}

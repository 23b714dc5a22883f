package evidence

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/boost"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// Boosted is boosted trees on the labels' raw vectors. It suits tables in which a few
// of many columns add up to the class.
type Boosted struct {
	model *boost.Model
	refits
}

const (
	// boostWork bounds the labels that it is fitted to, times the cuts tried, times the classes.
	boostWork = 1 << 21
	// Shallow trees cannot tell classes apart unless that leaves room for so many labels of each.
	boostPerClass = 32
)

const boostedShare = 1

// Variants is part of [Source].
func (b *Boosted) Variants() []pool.Variant {
	return []pool.Variant{{Name: "boosted trees", Share: boostedShare, Asleep: b.model == nil}}
}

// Score is part of [Source].
func (b *Boosted) Score(dst []vec.Matrix, p *Points) {
	raw := &p.Scratch[0]
	p.Raw.Load(raw, 0, p.Raw.Len)
	for i := range raw.Rows {
		b.model.Logits(dst[0].Row(i), raw.Row(i))
	}
	chances := &p.Scratch[1]
	chances.Resize(raw.Rows, num.Padded(b.model.Classes()))
	copyRows(*chances, dst[0])
	num.Softmax(*chances, b.model.Classes())
	copyRows(dst[0], *chances)
}

// Fit is part of [Source].
func (b *Boosted) Fit(l *Lesson) {
	room := boostWork / (max(boost.Candidates, l.Width) * max(l.Classes, 2))
	switch labels := Newest(l.Labels, room); {
	case len(labels) < 4*leastToFit || room < boostPerClass*l.Classes:
		*b = Boosted{}
	case b.due(l, len(labels)):
		b.model = boost.Fit(Vectors(labels, l.Width).Matrix(), Classes(labels), Masses(labels), l.Classes, l.Seed)
	}
}

// Clone is part of [Source].
func (b *Boosted) Clone() Source { return new(*b) }

// Code is part of [Source].
func (b *Boosted) Code(c *codec.Coder, s Shape) {
	b.code(c)
	codec.Optional(c, &b.model, func(m *boost.Model, c *codec.Coder) { m.Code(c, s.Width, s.Classes) })
}

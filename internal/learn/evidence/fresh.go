package evidence

import (
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// Fresh speaks for the labels that have come since the last fit, at points that lie
// next to them. Elsewhere it is silent, so it costs next to nothing, and a label bears
// on its own spot at once even where the fitted sources carry the answer.
type Fresh struct {
	reach float32 // the squared distance at which a label falls silent

	held
	points   vec.Matrix
	newest   []int32 // by node: 1 + the place of the last label nearest to it
	previous []int32 // by label: the same for the one before
}

const (
	freshShare = 1.5 // enough to outweigh all the rest on the label's own spot
	freshReach = 0.5 // of the usual squared distance to a node: nearer than points of one node are to each other
)

// freshTries bounds the labels of one node that a point is compared with.
const freshTries = 4

// Variants is part of [Source].
func (*Fresh) Variants() []pool.Variant {
	return []pool.Variant{{Name: "new label nearby", Share: freshShare, Local: true}}
}

// Score is part of [Source].
func (f *Fresh) Score(dst []vec.Matrix, p *Points) {
	for i := 0; i < len(p.Links) && len(f.turns) > 0; i++ {
		nearest, least := int32(-1), f.reach
		for k, tries := f.newest[p.Links[i].Nodes[0]]-1, freshTries; k >= 0 && tries > 0; k = f.previous[k] - 1 {
			if f.turns[k] >= p.Turns[i].Known {
				continue
			}
			if d := vec.SqDist(p.Embedded.Row(i), f.points.Row(int(k))); d < least {
				nearest, least = k, d
			}
			tries--
		}
		if nearest >= 0 {
			dst[0].Row(i)[f.classes[nearest]] = 1 - num.Sqrt(least/f.reach)
		}
	}
}

// Fit is part of [Source].
func (f *Fresh) Fit(l *Lesson) { f.reach = max(freshReach*l.Usual, 1e-12) }

// Recall is part of [Memory].
func (f *Fresh) Recall(_ []*Label, s Shape) {
	f.reset(nil)
	f.points.Resize(0, s.Nodes.Cols)
	f.newest, f.previous = num.Resized(f.newest, s.Nodes.Rows), f.previous[:0]
	clear(f.newest)
}

// Take is part of [Memory].
func (f *Fresh) Take(l *Label) {
	f.add(l)
	f.points.Append(l.Point)
	newest := &f.newest[l.Link.Nodes[0]]
	f.previous = append(f.previous, *newest)
	*newest = int32(len(f.previous))
}

// Clone is part of [Source].
func (f *Fresh) Clone() Source {
	return &Fresh{f.reach, f.clone(), f.points.Clone(), slices.Clone(f.newest), slices.Clone(f.previous)}
}

// Code is part of [Source].
func (f *Fresh) Code(c *codec.Coder, _ Shape) { c.Float(&f.reach) }

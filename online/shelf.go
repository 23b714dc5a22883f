package online

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/features"
	"github.com/wickml/wick/internal/math/packed"
)

// keptPoint is a point's own copy of what the window holds of it.
type keptPoint struct {
	number int
	note   string
	row    packed.Row
	given  given

	since    int64 // when it was offered, in Unix nanoseconds
	outdated bool  // drift has outdated its label
}

// size returns about how much memory a point takes on a shelf.
func (p *keptPoint) size() int { return 192 + len(p.note) + len(p.row) }

// shelf keeps points after the window has dropped them. Past its room, the oldest go.
type shelf struct {
	points  queue[keptPoint]
	room    int // in bytes
	used    int
	dropped int
}

func (s *shelf) put(id string, p keptPoint) {
	s.take(id)
	s.points.put(id, p)
	for s.used += p.size(); s.used > s.room; s.dropped++ {
		s.take(s.points.first.id)
	}
}

// take removes the id's point and returns it, or nil.
func (s *shelf) take(id string) *keptPoint {
	p := s.points.take(id)
	if p != nil {
		s.used -= p.size()
	}
	return p
}

// dropBefore drops the points that have been there since before the given time.
func (s *shelf) dropBefore(time int64) {
	for s.points.first != nil && s.points.first.value.since < time {
		s.take(s.points.first.id)
	}
}

func (s *shelf) limit(name string) Limit {
	return Limit{Name: name, Used: s.used, Cap: s.room, Dropped: uint64(s.dropped)}
}

func (s *shelf) code(c *codec.Coder, layout features.Layout, classes int) {
	c.Count(&s.dropped)
	s.points.code(c, func(p *keptPoint, c *codec.Coder) {
		c.Count(&p.number)
		codec.Text(c, &p.note)
		layout.CodeRow(c, &p.row)
		p.given.code(c, classes)
		codec.Int(c, &p.since)
		if c.Bool(&p.outdated); c.Reading() {
			s.used += p.size()
		}
	})
}

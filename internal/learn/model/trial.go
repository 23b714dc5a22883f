package model

import (
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// Trial is a new label, and how the model answered its point just before it.
type Trial struct {
	Label *evidence.Label
	// Before is the turn of the first label that came after its point did, and Gap
	// the number of points from the label before that one to its point.
	Before, Gap int
	// Seen says that the model has learned another label of the point, so it cannot be tried.
	Seen bool

	// [Model.Try] sets the rest.
	Record  *pool.Record // nil if it was not tried
	Outlier Outlier
	After   *pool.Weights
}

// Try takes in new labels, in order. It has every source score each one's point as it
// would have just before that label, and weighs the sources again by what they said.
func (m *Model) Try(trials []Trial) {
	labels := make([]*evidence.Label, len(trials))
	for i, t := range trials {
		labels[i] = t.Label
	}
	evidence.Encode(labels, m.Features)
	raw, residuals := evidence.Vectors(labels, m.Space.Width), make([]float32, len(labels))
	points, links := vec.NewMatrix(raw.Len, m.Space.Dims), make([]diffuse.Link, raw.Len)
	const grain = tile / 2
	vec.Parallel(raw.Len, grain, func(from, to int) {
		m.Space.Embed(points.Slice(from, to), raw.Slice(from, to), residuals[from:to])
		diffuse.Locate(links[from:to], points.Slice(from, to), &m.Index)
	})
	for i, l := range labels {
		l.Point, l.Link, l.Trust = points.Row(i), links[i], 1
	}
	m.take(labels)
	m.disputeLabels(labels, points)

	if m.Live() > 0 {
		vec.Parallel(raw.Len, grain, func(from, to int) {
			s := scratches.Get().(*scratch)
			defer scratches.Put(s)
			p := &s.all
			p.Raw, p.Embedded, p.Links, p.Turns = raw.Slice(from, to), points.Slice(from, to), links[from:to], p.Turns[:0]
			for _, t := range trials[from:to] {
				p.Turns = append(p.Turns, evidence.Turns{Known: t.Label.Turn, Before: t.Before})
			}
			scores := m.scoreAll(p, &s.scores)
			for i := from; i < to; i++ {
				if t := &trials[i]; !t.Seen {
					t.Record = pool.NewRecord(scores, i-from)
					t.Record.Number, t.Record.Class, t.Record.Gap = t.Label.Number, t.Label.Class, t.Gap
					t.Outlier = m.outlier(t.Label.Point, &links[i], byResidual(residuals[i]), t.Label.Turn)
				}
			}
		})
	}
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	for i := range trials {
		t := &trials[i]
		if t.Record != nil && !m.Pool.Add(t.Record, &s.combiner) {
			t.Record = nil
		}
		t.After = m.Pool.Weights()
	}
}

// scoreAll returns the scores of every variant, in the memory of room. One that sleeps has no rows.
func (m *Model) scoreAll(p *evidence.Points, room *vec.Matrix) []vec.Matrix {
	variants := m.Pool.Variants()
	room.Resize(len(variants)*p.Raw.Len, num.Padded(m.columns))
	scores := make([]vec.Matrix, len(variants))
	for source := range m.sources {
		from, to := m.Pool.Span(source)
		awake := false
		for v := from; v < to; v++ {
			if !variants[v].Asleep {
				scores[v], awake = room.Slice(v*p.Raw.Len, (v+1)*p.Raw.Len), true
				clear(scores[v].Data)
			}
		}
		if awake {
			m.score(source, scores[from:to], p)
		}
	}
	return scores
}

package model

import (
	"math"
	"sync"

	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

// Moment is the weights and the labels that a point is answered by.
type Moment struct {
	pool.Ask
	Turn  int  // labels of this turn and later are not yet known
	Quick bool // the point needs no link, so it may take the shortcut
}

// Timeless returns the moment for points that have no place in the stream.
func (m *Model) Timeless() Moment {
	return Moment{Ask: pool.Ask{Weights: m.Pool.Weights(), View: pool.AnyOrder}, Turn: math.MaxInt}
}

// tile is the number of points that are scored together.
const tile = 48

type scratch struct {
	residuals   []float32
	moments     []Moment
	rest        []int // the places of the points that the pool answers
	pooled      Batch // those points
	asks        [tile]pool.Ask
	answers     [tile]pool.Answer
	combiner    pool.Combiner
	all, some   evidence.Points
	embedded    vec.Matrix // of some
	raw, scores vec.Matrix
	links       []diffuse.Link
	turns       []evidence.Turns
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// grain returns how many of n points a core takes at a time. Each stage takes
// them all in turn, so that what it reads stays in the cache.
func grain(n int) int { return num.Clamp(n/(16*tile), 1, 8) * tile }

// Prepare does the part of [Model.Answer] that no label bears on, and so may run beside [Model.Try].
func (m *Model) Prepare(out Batch, src packed.Source, quick bool) {
	vec.Parallel(src.Len, grain(src.Len), func(from, to int) {
		s := scratches.Get().(*scratch)
		defer scratches.Put(s)
		m.prepare(out.slice(from, to), src.Slice(from, to), quick, s)
	})
}

// prepare embeds some points. Each result gets what its vector alone shows of an
// outlier and, if points may be quick, the network's answer.
func (m *Model) prepare(b Batch, raw packed.Source, quick bool, s *scratch) {
	s.residuals = num.Resized(s.residuals, raw.Len)
	m.Space.Embed(b.Points, raw, s.residuals)
	for i, residual := range s.residuals {
		b.Results[i] = Result{Outlier: byResidual(residual)}
	}
	if quick && m.HasShortcut() {
		m.eachSure(b.Points, func(i int, a pool.Answer) { b.Results[i].Answer = a })
	}
}

// Task is some points to be answered.
type Task struct {
	packed.Source
	Quick    bool // some may take the shortcut
	Prepared bool // by [Model.Prepare], in the same batch

	// At sets the moments of the points from the given place on.
	At func(dst []Moment, from int)
	// Then, if set, is given the results in order, while later points are still being answered.
	Then func(results []Result, from int)
}

// Task returns the task of answering some points at this one moment.
func (at Moment) Task(src packed.Source) Task {
	return Task{Source: src, At: func(dst []Moment, _ int) {
		for i := range dst {
			dst[i] = at
		}
	}}
}

// Answer fills out, which must have a row for each point, using every core.
// A point's answer depends only on its vector and its moment.
func (m *Model) Answer(out Batch, t Task) {
	vec.InOrder(t.Len, grain(t.Len), func(from, to int) {
		s := scratches.Get().(*scratch)
		defer scratches.Put(s)
		part, raw := out.slice(from, to), t.Slice(from, to)
		if !m.Features.IsPlain() { // several sources read each vector, and making one is dear
			raw.Load(&s.raw, 0, raw.Len)
			raw.Fill = func(dst []float32, i int) { copy(dst, s.raw.Row(i)) }
		}
		if !t.Prepared {
			m.prepare(part, raw, t.Quick, s)
		}
		for i := 0; i < raw.Len && !m.Features.IsPlain(); i++ {
			if m.Features.IsBlank(s.raw.Row(i)) {
				part.Results[i].Outlier = Far
			}
		}
		s.moments = num.Resized(s.moments, raw.Len)
		t.At(s.moments, from)
		rest := m.takeShortcut(part, s)
		s.pooled.Clear()
		pooled := s.pooled.Extend(len(rest), part.Points.Cols)
		for k, i := range rest {
			copy(pooled.Points.Row(k), part.Points.Row(i))
			s.moments[k], pooled.Results[k].Outlier = s.moments[i], part.Results[i].Outlier
		}
		m.pool(pooled, raw.Pick(rest), s)
		for k, i := range rest {
			part.Links[i], part.Results[i] = pooled.Links[k], pooled.Results[k]
		}
		s.all.Raw, s.some.Raw = packed.Source{}, packed.Source{} // or the pool would keep the caller's vectors
	}, func(from, to int) {
		if t.Then != nil {
			t.Then(out.Results[from:to], from)
		}
	})
}

// pool links some embedded points, and answers them by all the sources.
func (m *Model) pool(b Batch, raw packed.Source, s *scratch) {
	if diffuse.Locate(b.Links, b.Points, &m.Index); m.Live() == 0 {
		for i := range b.Results {
			b.Results[i] = NoLabels
		}
		return
	}
	some := m.someLive()
	for first := 0; first < raw.Len; first += tile {
		part, p := b.slice(first, min(first+tile, raw.Len)), &s.all
		n := len(part.Links)
		p.Raw, p.Embedded, p.Links, p.Turns = raw.Slice(first, first+n), part.Points, part.Links, p.Turns[:0]
		for i, moment := range s.moments[first : first+n] {
			s.asks[i], p.Turns = moment.Ask, append(p.Turns, evidence.Turns{Known: moment.Turn, Before: moment.Turn})
		}
		s.combiner.Combine(s.answers[:n], s.asks[:n], m.columns, func(source int, points []int, dst []vec.Matrix) {
			m.score(source, dst, s.pick(points))
		})
		for i := range n {
			outlier := m.outlier(p.Embedded.Row(i), &p.Links[i], part.Results[i].Outlier, p.Turns[i].Known)
			if outlier == Inlier && s.answers[i].Class[0] < 0 {
				outlier = Unreached
			}
			s.answers[i].Complete(some)
			part.Results[i] = Result{s.answers[i], s.asks[i].View, outlier}
		}
	}
}

// NoLabels is the result from a model that has none: no class, for a point that is no outlier.
var NoLabels = Result{Answer: pool.Answer{Class: [3]int32{-1, -1, -1}}}

// pick returns the given ones of s.all.
func (s *scratch) pick(points []int) *evidence.Points {
	if len(points) == len(s.all.Links) {
		return &s.all
	}
	s.embedded.Resize(len(points), s.all.Embedded.Cols)
	s.links, s.turns = s.links[:0], s.turns[:0]
	for k, i := range points {
		copy(s.embedded.Row(k), s.all.Embedded.Row(i))
		s.links, s.turns = append(s.links, s.all.Links[i]), append(s.turns, s.all.Turns[i])
	}
	s.some.Raw, s.some.Embedded, s.some.Links, s.some.Turns = s.all.Raw.Pick(points), s.embedded, s.links, s.turns
	return &s.some
}

// score has a source score some points, and mends what its last fit could not know.
func (m *Model) score(source int, dst []vec.Matrix, p *evidence.Points) {
	e := m.sources[source]
	e.Score(dst, p)
	if e.origin == inJob {
		Find[*evidence.Graph](m).Overrule(dst[0], p.Links)
	}
	if _, current := e.Source.(evidence.Memory); !current {
		for _, class := range m.absent {
			for i := range dst[0].Rows {
				dst[0].Row(i)[class] = 0
			}
		}
	}
}

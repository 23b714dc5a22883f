package model

import (
	"sync"

	"github.com/wickml/wick/internal/diffuse"
	"github.com/wickml/wick/internal/num"
	"github.com/wickml/wick/internal/packed"
	"github.com/wickml/wick/internal/space"
	"github.com/wickml/wick/internal/vec"
)

// Doubt is a reason to give no class.
type Doubt uint8

// The doubts.
const (
	Sure Doubt = iota
	NoLabels
	Far
	Unreached
)

// Result is the model's answer for one point.
type Result struct {
	Class   [3]int32 // the likeliest columns, best first; -1 where there are no more
	Chance  [3]float32
	Doubt   Doubt
	Oddness float32 // see [space.Space.Embed]
}

// Batch holds what answering finds out about some points, a row each.
type Batch struct {
	Points  vec.Matrix // embedded
	Links   []diffuse.Link
	Results []Result
}

// Extend adds room for n points of the given dimensions, and returns that part.
func (b *Batch) Extend(n, dims int) Batch {
	from := len(b.Links)
	b.Points = vec.Matrix{Rows: from + n, Cols: dims, Data: extended(b.Points.Data[:from*dims], n*dims)}
	b.Links, b.Results = extended(b.Links, n), extended(b.Results, n)
	return b.slice(from, from+n)
}

func extended[T any](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s[:len(s)+n]
	}
	return append(s, make([]T, n)...)
}

// Clear empties b and keeps its memory.
func (b *Batch) Clear() { *b = b.slice(0, 0) }

func (b *Batch) slice(from, to int) Batch {
	points := vec.Matrix{Rows: to - from, Cols: b.Points.Cols, Data: b.Points.Data[from*b.Points.Cols : to*b.Points.Cols]}
	return Batch{points, b.Links[from:to], b.Results[from:to]}
}

// Scorer stands in for the model's own evidence. It sets the logits of points.
type Scorer interface {
	Logits(dst, points vec.Matrix)
}

type scratch struct {
	raw, logits, votes, scores, wide, unsure vec.Matrix
	oddness                                  [space.Tile]float32
	weights                                  [space.Tile]Weights
	rows                                     []int
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Answer fills out, which must have a row for each vector of src, using every
// core. A point's answer does not depend on those beside it. Scorer may be nil.
func (m *Model) Answer(out Batch, src packed.Source, scorer Scorer) {
	vec.Parallel(src.Len, 2*space.Tile, func(from, to int) {
		s := scratches.Get().(*scratch)
		defer scratches.Put(s)
		for ; from < to; from += space.Tile {
			end := min(from+space.Tile, to)
			src.Load(&s.raw, from, end)
			m.answerTile(out.slice(from, end), s, scorer)
		}
	})
}

func (m *Model) answerTile(out Batch, s *scratch, scorer Scorer) {
	m.vote(s)
	m.Space.Embed(out.Points, s.raw, s.oddness[:s.raw.Rows])
	diffuse.Locate(out.Links, out.Points, &m.index)
	if m.ridge == nil {
		for i := range out.Results {
			out.Results[i] = Result{Class: [3]int32{-1, -1, -1}, Doubt: NoLabels, Oddness: s.oddness[i]}
		}
		return
	}
	if scorer == nil {
		m.logits(out.Points, out.Links, s)
	} else {
		num.Zeroed(&s.logits, s.raw.Rows, m.shares.Cols)
		scorer.Logits(s.logits, out.Points)
		for i := range s.logits.Rows {
			vec.Axpy(s.logits.Row(i)[:m.Classes], 1, m.bias)
		}
	}
	num.Softmax(s.logits, m.Classes)
	for i := range out.Results {
		r := m.top(s.logits.Row(i)[:m.Classes])
		r.Oddness, r.Doubt = s.oddness[i], m.doubt(out.Points.Row(i), &out.Links[i], scorer == nil)
		out.Results[i] = r
	}
}

// vote sets s.votes from the raw vectors, if there is a forest.
func (m *Model) vote(s *scratch) {
	if m.Forest == nil {
		return
	}
	num.Zeroed(&s.votes, s.raw.Rows, m.shares.Cols)
	for i := range s.raw.Rows {
		m.Forest.Vote(s.votes.Row(i), s.raw.Row(i))
	}
	softenVotes(s.votes)
}

// softenVotes makes a few votes for a class count for more than their number.
func softenVotes(votes vec.Matrix) { vec.Root(votes.Data) }

// sureMargin is the lead in logits past which the kernel term, the dearest, is skipped.
const sureMargin = 4

// logits sets s.logits to the weighted sum of the evidence.
func (m *Model) logits(points vec.Matrix, links []diffuse.Link, s *scratch) {
	num.Zeroed(&s.logits, points.Rows, m.shares.Cols)
	if m.Net != nil {
		m.Net.Logits(&s.scores, points, &s.wide)
	}
	s.rows = s.rows[:0]
	s.unsure.Resize(0, points.Cols)
	for i := range links {
		link, w, row := links[i], &s.weights[i], s.logits.Row(i)
		moved := link.Mean(m.moved)
		for kind := range w {
			w[kind] = m.Full[kind] + moved*(m.Plain[kind]-m.Full[kind])
		}
		if link.Dist <= m.Far {
			vec.Scale(link.Weights[:], w[Graph])
			link.Mix(row, m.shares)
		}
		if m.Forest != nil {
			vec.Axpy(row, w[Trees], s.votes.Row(i))
		}
		if m.Net != nil {
			vec.Axpy(row[:s.scores.Cols], w[Network], s.scores.Row(i))
		}
		row = row[:m.Classes]
		vec.Axpy(row, w[Prior], m.prior)
		vec.Axpy(row, 1, m.bias)
		if best, lead := num.Leader(row); lead > max(sureMargin, w[Kernel]/2) {
			row[best] += w[Kernel] / 2 // about what the kernel would add
		} else if w[Kernel] > 0 {
			s.rows = append(s.rows, i)
			s.unsure.Append(points.Row(i))
		}
	}
	if len(s.rows) > 0 {
		m.ridge.Score(&s.scores, s.unsure, &s.wide)
		for k, i := range s.rows {
			vec.Axpy(s.logits.Row(i)[:s.scores.Cols], s.weights[i][Kernel], s.scores.Row(k))
		}
	}
}

// Logits returns the logits of points that are already embedded and linked, given
// the vectors that they came from.
func (m *Model) Logits(src packed.Source, points vec.Matrix, links []diffuse.Link) vec.Matrix {
	logits := vec.NewMatrix(points.Rows, m.shares.Cols)
	vec.Parallel(points.Rows, space.Tile, func(from, to int) {
		s := scratches.Get().(*scratch)
		defer scratches.Put(s)
		if m.Forest != nil {
			src.Load(&s.raw, from, to)
			m.vote(s)
		}
		m.logits(points.Slice(from, to), links[from:to], s)
		copy(logits.Slice(from, to).Data, s.logits.Data)
	})
	return logits
}

func (m *Model) top(chances []float32) Result {
	r := Result{Class: [3]int32{-1, -1, -1}, Chance: [3]float32{-1, -1, -1}}
	for class, chance := range chances {
		if chance > r.Chance[2] && m.bias[class] != num.Never {
			k := 2
			for ; k > 0 && chance > r.Chance[k-1]; k-- {
				r.Class[k], r.Chance[k] = r.Class[k-1], r.Chance[k-1]
			}
			r.Class[k], r.Chance[k] = int32(class), min(chance, 1)
		}
	}
	if r.Class[1] < 0 { // one class has nothing to be compared with
		r.Chance[0] = 0.5
	}
	return r
}

// doubt tells whether a point lies where no label can speak for it.
func (m *Model) doubt(point []float32, link *diffuse.Link, spread bool) Doubt {
	if link.Dist > m.Far && m.ridge.Distance(point) > m.Far {
		return Far
	}
	if !spread {
		return Sure
	}
	for k, node := range link.Nodes {
		if m.reach[node] == reached && link.Weights[k] > 0.01 {
			return Sure
		}
	}
	// The graph has nothing to say, but the labels may still, if one lies as near as
	// they usually do to each other. Where islands are the rule, they get more room.
	limit := m.gap
	switch {
	case m.reach[link.Nodes[0]] == lonely, m.Full[Trees] > m.Full[Graph]:
		limit = max(limit, m.Far)
	case m.reach[link.Nodes[0]] == crowded && !m.fragmented: // one label there would be well spent
		limit = 0
	case !m.fragmented:
		limit /= 2
	}
	if m.ridge.Distance(point) > max(limit, m.Far/32) {
		return Unreached
	}
	return Sure
}

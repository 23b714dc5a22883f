package model

import (
	"sync"

	"github.com/wickml/wick/internal/diffuse"
	"github.com/wickml/wick/internal/num"
	"github.com/wickml/wick/internal/packed"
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
	oddness                                  []float32
	weights                                  [tile]Weights
	rows                                     []int
	best                                     [tile]int32
	leads                                    [tile]float32
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Answer fills out, which must have a row for each vector of src, using every
// core. A point's answer does not depend on those beside it. Scorer may be nil.
func (m *Model) Answer(out Batch, src packed.Source, scorer Scorer) {
	// Each stage takes many points in turn, so that what it reads stays in the cache.
	vec.Parallel(src.Len, num.Clamp(src.Len/(16*tile), 2, 8)*tile, func(from, to int) {
		s := scratches.Get().(*scratch)
		defer scratches.Put(s)
		part := out.slice(from, to)
		s.oddness = num.Resized(s.oddness, to-from)
		m.Space.Embed(part.Points, src.Slice(from, to), s.oddness)
		diffuse.Locate(part.Links, part.Points, &m.index)
		for i := from; i < to; i += tile {
			end := min(i+tile, to)
			m.judge(out.slice(i, end), src.Slice(i, end), s, scorer)
		}
		for i, oddness := range s.oddness {
			part.Results[i].Oddness = oddness
		}
	})
}

// tile is the number of points that are scored together.
const tile = 48

// judge sets the results of at most a tile of points that are embedded and linked.
func (m *Model) judge(out Batch, src packed.Source, s *scratch, scorer Scorer) {
	if m.ridge == nil {
		for i := range out.Results {
			out.Results[i] = Result{Class: [3]int32{-1, -1, -1}, Doubt: NoLabels}
		}
		return
	}
	if scorer == nil {
		m.logits(src, out.Points, out.Links, s)
	} else {
		num.Zeroed(&s.logits, src.Len, m.shares.Cols)
		scorer.Logits(s.logits, out.Points)
		for i := range s.logits.Rows {
			vec.Axpy(s.logits.Row(i)[:m.Classes], 1, m.bias)
		}
		num.Pad(s.logits, m.Classes)
	}
	m.top(out.Results, s)
	for i := range out.Results {
		out.Results[i].Doubt = m.doubt(out.Points.Row(i), &out.Links[i], scorer == nil)
	}
}

// vote sets s.votes from the raw vectors, if there is a forest.
func (m *Model) vote(src packed.Source, s *scratch) {
	if m.Forest == nil {
		return
	}
	src.Load(&s.raw, 0, src.Len)
	num.Zeroed(&s.votes, s.raw.Rows, m.shares.Cols)
	for i := range s.raw.Rows {
		m.Forest.Vote(s.votes.Row(i), s.raw.Row(i))
	}
	softenVotes(s.votes)
}

// softenVotes makes a few votes for a class count for more than their number.
func softenVotes(votes vec.Matrix) { vec.Root(votes.Data) }

// sureMargin returns the lead in logits past which the kernel term, the dearest, is
// skipped, given its weight. Its scores seldom differ by more than 1. Where classes overlap,
// it matters to the confidence even if it cannot change the class.
func (m *Model) sureMargin(weight float32) float32 {
	return max(min(weight, 2.5), 0.3*weight) + 2*m.overlap()
}

// logits sets s.logits to the weighted sum of the evidence.
func (m *Model) logits(src packed.Source, points vec.Matrix, links []diffuse.Link, s *scratch) {
	m.vote(src, s)
	s.logits.Resize(points.Rows, m.shares.Cols)
	first := s.logits.Slice(0, 1)
	copy(first.Data, m.bias)
	num.Pad(first, m.Classes)
	for filled := first.Cols; filled < len(s.logits.Data); {
		filled += copy(s.logits.Data[filled:], s.logits.Data[:filled])
	}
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
			for k := range link.Weights {
				link.Weights[k] *= w[Graph]
			}
			link.Mix(row, m.shares)
		}
		if m.Forest != nil {
			vec.Axpy(row, w[Trees], s.votes.Row(i))
		}
		if m.Net != nil {
			vec.Axpy(row[:s.scores.Cols], w[Network], s.scores.Row(i))
		}
		vec.Axpy(row[:m.Classes], w[Prior], m.prior)
	}
	vec.Leaders(s.best[:], s.leads[:], s.logits)
	for i := range links {
		if w := s.weights[i][Kernel]; s.leads[i] > m.sureMargin(w) {
			s.logits.Row(i)[s.best[i]] += w / 2 // about what the kernel would add
		} else if w > 0 {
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
	vec.Parallel(points.Rows, tile, func(from, to int) {
		s := scratches.Get().(*scratch)
		defer scratches.Put(s)
		m.logits(src.Slice(from, to), points.Slice(from, to), links[from:to], s)
		copy(logits.Slice(from, to).Data, s.logits.Data)
	})
	return logits
}

// top sets the likeliest classes of each result from s.logits, which it spoils.
func (m *Model) top(results []Result, s *scratch) {
	s.scores.Resize(s.logits.Rows, s.logits.Cols)
	copy(s.scores.Data, s.logits.Data)
	vec.Softmax(s.scores)
	for k := range len(Result{}.Class) {
		vec.Leaders(s.best[:], s.leads[:], s.logits)
		for i, class := range s.best[:len(results)] {
			r, at := &results[i], i*s.logits.Cols+int(class)
			r.Class[k], r.Chance[k] = class, s.scores.Data[at]
			if s.logits.Data[at] < num.Never/2 {
				if r.Class[k], r.Chance[k] = -1, -1; k == 1 { // one class has nothing to be compared with
					r.Chance[0] = 0.5
				}
			}
			s.logits.Data[at] = num.Never
		}
	}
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

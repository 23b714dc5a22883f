package model

import (
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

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

// sureMargin returns the lead in logits past which the kernel term, the dearest, is
// skipped, given its weight. Its scores seldom differ by more than 1. Where classes overlap,
// it matters to the confidence even if it cannot change the class.
func (m *Model) sureMargin(weight float32) float32 {
	return max(min(weight, 2.5), 0.3*weight) + 2*m.overlap()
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

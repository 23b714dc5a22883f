package model

import (
	"sync"

	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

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
			m.classify(out.slice(i, end), src.Slice(i, end), s, scorer)
		}
		for i, oddness := range s.oddness {
			part.Results[i].Oddness = oddness
		}
	})
}

// tile is the number of points that are scored together.
const tile = 48

// classify sets the results of at most a tile of points that are embedded and linked.
func (m *Model) classify(out Batch, src packed.Source, s *scratch, scorer Scorer) {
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

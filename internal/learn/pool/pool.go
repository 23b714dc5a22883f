// Package pool weighs sources of evidence by what each said of a labelled point before
// its label was known, and pools their scores into an answer.
//
// The answer is the weighted mean of the sources' scores. The weights w minimise the
// Brier score of the record, with none below zero:
//
//	sum_t fade_t |y_t - sum_v w_v s_tv|² + stiffness |w - usual|²
//
// where y_t is label t as a unit vector and s_tv the scores that variant v gave it.
// An answer given before its label was seen can neither leak it nor ignore time.
package pool

import (
	"math"
	"slices"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// Variant is one way in which a source scores.
type Variant struct {
	Name  string
	Share float32 // of the weight, beside the others' shares, until the record says otherwise

	Asleep     bool // it has no scores just now
	Ordered    bool // it follows the order of the labels
	Unlabelled bool // it learns from unlabelled points
	Local      bool // it scores few points, so its share is a multiple of all the others', and takes nothing from them
}

// A View is a part of the variants, with weights of its own.
type View int

// The views.
const (
	InOrder    View = iota // all: for the point that comes next in the stream
	AnyOrder               // those that are not Ordered: for any other point
	LabelsOnly             // those that are not Unlabelled: the baseline
	Usual                  // as AnyOrder, but with the usual weights: it does not follow a change, so it can show one
	Views
)

func (v Variant) in(view View) bool {
	return !v.Asleep && (view != AnyOrder && view != Usual || !v.Ordered) && (view != LabelsOnly || !v.Unlabelled)
}

const (
	// halfLife is the number of labels after which a record counts half.
	halfLife = 300
	// stiffness holds the weights at their usual values, about as firmly as ten labels would.
	stiffness = 3
	// A variant with less than this share of the weight is not worth computing for an answer.
	negligible = 0.02
	// The weights are at their optimum once a sweep moves none by more than this.
	settled = 1e-4
)

// Pool holds the record of some sources, and the weights that follow from it.
type Pool struct {
	variants []Variant
	stages   []int // where each source's variants start, and then their number
	usual    [Views][]float32

	records []*Record // oldest first
	sums
	fitted  [Views][]float32
	weights *Weights
}

// sums holds the faded sums of the least-squares problem.
type sums struct {
	gram   vec.Matrix // of s_tu . s_tv
	target []float32  // of s_tv . y_t
	gap    float32    // about the longest Gap among recent records
}

// Weights is what answers depend on, at one moment. It never changes.
type Weights struct {
	Of [Views][]float32 // by variant
	// Gap is the most points since the last label at which the record still speaks for the view InOrder.
	Gap int

	stages []int
	own    [Views][]float32 // by source: the sum of its variants' weights
	rest   [Views][]float32 // that of the sources after it
}

// Describe gives the variants of each source, from the cheapest source to the dearest.
// After the first call only their shares, and whether they sleep, may change.
func (p *Pool) Describe(sources [][]Variant) {
	p.variants, p.stages = slices.Concat(sources...), []int{0}
	for s, variants := range sources {
		p.stages = append(p.stages, p.stages[s]+len(variants))
	}
	if p.target == nil {
		p.clear()
	}
	for view := range Views {
		usual, total := make([]float32, len(p.variants)), float32(1e-9)
		for v, variant := range p.variants {
			if !variant.in(view) {
				continue
			}
			if usual[v] = variant.Share; !variant.Local {
				total += variant.Share
			}
		}
		for v, variant := range p.variants {
			if !variant.Local {
				usual[v] /= total
			}
		}
		p.usual[view] = usual
	}
	p.publish()
}

func (p *Pool) clear() {
	n := len(p.variants)
	p.sums = sums{gram: vec.NewMatrix(n, num.Padded(n)), target: make([]float32, n)}
	for view := range Views {
		p.fitted[view] = make([]float32, num.Padded(n))
	}
}

// Variants returns the variants of all sources, in order.
func (p *Pool) Variants() []Variant { return p.variants }

// Weights returns the weights as they are now.
func (p *Pool) Weights() *Weights { return p.weights }

// add counts a record in the sums.
func (s *sums) add(r *Record) {
	fade := 1 - math.Ln2/float32(halfLife)
	vec.Scale(s.gram.Data, fade)
	vec.FlushTo(s.gram.Data, 1e-12)
	vec.Scale(s.target, fade)
	vec.FlushTo(s.target, 1e-12)
	for k, class := range r.Classes {
		scores := r.Scores.Row(k)
		for v, score := range scores {
			vec.Axpy(s.gram.Row(v)[:len(scores)], score, scores)
		}
		if class == r.Class {
			vec.Axpy(s.target, 1, scores)
		}
	}
	s.gap = max(fade*s.gap, float32(r.Gap))
}

// Solve brings the weights to their optimum.
func (p *Pool) Solve() { p.descend(64) }

// descend takes at most so many sweeps of coordinate descent, from the last weights.
func (p *Pool) descend(sweeps int) {
	copy(p.fitted[Usual], p.usual[Usual])
	for view, w := range p.fitted[:Usual] {
		for sweep, moved := 0, float32(1); sweep < sweeps && moved > settled; sweep++ {
			moved = 0
			for v, variant := range p.variants {
				if !variant.in(View(view)) {
					w[v] = 0
					continue
				}
				row := p.gram.Row(v)
				slope := p.target[v] - vec.Dot(row, w) + stiffness*(p.usual[view][v]-w[v])
				next := max(0, w[v]+slope/(row[v]+stiffness))
				w[v], moved = next, max(moved, num.Abs(next-w[v]))
			}
		}
	}
	p.publish()
}

func (p *Pool) publish() {
	w := &Weights{stages: p.stages, Gap: int(2 * p.gap)}
	n, sources := len(p.variants), len(p.stages)-1
	room := make([]float32, int(Views)*(n+2*sources))
	for view, fitted := range p.fitted {
		of, own, rest := room[:n], room[n:n+sources], room[n+sources:n+2*sources]
		room = room[n+2*sources:]
		var total, later float32
		for v, variant := range p.variants {
			if !variant.Local {
				total += fitted[v]
			}
		}
		for s := sources - 1; s >= 0; s-- {
			for v := p.stages[s]; v < p.stages[s+1]; v++ {
				if fitted[v] > negligible*total && p.variants[v].in(View(view)) {
					of[v] = fitted[v] / max(total, 1e-9)
					own[s] += of[v]
				}
			}
			rest[s] = later
			later += own[s]
		}
		w.Of[view], w.own[view], w.rest[view] = of, own, rest
	}
	p.weights = w
}

// Source returns the share of the answer that a source carries, in whichever view
// of answers gives it most.
func (w *Weights) Source(source int) float32 {
	return max(w.own[InOrder][source], w.own[AnyOrder][source])
}

// Span returns the places of a source's variants.
func (p *Pool) Span(source int) (from, to int) { return p.stages[source], p.stages[source+1] }

// Package trainer owns all that the learner derives from its points and labels: the
// summary graph, the model and the policy of answers. It keeps them current as points
// and labels come, and can make them again from the facts.
//
// A label bears on the next point through the sources that have a memory, and the
// weights. The rest learns at the end of a block.
package trainer

import (
	"math"

	"github.com/wickml/wick/internal/learn/answer"
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/features"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/summary"
)

// Settings are the learner's, as far as they bear on what is derived.
type Settings struct {
	Buffer, Gradient, NoGraphTerm bool

	Metric    summary.Metric
	MaxNodes  int
	Seed      uint64
	Precision float64
}

// Facts is what the trainer reads of the learner when it fits.
type Facts struct {
	Layout  features.Layout   // of the rows
	Points  int               // so far
	Labels  []*evidence.Label // live, oldest first
	Classes int               // each label's is lower
	Changes int               // made to the labels, ever
	Removed bool              // a label has gone or changed its meaning since the last fit

	Recent func() []float32 // see [answer.Policy.Fit]
}

// Trainer is deterministic. Its methods that only answer may run together.
type Trainer struct {
	Settings
	Pool   *pool.Pool
	Policy answer.Policy

	// These are nil until the first block ends.
	Graph *summary.Graph
	Model *model.Model

	block model.Batch // the points answered but not yet learned from
	moves []summary.Change
	fits  fits
	last  last
}

// last is where the newest label stands in the stream.
type last struct {
	turn   int  // of the next
	came   int  // the count of points when it came
	sorted bool // recent labels have come class by class
}

// New returns a trainer that has seen nothing.
func New(s Settings) *Trainer { return &Trainer{Settings: s, Pool: model.NewPool()} }

// Pending returns the number of points that are answered but not yet learned from.
func (t *Trainer) Pending() int { return len(t.block.Links) }

// moment returns what answers the point of the given number, after a label that left
// the given weights. The order of labels speaks for a point only if the record has
// seen labels as far apart as it lies from the last.
func moment(weights *pool.Weights, l last, number int) model.Moment {
	m := model.Moment{Ask: pool.Ask{Weights: weights, View: pool.InOrder}, Turn: l.turn}
	if number-l.came > weights.Gap {
		m.View = pool.AnyOrder
	}
	return m
}

// Next returns what would answer the point of the given number, if it were the next.
// After labels that came class by class, as from a sorted file, their order is left
// out: it says nothing of a point that someone asks about.
func (t *Trainer) Next(number int) model.Moment {
	if t.last.sorted {
		number = math.MaxInt
	}
	return moment(t.Pool.Weights(), t.last, number)
}

// sorted reports whether the records come in runs of one class, and no class comes back often.
func sorted(records []*pool.Record) bool {
	runs, classes := 0, make(map[int32]bool)
	for i, r := range records {
		if classes[r.Class] = true; i == 0 || r.Class != records[i-1].Class {
			runs++
		}
	}
	return len(records) > 3*runs && runs <= 2*len(classes)
}

// Redundant reports whether a pending point is a near-copy that the graph will ignore.
func (t *Trainer) Redundant(pending int) bool {
	link := &t.block.Links[pending]
	return link.Linked() && t.Graph.Redundant(link)
}

// Residuals returns the number of pending points that the projection does not suit.
func (t *Trainer) Residuals() (count int) {
	for i := range t.block.Results {
		if t.block.Results[i].Outlier == model.Residual {
			count++
		}
	}
	return count
}

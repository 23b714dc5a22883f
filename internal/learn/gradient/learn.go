package gradient

import (
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/summary"
)

// Lesson is what has come since the function last learned.
type Lesson struct {
	Graph *summary.Graph // which has taken in Points
	Index *knn.Index     // of the graph's nodes

	Points  vec.Matrix
	Labels  []*evidence.Label // all that count, oldest first
	Fresh   int               // how many of them, at the end, are new
	Classes int

	Removed bool // a label has gone, or changed its meaning
	Settle  bool // labels have changed, and no more points may come to spread them
	NoGraph bool // leave out the graph term
}

const (
	// decay is the share that coefficients lose over as many points as there are centres.
	decay = 0.05
	// A round is the steps of this many points, and then of some labels.
	roundSize = 64
	// There are this many points for each label that is revisited, and for each of a rare class.
	pointsPerLabel, pointsPerRare = 2, 32
	// Where points are lacking, the centres stand in for them, this many times over.
	leastPasses, mostPasses = 8, 32
	fewLabels               = 48

	// With this many labels, the graph term has half of its weight.
	plentyOfLabels = 100
	// With this many labels a class, their counts are half believed as the classes' sizes.
	plentyPerClass = 20
	// A rare class has less than this share of the mean number of labels.
	rareShare = 1.0 / 8
)

// Outdated reports whether f still bears the trace of a label that has gone.
// A lesson with Settle set removes it.
func (f *Function) Outdated() bool { return f.outdated }

// Fit is part of [evidence.Source].
func (f *Function) Fit(l *evidence.Lesson) {
	if b := l.Block; b != nil {
		f.Learn(Lesson{
			Graph: b.Graph, Index: l.Index, Points: b.Points, Labels: l.Spread, Fresh: b.Fresh, Classes: l.Classes,
			Removed: l.Removed, Settle: b.Settle, NoGraph: b.NoGraph,
		})
	}
}

// Learn takes a step for each point, and revisits the labels in turn between them.
func (f *Function) Learn(l Lesson) {
	restart := f.centers.Rows == 0
	f.follow(&l)
	// Steps cannot be undone, so a label is removed by starting again. While points
	// flow, that waits until they have outnumbered the steps that it costs.
	passes := num.Clamp(2*pointsPerLabel*len(l.Labels)/f.centers.Rows, leastPasses, mostPasses)
	f.age, f.outdated = f.age+l.Points.Rows, f.outdated || l.Removed
	if f.outdated && (l.Settle || f.age >= passes*f.centers.Rows || len(l.Labels) == 0) {
		clear(f.coefficients.Data)
		f.age, f.outdated, restart = 0, false, true
	}
	if len(l.Labels) == 0 {
		return
	}
	p, fresh := newPlan(&l), l.Labels[len(l.Labels)-l.Fresh:]
	if !restart {
		for _, label := range fresh[max(0, len(fresh)-calibrationMemory):] {
			f.calibrate(label, l.Classes)
		}
	}
	for _, label := range fresh {
		f.labelStep(p, label)
	}
	f.sweep(p, l.Points)
	if !restart && !l.Settle { // only the first few labels are worth spreading ahead of the stream
		passes = min(l.Fresh, 1) * min(fewLabels/len(l.Labels), leastPasses)
	}
	for range passes {
		f.sweep(p, f.centers)
	}
}

// plan is a lesson, and how much each of its parts is to count.
type plan struct {
	*Lesson
	graphRate float32
	targets   []float32 // the value that a label of each class asks for
	rare      []*evidence.Label
}

func newPlan(l *Lesson) *plan {
	counts := make([]float32, l.Classes)
	var present float32
	for _, label := range l.Labels {
		if counts[label.Class] == 0 {
			present++
		}
		counts[label.Class] += label.Weight
	}
	total := vec.Sum(counts)
	mean := total / present
	// Revisits are rationed, so more labels weigh more only if the graph weighs less.
	p := &plan{Lesson: l, graphRate: graphRate * plentyOfLabels / (plentyOfLabels + total)}
	// Among few labels, a class that happens to have more would flood the graph.
	for _, count := range counts {
		p.targets = append(p.targets, num.Pow(mean/max(count, 1), plentyPerClass/(plentyPerClass+mean)))
	}
	for _, label := range l.Labels {
		if counts[label.Class] < rareShare*mean {
			p.rare = append(p.rare, label)
		}
	}
	return p
}

// sweep takes the steps of some points, in rounds.
func (f *Function) sweep(p *plan, points vec.Matrix) {
	for from := 0; from < points.Rows; from += roundSize {
		n := min(roundSize, points.Rows-from)
		vec.Scale(f.coefficients.Data, 1-decay*min(float32(n)/float32(f.centers.Rows), 1))
		vec.Flush(f.coefficients.Data)
		if !p.NoGraph {
			f.graphSteps(p, points.Slice(from, from+n))
		}
		f.revisit(p, p.Labels, &f.turn, n/pointsPerLabel)
		f.revisit(p, p.rare, &f.rareTurn, n/pointsPerRare) // or a new class would wait long for its turn
	}
}

// revisit takes the steps of the next n labels: at least one, and none twice.
func (f *Function) revisit(p *plan, labels []*evidence.Label, turn *int, n int) {
	for range min(max(n, 1), len(labels)) {
		*turn = (*turn + 1) % len(labels)
		f.labelStep(p, labels[*turn])
	}
}

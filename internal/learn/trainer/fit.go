package trainer

import (
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/gradient"
	"github.com/wickml/wick/internal/learn/heldout"
	"github.com/wickml/wick/internal/learn/model"
)

// fits records how current each part of the model is.
type fits struct {
	space    int // the count of points when the space was fitted
	changes  int // the count of changes to labels at the last fit
	relinked int // the place of the last label to be linked afresh

	tuned, tunedAt int  // the counts of changes and of points at the last tuning
	borrowed       bool // the tuning is a snapshot's
	judged         bool // the verdicts are a snapshot's
}

// Unsettled reports whether labels have changed, by the given count, since the last fit.
func (t *Trainer) Unsettled(changes int) bool {
	return t.Model != nil && (changes != t.fits.changes || model.Find[*gradient.Function](t.Model).Outdated())
}

// Fit brings the sources, their weights and the policy up to date with the graph and the labels.
func (t *Trainer) Fit(f *Facts, effort evidence.Effort) { t.fit(f, effort, false) }

// fewLabels is the number up to which tuning is cheap, and any one label can change it.
const fewLabels = 256

func (t *Trainer) fit(f *Facts, effort evidence.Effort, rebuilt bool) {
	m := t.Model
	l := m.Lesson(f.Classes)
	l.Graph, l.Moves, l.Far, l.Usual = t.Graph, t.moves, t.Graph.Far(), t.Graph.Scale().Usual
	l.Labels, l.Spread, l.Changes, l.Removed, l.Rebuilt = f.Labels, t.spread(f), f.Changes, f.Removed, rebuilt
	if l.Seed, l.Effort, l.Mature = t.Seed, effort, f.Points >= evidence.MatureAt; f.Removed {
		l.Effort = evidence.Afresh
	}
	if t.Gradient {
		l.Block = &evidence.Block{Graph: t.Graph, Points: t.block.Points, Settle: effort == evidence.Finish && t.Unsettled(f.Changes), NoGraph: t.NoGraphTerm}
		for b := l.Block; b.Fresh < len(l.Spread) && l.Spread[len(l.Spread)-1-b.Fresh].Serial >= t.fits.changes; {
			b.Fresh++
		}
	}
	labels, changed := len(l.Spread), f.Changes-t.fits.tuned
	thorough := l.Effort != evidence.Step || l.Classes > m.Classes()
	grown := f.Points > 2*t.fits.tunedAt && t.fits.tunedAt < SampleSize(t.MaxNodes)
	if labels > 0 && !t.fits.borrowed && (4*changed > labels || grown || thorough && changed != 0 && labels <= fewLabels) {
		(&heldout.Tuner{Lesson: l}).Tune(!t.fits.judged || labels <= fewLabels)
		t.fits.tuned, t.fits.tunedAt = f.Changes, f.Points
	}
	m.Fit(l)
	t.Policy.Fit(m.Live(), t.Precision, f.Recent)
	t.fits.changes, t.moves, t.last.sorted = f.Changes, nil, sorted(t.Pool.Records())
	t.block.Clear()
}

// SampleSize returns the number of points that a job is given, for a graph of the given size.
func SampleSize(maxNodes int) int { return 8 * max(maxNodes, 512) }

// leastPerClass is the room for labels that the buffer has for each class, however small it is.
const leastPerClass = 64

// spread returns the labels that are spread over the graph, oldest first. The buffer
// forgets labels as it does their points, so that it can follow a stream that moves;
// but it shares its room among the classes, so that none is lost.
func (t *Trainer) spread(f *Facts) []*evidence.Label {
	if !t.Buffer {
		return f.Labels
	}
	return evidence.Balanced(f.Labels, f.Classes, max(t.MaxNodes/4, leastPerClass*f.Classes))
}

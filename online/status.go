package online

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/wickml/wick/internal/learn/model"
)

// Status describes a learner.
type Status struct {
	Points   int // learned from
	Answered int // of those, given a class
	Labels   int // now live
	Waiting  int
	Flagged  int // labels judged wrong
	Nodes    int
	Width    int
	Drifts   int    // times that a class was found to have changed its meaning
	Snapshot uint64 // the version in use; 0 before the first

	// Live scores the newest labels against the answers that their points got on
	// arrival. Audit is the part of them that lies on points picked at random, which
	// stays unbiased when the rest are chosen by [Learner.Queries].
	Live, Audit Tally
	Classes     []ClassStatus // those with labels, in order of name

	Chosen []Setting
	Limits []Limit
}

// Tally counts right answers. An abstention is not right.
type Tally struct {
	Scored        int
	Right         int
	BaselineRight int // by a classifier that has the same labels, and no other points
}

// ClassStatus describes one class.
type ClassStatus struct {
	Name   string
	Labels int
	Tally  // its part of [Status.Live]
}

// Status describes the learner as it is now.
func (l *Learner) Status() Status {
	s := Status{
		Points: l.window.next, Answered: l.answered, Labels: len(l.labels.byID), Waiting: len(l.waiting.byID),
		Width: l.width, Drifts: l.drifts, Snapshot: l.rebuilds.version, Chosen: l.chosen(),
	}
	if l.graph != nil {
		s.Nodes = l.graph.Nodes().Rows
	}
	tallies := make([]Tally, len(l.classes.all))
	for _, k := range slices.Backward(l.labels.all) {
		if k.dead {
			continue
		}
		if k.flagged() {
			s.Flagged++
		}
		if k.serial < l.fits.spread && s.Live.Scored < max(1000, 20*len(tallies)) {
			l.count(&s.Live, k)
			l.count(&tallies[k.class], k)
			if audited(k.id) {
				l.count(&s.Audit, k)
			}
		}
	}
	for _, id := range l.classes.live() {
		s.Classes = append(s.Classes, ClassStatus{l.classes.all[id].name, l.classes.all[id].labels, tallies[id]})
	}
	c, held := l.config, min(l.window.next-l.window.first, l.config.Window)
	s.Limits = []Limit{
		{Name: "nodes", Used: s.Nodes, Cap: c.MaxNodes},
		{Name: "labels", Used: s.Labels, Cap: c.MaxLabels, Dropped: uint64(l.labels.evicted)},
		{Name: "classes", Used: len(l.classes.byName), Cap: c.MaxClasses},
		{Name: "waiting", Used: s.Waiting, Cap: c.MaxWaiting, Dropped: uint64(l.waiting.expired)},
		{Name: "ids", Used: held, Cap: c.Window, Dropped: uint64(l.window.first)},
		{Name: "sample", Used: len(l.reservoir.rows), Cap: l.sampleSize(), Dropped: uint64(l.reservoir.offered - len(l.reservoir.rows))},
		{Name: "width", Used: l.width, Cap: MaxWidth},
	}
	return s
}

func (l *Learner) count(t *Tally, k *label) {
	t.Scored++
	if l.classes.resolve(k.given.class) == k.class && !k.given.withheld {
		t.Right++
	}
	if l.classes.resolve(k.baseline) == k.class {
		t.BaselineRight++
	}
}

func (l *Learner) chosen() []Setting {
	settings := []Setting{{Name: "summary", Value: string(l.config.Summary)}, {Name: "update", Value: string(l.config.Update)}}
	m := l.model
	if m == nil {
		return settings
	}
	settings = append(settings, Setting{Name: "metric", Value: string(m.Space.Metric)}, Setting{Name: "dimensions", Value: strconv.Itoa(m.Space.Dims)})
	if l.config.Precision > 0 {
		settings = append(settings, Setting{Name: "least confidence", Value: fmt.Sprintf("%.2f", l.precision.threshold)})
	}
	if l.config.Update != Solve {
		return settings
	}
	w := m.Full
	return append(settings,
		Setting{Name: "smoothing", Value: fmt.Sprintf("%.3g", m.Tau)},
		Setting{Name: "class prior", Value: fmt.Sprintf("size to the power %.1f on the graph, %.1f in the blend", m.Balance, w[model.Prior])},
		Setting{Name: "blend", Value: fmt.Sprintf("graph %.1f, kernel %.1f, forest %.1f, network %.1f", w[model.Graph], w[model.Kernel], w[model.Trees], w[model.Network])},
		Setting{Name: "wrong labels", Value: fmt.Sprintf("about %.0f%%", 100*m.Noise)},
		Setting{Name: "unlabelled data", Value: helping(m)},
	)
}

// helping says whether held-out labels are better answered with the graph than without.
func helping(m *model.Model) string {
	if m.Scored < 20 {
		return "too few labels to tell"
	}
	verdict := "not helping"
	if gain := m.LabelsOnlyError - m.Error; gain*float32(m.Scored) >= 2 && gain >= 0.03*m.LabelsOnlyError {
		verdict = "helping"
	}
	return fmt.Sprintf("%s: held-out error %.1f%%, and %.1f%% on the labels alone", verdict, 100*m.Error, 100*m.LabelsOnlyError)
}

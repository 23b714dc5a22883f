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

// Setting is something that the learner was given or has chosen, for people to read.
type Setting struct{ Name, Value string }

// Limit is the cap on something that grows.
type Limit struct {
	Name      string
	Used, Cap int
	Dropped   int // to make room, or through age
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
		{"nodes", s.Nodes, c.MaxNodes, 0},
		{"labels", s.Labels, c.MaxLabels, l.labels.evicted},
		{"classes", len(l.classes.byName), c.MaxClasses, 0},
		{"waiting", s.Waiting, c.MaxWaiting, l.waiting.expired},
		{"ids", held, c.Window, l.window.first},
		{"sample", len(l.reservoir.rows), l.sampleSize(), l.reservoir.offered - len(l.reservoir.rows)},
		{"width", l.width, MaxWidth, 0},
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
	settings := []Setting{{"summary", string(l.config.Summary)}, {"update", string(l.config.Update)}}
	m := l.model
	if m == nil {
		return settings
	}
	settings = append(settings, Setting{"metric", string(m.Space.Metric)}, Setting{"dimensions", strconv.Itoa(m.Space.Dims)})
	if l.config.Precision > 0 {
		settings = append(settings, Setting{"least confidence", fmt.Sprintf("%.2f", l.precision.threshold)})
	}
	if l.config.Update != Solve {
		return settings
	}
	w := m.Full
	return append(settings,
		Setting{"smoothing", fmt.Sprintf("%.3g", m.Tau)},
		Setting{"class prior", fmt.Sprintf("size to the power %.1f on the graph, %.1f in the blend", m.Balance, w[model.Prior])},
		Setting{"blend", fmt.Sprintf("graph %.1f, kernel %.1f, forest %.1f, network %.1f", w[model.Graph], w[model.Kernel], w[model.Trees], w[model.Network])},
		Setting{"wrong labels", fmt.Sprintf("about %.0f%%", 100*m.Noise)},
		Setting{"unlabelled data", helping(m)},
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

package online

import (
	"fmt"

	"github.com/wickml/wick/internal/learn/features"
	"github.com/wickml/wick/internal/learn/pool"
)

// Status describes a learner.
type Status struct {
	Points   int // learned from
	Answered int // of those, given a class
	Labels   int // that teach
	Resting  int // labels that count, and have no room to teach
	Waiting  int
	Flagged  int // labels judged wrong
	Nodes    int
	Width    int
	Drifts   int    // times that a class was found to have changed its meaning
	Snapshot uint64 // the version in use; 0 before the first

	// RecentPoints counts the newest points, up to 1,000, and RecentAnswered those of them that got a class.
	RecentPoints, RecentAnswered int

	Estimate *Estimate // nil until it can be told
	Promise  *Promise  // at the precision asked, if any
	Tradeoff []Promise // at 0.9, 0.95 and 0.99, once there is an Estimate

	// Live scores the newest labels. Audit is the part of them that lies on points picked
	// at random, which stays unbiased when the rest are chosen by [Learner.Queries].
	Live, Audit Tally
	Classes     []ClassStatus // those with labels, in order of name
	Confusions  []Confusion   // the commonest mistakes in Live

	// Features lists what the model knows by name. The first Columns of them are the values of X, in order.
	Features []Feature
	Columns  int

	Sources []Source // of evidence
	Chosen  []Setting
	Limits  []Limit
}

// Tally counts how labels were answered before they were known.
type Tally struct {
	Scored        int
	Right         int // by the likeliest class just before the label came
	BaselineRight int // at the same moment, by a classifier that has the same labels and no other points

	Answered      int // of those scored, the points that got a class on arrival
	AnsweredRight int
}

// ClassStatus describes one class.
type ClassStatus struct {
	Name   string
	Labels int
	Tally  // its part of [Status.Live]
}

// Status describes the learner as it is now.
func (l *Learner) Status() Status {
	teaching := min(len(l.labels.byID), l.config.MaxLabels) // any more are put to rest before the next fit
	s := Status{
		Points: l.window.next, Answered: l.answered, Labels: teaching, Resting: l.ledger.joined - teaching, Waiting: l.ledger.waiting.len(),
		Width: l.schema.Width, Drifts: l.drift.count, Snapshot: l.schedule.version, Sources: sources(l.trainer.Pool), Chosen: l.chosen(),
	}
	s.Features, s.Columns = l.features(), len(l.schema.Columns)
	if l.trainer.Graph != nil {
		s.Nodes = l.trainer.Graph.Nodes().Rows
	}
	tallies := make([]Tally, len(l.classes.all))
	records := l.records()
	for _, k := range l.labels.live() {
		if k.flagged() {
			s.Flagged++
		}
		if r := records[k.Number]; r != nil {
			l.count(&s.Live, k, r)
			l.count(&tallies[k.Class], k, r)
			if audited(k.id) {
				l.count(&s.Audit, k, r)
			}
		}
	}
	for number := max(l.window.first, l.window.next-recentPoints); number < l.window.next; number++ {
		if s.RecentPoints++; l.window.entry(number).given.answered() {
			s.RecentAnswered++
		}
	}
	s.Confusions = l.confusions(records)
	s.Estimate, s.Promise, s.Tradeoff = l.outlook()
	for _, id := range l.classes.live() {
		s.Classes = append(s.Classes, ClassStatus{l.classes.all[id].name, l.classes.all[id].labels, tallies[id]})
	}
	c, held := l.config, min(l.window.next-l.window.first, l.config.windowSize(l.schema.Width))
	s.Limits = []Limit{
		{Name: "nodes", Used: s.Nodes, Cap: c.MaxNodes},
		{Name: "labels", Used: s.Labels, Cap: c.MaxLabels, Dropped: uint64(l.labels.retired)},
		{Name: "kept", Used: len(l.ledger.byID), Cap: c.MaxKept},
		l.ledger.resting.limit("resting_bytes"),
		l.ledger.offered.limit("offered_bytes"),
		{Name: "classes", Used: len(l.classes.byName), Cap: c.MaxClasses},
		{Name: "waiting", Used: s.Waiting, Cap: c.MaxWaiting, Dropped: uint64(l.ledger.expired)},
		{Name: "ids", Used: held, Cap: c.windowSize(l.schema.Width), Dropped: uint64(l.window.first)},
		{Name: "sample", Used: len(l.reservoir.rows), Cap: c.sampleSize(l.schema.Width), Dropped: uint64(l.reservoir.offered - len(l.reservoir.rows))},
		{Name: "width", Used: l.schema.Width, Cap: MaxWidth},
		{Name: "fields", Used: len(l.schema.Fields), Cap: features.MaxFields},
	}
	return s
}

// recentPoints is the number of points that the share answered is taken over.
const recentPoints = 1000

func (g given) answered() bool { return g.class != noClass && !g.withheld }

func (l *Learner) count(t *Tally, k *label, r *pool.Record) {
	right := func(count *int, class classID) {
		if class == k.Class {
			*count++
		}
	}
	t.Scored++
	right(&t.Right, r.Answers[pool.InOrder].Class[0])
	right(&t.BaselineRight, r.Answers[pool.LabelsOnly].Class[0])
	if k.given.answered() {
		t.Answered++
		right(&t.AnsweredRight, k.given.class)
	}
}

func (l *Learner) chosen() []Setting {
	settings := []Setting{{Name: "summary", Value: string(l.config.Summary)}, {Name: "update", Value: string(l.config.Update)}}
	m := l.trainer.Model
	if m == nil {
		return settings
	}
	add := func(name, format string, values ...any) {
		settings = append(settings, Setting{Name: name, Value: fmt.Sprintf(format, values...)})
	}
	add("metric", "%s", m.Space.Metric)
	add("dimensions", "%d", m.Space.Dims)
	add("smoothing", "%.3g", m.Tuning.Tau)
	add("wrong labels", "about %.0f%%", 100*m.Tuning.Noise)
	add("unlabelled data", "%s", helping(m.Pool.Records()))
	return settings
}

// helping says whether labels were better answered with the sources that learn from
// unlabelled points than without them.
func helping(records []*pool.Record) string {
	if len(records) < pool.LeastRecords {
		return "too few labels to tell"
	}
	var with, without float64
	for _, r := range records {
		if r.Answers[pool.InOrder].Class[0] != r.Class {
			with++
		}
		if r.Answers[pool.LabelsOnly].Class[0] != r.Class {
			without++
		}
	}
	verdict, percent := "not helping", 100/float64(len(records))
	if without-with >= max(2, 0.03*without) {
		verdict = "helping"
	}
	return fmt.Sprintf("%s: error %.1f%% on new labels, and %.1f%% from the labels alone", verdict, percent*with, percent*without)
}

// sources describes the variants that are awake.
func sources(p *pool.Pool) (all []Source) {
	errors := p.Errors()
	for v, variant := range p.Variants() {
		if !variant.Asleep && !variant.Local && len(p.Records()) > 0 {
			s := Source{Name: variant.Name, Weight: p.Weights().Of[pool.InOrder][v]}
			if len(p.Records()) >= pool.LeastRecords {
				s.Error = new(errors[v])
			}
			all = append(all, s)
		}
	}
	return all
}

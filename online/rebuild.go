package online

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/trainer"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/summary"
)

// Sample returns the input of a batch job. It is quick, for it shares the vectors.
func (l *Learner) Sample() *summary.Sample {
	r := l.reservoir.clone()
	r.offer(&l.window, l.worthSampling(), l.config, l.schema.Width)
	points := l.window.next
	s := &summary.Sample{
		Origin:  summary.Origin{Points: points, Changes: l.labels.changes, Era: l.drift.count},
		AdoptBy: points + l.lag(),
		Width:   l.schema.Width, Named: l.schema.Named, Late: l.schema.Late, Metric: l.config.Metric, MaxNodes: l.config.MaxNodes, Seed: l.config.Seed,
		VerdictsOnly: !l.trainer.TakesAnchors(), Rows: r.rows, Classes: make([]string, l.classes.width()),
	}
	for _, id := range l.classes.live() {
		s.Classes[id] = l.classes.all[id].name
	}
	s.Labels = make([]summary.SampleLabel, 0, len(l.labels.byID))
	for _, k := range l.labels.live() {
		s.Labels = append(s.Labels, summary.SampleLabel{Serial: k.Serial, Number: k.Number, Class: k.Class, Row: k.Row, Weight: k.Weight, Confirmed: k.Confirmed})
	}
	return s
}

// Adoption says what became of a snapshot.
type Adoption struct {
	Adopted bool
	Reason  string // if it was declined
}

// Adopt goes on from a snapshot, with the labels that have come since its sample.
// Unless force is true, it declines one that does clearly worse on the labels than
// the answers given so far. Either way the learner's state changes.
func (l *Learner) Adopt(s *summary.Snapshot, force bool) (Adoption, error) {
	if l.trainer.Model == nil {
		return Adoption{}, errors.New("the learner has seen no points")
	}
	f := l.facts()
	f.Labels = forModel(l.labels.live())
	offer, err := trainer.Open(s, f)
	if err != nil {
		return Adoption{}, err
	}
	if l.trainer.Pending() > 0 || l.Unsettled() {
		l.learnBlock(evidence.Step)
	}
	next, changes := &l.schedule, l.schedule.changes
	*next = schedule{blockEnd: next.blockEnd, version: next.version, points: s.Points, changes: s.Changes, labels: s.Figures.Labels}
	if force { // or the next job would undo a rollback at once
		next.points, next.changes, next.labels = l.window.next, l.labels.changes, len(l.labels.all)
		l.classes.markSampled(l.classes.live())
	} else {
		l.classes.markSampled(offer.Classes)
		if reason := l.objection(offer); reason != "" {
			return Adoption{Reason: reason}, nil
		}
	}
	whole := l.adopt(offer, changes)
	next.version, next.urgent = s.Version, !whole && !force
	return Adoption{Adopted: true}, nil
}

// objection returns the reason to decline a snapshot, or "".
func (l *Learner) objection(o *trainer.Offer) string {
	switch {
	case o.Era != l.drift.count:
		l.schedule.urgent = true
		return "labels have changed their meaning since its sample was taken"
	case o.Merged():
		l.schedule.urgent = true
		return "a class has been merged or removed since its sample was taken"
	}
	recent := l.labels.all[max(0, len(l.labels.all)-256):]
	answers, _ := o.Fitted.Classify(o.Model.Features.Source(len(recent), func(i int) packed.Row { return recent[i].Row }))
	var lost, won float32
	for i, k := range recent {
		before, after := k.expected.class == k.Class, answers[i] >= 0 && o.Classes[answers[i]] == k.Class
		if before && !after && k.Weight == 1 && k.Serial < o.Changes && slices.Contains(o.Classes, k.Class) {
			lost++
		} else if after && !before {
			won++
		}
	}
	if lost-won > 3*num.Sqrt(lost+won) { // a sign test, at three standard errors
		return fmt.Sprintf("of the last %d labels it misses %.0f that were answered rightly, and gains %.0f", len(recent), lost, won)
	}
	return ""
}

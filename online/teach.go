package online

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/math/packed"
)

// This file keeps the labels that teach in step with the ledger.

// Label enters a source's label in the ledger, in place of that source's last, or retracts it. Of a
// point's labels the newest counts. A label that carries its point's values applies however old the
// point is; if the point is new, it is learned first.
func (l *Learner) Label(in Label) (Outcome, error) {
	if err := checkID(in.ID); err != nil {
		return "", err
	}
	if outcome, err := l.ledger.check(&in, l.config.MaxKept); outcome != "" || err != nil {
		return outcome, err
	}
	if in.Class == "" {
		if a := l.ledger.byID[in.ID]; a != nil {
			l.ledger.retract(a, in.Source)
			l.teachAll([]*account{a}, in.Via.time())
		}
		return Retracted, nil
	}
	var carried *keptPoint
	if p := l.carriedBy(&in); p != nil {
		var err error
		if l.leftOut(p) {
			return Overruled, nil
		}
		if l.printOf(in.ID) == 0 {
			err = l.Learn(nil, []Point{*p})[0].Err
		} else {
			carried, err = l.recognise(p)
			l.match.Forget()
		}
		if err != nil {
			return "", err
		}
	}
	fresh := len(l.labels.all)
	outcome, err := l.give(&in, carried, l.window.next, false)
	l.tryAlone(fresh)
	return outcome, err
}

// tryAlone has the model try the labels from the given place on, which came without points.
func (l *Learner) tryAlone(fresh int) {
	if len(l.labels.all) > fresh {
		run := l.trainer.Begin()
		if l.answerRun(run, l.try(run, fresh), nil, l.window.next, packed.Source{}); l.labels.room() <= 0 {
			l.learnBlock(evidence.Step)
		}
	}
}

// give enters a label that the ledger has checked, after the given count of points.
func (l *Learner) give(in *Label, carried *keptPoint, came int, oldest bool) (Outcome, error) {
	if !l.classes.hasRoom(in.Class, l.config.MaxClasses) {
		return "", fmt.Errorf("%q would be a new class, and the limit of %d classes is reached", in.Class, l.config.MaxClasses)
	}
	before := l.ledger.byID[in.ID].class()
	a := l.ledger.enter(in, oldest)
	joined := a.joined
	outcome := Repeated
	if joined && a.class() == before {
		l.followConfirmation(a)
	} else if outcome = l.teach(a, carried, came); joined && outcome == Applied {
		outcome = Replaced
	}
	if a.class() != in.Class && !oldest {
		return Covered, nil
	}
	return outcome, nil
}

// takeLabel deals with the label on a point, new or not, and with any that waited for it.
// That one counts, as it would have done had it come after the point.
func (l *Learner) takeLabel(dst *Answer, p *Point, carried *keptPoint, came int) {
	if p.Label != "" {
		in := &Label{ID: p.ID, Class: p.Label, Source: p.Source, Via: p.Via}
		if dst.Outcome, dst.Refusal = l.ledger.check(in, l.config.MaxKept); dst.Outcome == "" && dst.Refusal == nil {
			dst.Outcome, dst.Refusal = l.give(in, carried, came, l.ledger.waiting.has(p.ID))
		}
	}
	if l.ledger.waiting.has(p.ID) {
		dst.Outcome = l.teach(l.ledger.byID[p.ID], carried, came)
	}
}

// teach makes the label that counts in an account the one that teaches, if its point can be had.
func (l *Learner) teach(a *account, carried *keptPoint, came int) Outcome {
	g := &l.ledger
	p := cmp.Or(l.findPoint(a.id), carried)
	if g.join(a, p != nil); p == nil {
		if a.print = l.printOf(a.id); a.print != 0 {
			a.stranded = true
			g.expired++
			return Expired
		}
		g.waiting.put(a.id, l.window.next)
		l.expire()
		return Waiting
	}
	a.print, a.stranded = l.schema.Print(p.row), false
	g.waiting.take(a.id)
	g.offered.take(a.id)
	rested := g.resting.take(a.id) != nil
	class, ok := l.classes.intern(a.class(), l.config.MaxClasses)
	if !ok {
		l.rest(a.id, *p)
		return Resting
	}
	k := l.labels.add(a.id, *p, class, came, &l.classes)
	k.Confirmed, k.correction = a.confirmed(), k.correction || rested
	return Applied
}

// rest shelves a point, and drops the label that it teaches with, if any.
func (l *Learner) rest(id string, p keptPoint) {
	if k := l.labels.byID[id]; k != nil {
		l.labels.drop(k, &l.classes)
	}
	l.ledger.resting.put(id, p)
}

func (l *Learner) followConfirmation(a *account) {
	if k := l.labels.byID[a.id]; k != nil {
		l.labels.confirm(k, a.confirmed())
	}
}

// teachAll follows the removal of labels from some accounts: what they covered teaches again.
// A point that is left with none stays labellable for a while after the given time, if that is not 0.
func (l *Learner) teachAll(accounts []*account, now int64) {
	var uncovered []*label
	for _, a := range accounts {
		switch k := l.labels.byID[a.id]; {
		case a.class() == "":
			if p := l.findPoint(a.id); p != nil && now != 0 {
				l.ledger.offer(a.id, *p, now)
			}
			if k != nil {
				l.labels.drop(k, &l.classes)
			}
			l.ledger.release(a)
		case k != nil && l.classes.name(k.Class) != a.class():
			uncovered = append(uncovered, k)
		default:
			l.followConfirmation(a)
		}
	}
	slices.SortStableFunc(uncovered, func(a, b *label) int { return a.Number - b.Number })
	ids := make([]string, len(uncovered))
	for i, k := range uncovered {
		ids[i] = k.id
	}
	l.teachAgain(ids)
}

// teachAgain teaches the labels that count for some ids, in runs that no fit falls among.
func (l *Learner) teachAgain(ids []string) {
	for len(ids) > 0 {
		fresh, n := len(l.labels.all), min(len(ids), max(l.labels.room(), 1), runLabels)
		for _, id := range ids[:n] {
			l.teach(l.ledger.byID[id], nil, l.window.next)
		}
		l.tryAlone(fresh)
		ids = ids[n:]
	}
}

// wake has resting labels teach again, as far as there is room. The last to rest are the first.
func (l *Learner) wake() {
	var ids []string
	for e := l.ledger.resting.points.last; e != nil && len(l.labels.byID)+len(ids) < l.config.MaxLabels; e = e.before {
		if !e.value.outdated && l.classes.hasRoom(l.ledger.byID[e.id].class(), l.config.MaxClasses) {
			ids = append(ids, e.id)
		}
	}
	slices.SortStableFunc(ids, func(a, b string) int { return l.ledger.shelved(a).number - l.ledger.shelved(b).number })
	l.teachAgain(ids)
}

// retire puts to rest the labels beyond the cap.
func (l *Learner) retire() {
	for _, k := range l.labels.retire(l.config.MaxLabels, &l.classes) {
		l.ledger.resting.put(k.id, k.point())
	}
}

// expire ends the wait of the labels that have waited for a whole window, or have no room.
func (l *Learner) expire() {
	l.events = append(l.events, l.ledger.expire(l.window.next-l.config.Window, l.config.MaxWaiting)...)
}

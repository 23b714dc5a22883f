package online

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/features"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
)

// label is a label that has joined its point.
type label struct {
	evidence.Label
	id, note string
	sources  []string // all who gave this class, the first first

	given    given   // the answer that the point got on arrival
	expected given   // the one that it had just before the label came, by the usual weights
	baseline classID // the class that the labels alone gave it then

	correction bool // it took the place of another label
	dead       bool
}

// mostSources bounds the sources that one label remembers.
const mostSources = 8

// labelStore holds the live labels. A removal reaches the model at the end of a block.
type labelStore struct {
	all  []*label // by serial; dead ones stay until the block ends
	byID map[string]*label

	learned int // how many of all the model was last fitted to
	changes int // labels added, removed or reweighed, ever
	removed bool
	evicted int
	oldest  int // no label before this place can be evicted
}

// Label applies a label to its point, or keeps it until the point comes. A point
// has at most one label: the last that was given.
func (l *Learner) Label(in Label) (Outcome, error) {
	if err := l.checkLabel(in); err != nil {
		return "", err
	}
	number, inWindow := l.window.find(in.ID)
	old := l.labels.byID[in.ID]
	fresh := len(l.labels.all)
	var outcome Outcome
	switch {
	case in.Class == "":
		l.waiting.take(in.ID)
		l.drop(old)
		outcome = Retracted
	case inWindow:
		outcome = l.apply(number, in, l.window.next)
	case old != nil:
		outcome = l.apply(old.Number, in, l.window.next)
	default:
		l.wait(in)
		outcome = Waiting
	}
	if len(l.labels.all) > fresh {
		if l.answerRun(nil, l.window.next, fresh, packed.Source{}); l.labels.room() <= 0 {
			l.learnBlock(evidence.Step)
		}
	}
	return outcome, nil
}

// room returns the number of labels that may still come before the model is fitted again.
// However labels are bunched, the fitted sources then lack at most a fifth of them.
func (s *labelStore) room() int {
	return num.Clamp(s.learned/4, 1, largestBlock) - (len(s.all) - s.learned)
}

// checkLabel also makes room for the label's class.
func (l *Learner) checkLabel(in Label) error {
	switch {
	case in.ID == "":
		return errors.New("the id is empty")
	case len(in.ID) > MaxIDLength:
		return tooLong("id", in.ID, MaxIDLength)
	case in.Class == "":
		return nil
	case len(in.Class) > MaxLabelLength:
		return tooLong("label", in.Class, MaxLabelLength)
	case len(in.Source) > MaxLabelLength:
		return tooLong("source", in.Source, MaxLabelLength)
	}
	if _, ok := l.classes.intern(in.Class, l.config.MaxClasses); !ok {
		return fmt.Errorf("%q would be a new class, and the limit of %d classes is reached", in.Class, l.config.MaxClasses)
	}
	return nil
}

// join applies the label on a new point, and then any that waited for it. That
// one wins, as it would have done had it come after the point.
func (l *Learner) join(number int, p *Point) (outcome Outcome) {
	if p.Label != "" {
		outcome = l.apply(number, Label{p.ID, p.Label, p.Source}, number+1)
	}
	if early, ok := l.waiting.take(p.ID); ok {
		if _, room := l.classes.intern(early.Class, l.config.MaxClasses); !room {
			return Expired
		}
		l.apply(number, early, number+1)
		return Applied
	}
	return outcome
}

// apply gives a checked label to the point of the given number, which is in the
// window or has a label already. It comes after the given count of points.
func (l *Learner) apply(number int, in Label, came int) Outcome {
	s := &l.labels
	next := &label{sources: []string{strings.Clone(in.Source)}, expected: given{class: noClass}, baseline: noClass}
	next.Class = l.classes.byName[in.Class]
	outcome := Applied
	old := s.byID[in.ID]
	switch {
	case old == nil || old.Number != number:
		_, note, row := l.window.point(number)
		next.id, next.note, next.Row, next.given = strings.Clone(in.ID), string(note), bytes.Clone(row), l.window.entry(number).given
	case old.Class == next.Class:
		if !slices.Contains(old.sources, in.Source) && len(old.sources) < mostSources {
			old.sources = append(old.sources, next.sources[0])
		}
		return Repeated
	default:
		next.id, next.note, next.Row, next.given = old.id, old.note, old.Row, old.given
		next.expected, next.baseline, next.correction = old.expected, old.baseline, true
	}
	if old != nil {
		l.drop(old)
		outcome = Replaced
	} else if len(s.byID) >= l.config.MaxLabels {
		l.evict()
	}
	next.Serial, next.Number, next.Came, next.Weight, next.Suggested = s.changes, number, came, 1, next.Class
	s.all, s.byID[next.id] = append(s.all, next), next
	s.changes++
	l.classes.all[next.Class].labels++
	return outcome
}

// drop removes a label, if it is not nil.
func (l *Learner) drop(old *label) {
	if old != nil {
		l.forget(old)
		l.labels.changes++
		l.labels.removed = true
	}
}

func (l *Learner) forget(old *label) {
	old.dead = true
	delete(l.labels.byID, old.id)
	l.classes.all[old.Class].labels--
}

// evict drops the oldest label that is not of a small class.
func (l *Learner) evict() {
	s := &l.labels
	small := l.config.MaxLabels / (2 * len(l.classes.all))
	for ; ; s.oldest++ {
		s.oldest %= len(s.all)
		if old := s.all[s.oldest]; !old.dead && l.classes.all[old.Class].labels > small {
			l.forget(old)
			s.evicted++
			return
		}
	}
}

// compact removes the dead labels from the list.
func (s *labelStore) compact() {
	if len(s.all) == len(s.byID) {
		return
	}
	for _, old := range s.all[:s.learned] {
		if old.dead {
			s.learned--
		}
	}
	s.all, s.oldest = slices.DeleteFunc(s.all, func(old *label) bool { return old.dead }), 0
}

// live returns the live labels, oldest first.
func (s *labelStore) live() []*label {
	return slices.DeleteFunc(slices.Clone(s.all), func(old *label) bool { return old.dead })
}

// forModel returns the model's view of the given labels.
func forModel(labels []*label) []*evidence.Label {
	view := make([]*evidence.Label, len(labels))
	for i, k := range labels {
		view[i] = &k.Label
	}
	return view
}

func (s *labelStore) code(c *codec.Coder, layout features.Layout, classes int) {
	c.Count(&s.learned, &s.changes, &s.evicted, &s.oldest)
	c.Bool(&s.removed)
	codec.Slice(c, &s.all, func(p **label, c *codec.Coder) {
		if *p == nil {
			*p = new(label)
		}
		k := *p
		codeClass(c, &k.Class, classes, false)
		c.Count(&k.Serial, &k.Turn, &k.Number, &k.Came)
		codec.Text(c, &k.id, &k.note)
		codec.Texts(c, &k.sources)
		layout.CodeRow(c, &k.Row)
		k.given.code(c, classes)
		k.expected.code(c, classes)
		codeClass(c, &k.baseline, classes, true)
		c.Bool(&k.correction, &k.dead, &k.Confirmed)
		c.Float(&k.Weight)
		k.Code(c, classes)
	})
	c.Check(s.learned <= len(s.all), "more labels are learned than exist")
}

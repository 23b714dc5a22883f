package online

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/math/packed"
)

// label is a label that has joined its point.
type label struct {
	model.Label
	class    classID
	serial   int
	id, note string
	sources  []string   // all who gave this class, the first first
	row      packed.Row // never changes

	given    given   // the answer that the point got on arrival
	baseline classID // the one that the labels alone gave, when the label came

	correction bool // it took the place of another label
	dead       bool
}

// mostSources bounds the sources that one label remembers.
const mostSources = 8

// labelStore holds the live labels. Changes reach the model at the end of a block.
type labelStore struct {
	all  []*label // by serial; dead ones stay until the block ends
	byID map[string]*label

	learned int // how many of all the model has seen
	changes int // labels added, removed or reweighed, ever
	removed bool
	evicted int
	oldest  int // no label before this place can be evicted
	refresh int // the next label to be linked afresh
}

// Label applies a label to its point, or keeps it until the point comes. A point
// has at most one label: the last that was given.
func (l *Learner) Label(in Label) (Outcome, error) {
	if err := l.checkLabel(in); err != nil {
		return "", err
	}
	number, inWindow := l.window.find(in.ID)
	old := l.labels.byID[in.ID]
	var outcome Outcome
	switch {
	case in.Class == "":
		l.waiting.take(in.ID)
		l.drop(old)
		outcome = Retracted
	case inWindow:
		outcome = l.apply(number, in)
	case old != nil:
		outcome = l.apply(old.Number, in)
	default:
		l.wait(in)
		outcome = Waiting
	}
	if len(l.labels.all)-l.labels.learned >= largestBlock {
		l.Settle()
	}
	return outcome, nil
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
		outcome = l.apply(number, Label{p.ID, p.Label, p.Source})
	}
	if early, ok := l.waiting.take(p.ID); ok {
		if _, room := l.classes.intern(early.Class, l.config.MaxClasses); !room {
			return Expired
		}
		l.apply(number, early)
		return Applied
	}
	return outcome
}

// apply gives a checked label to the point of the given number, which is in the
// window or has a label already.
func (l *Learner) apply(number int, in Label) Outcome {
	s := &l.labels
	next := &label{class: l.classes.byName[in.Class], sources: []string{strings.Clone(in.Source)}, baseline: noClass}
	outcome := Applied
	old := s.byID[in.ID]
	switch {
	case old == nil || old.Number != number:
		_, note, row := l.window.point(number)
		next.id, next.note, next.row, next.given = strings.Clone(in.ID), string(note), bytes.Clone(row), l.window.entry(number).given
	case old.class == next.class:
		if !slices.Contains(old.sources, in.Source) && len(old.sources) < mostSources {
			old.sources = append(old.sources, next.sources[0])
		}
		return Repeated
	default:
		next.id, next.note, next.row, next.given = old.id, old.note, old.row, old.given
		next.baseline, next.correction = old.baseline, true
	}
	if old != nil {
		l.drop(old)
		outcome = Replaced
	} else if len(s.byID) >= l.config.MaxLabels {
		l.evict()
	}
	next.serial, next.Number, next.Weight = s.changes, number, 1
	next.Class = l.classes.all[next.class].column
	next.Suggested = next.Class
	s.all, s.byID[next.id] = append(s.all, next), next
	s.changes++
	l.classes.all[next.class].labels++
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
	l.classes.all[old.class].labels--
}

// evict drops the oldest label that is not of a small class.
func (l *Learner) evict() {
	s := &l.labels
	small := l.config.MaxLabels / (2 * len(l.classes.all))
	for ; ; s.oldest++ {
		s.oldest %= len(s.all)
		if old := s.all[s.oldest]; !old.dead && l.classes.all[old.class].labels > small {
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
func forModel(labels []*label) []*model.Label {
	view := make([]*model.Label, len(labels))
	for i, k := range labels {
		view[i] = &k.Label
	}
	return view
}

// vectors returns the raw vectors of the given labels.
func (l *Learner) vectors(labels []*label) packed.Source {
	return packed.Source{Len: len(labels), Width: l.width, Fill: func(dst []float32, i int) { packed.Unpack(dst, labels[i].row) }}
}

func (s *labelStore) code(c *codec.Coder, width, classes, nodes int) {
	c.Count(&s.learned, &s.changes, &s.evicted, &s.oldest, &s.refresh)
	c.Bool(&s.removed)
	codec.Slice(c, &s.all, func(p **label, c *codec.Coder) {
		if *p == nil {
			*p = new(label)
		}
		k := *p
		k.class.code(c, classes, false)
		c.Count(&k.serial, &k.Number)
		codec.Text(c, &k.id, &k.note)
		codec.Texts(c, &k.sources)
		packed.Code(c, &k.row, width)
		k.given.code(c, classes)
		k.baseline.code(c, classes, true)
		c.Bool(&k.correction, &k.dead, &k.Confirmed)
		c.Float(&k.Weight)
		k.Link.Code(c, nodes)
		k.Code(c, classes)
	})
	c.Check(s.learned <= len(s.all) && (nodes > 0 || len(s.all) == 0), "more labels are learned than exist")
}

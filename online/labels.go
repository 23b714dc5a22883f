package online

import (
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/features"
	"github.com/wickml/wick/internal/math/num"
)

// label is a label that teaches: the one that counts for its point in the ledger.
type label struct {
	evidence.Label
	id, note string

	given    given   // the answer that the point got on arrival
	expected given   // the one that it had just before the label came, by the usual weights
	baseline classID // the class that the labels alone gave it then

	unconfirmed float32 // its Weight before it was confirmed
	correction  bool    // the model has learned another label of its point, or this one before
	dead        bool
}

func (k *label) point() keptPoint {
	return keptPoint{number: k.Number, note: k.note, row: k.Row, given: k.given, outdated: k.Weight < 1}
}

// labelStore holds the labels that teach. A removal reaches the model at the end of a block.
type labelStore struct {
	all     []*label // by serial; dead ones stay until the block ends
	byID    map[string]*label
	numbers map[int]bool // of their points

	learned int // how many of all the model was last fitted to
	changes int // labels added, removed or reweighed, ever
	removed bool
	retired int // labels that the cap has put to rest, ever
}

// room returns the number of labels that may still come before the model is fitted again.
// However labels are bunched, the fitted sources then lack at most a fifth of them.
func (s *labelStore) room() int {
	return num.Clamp(s.learned/4, 1, largestBlock) - (len(s.all) - s.learned)
}

// add gives a point a label, in place of any other. It comes after the given count of points.
func (s *labelStore) add(id string, p keptPoint, class classID, came int, classes *classTable) *label {
	k := &label{id: id, note: p.note, given: p.given, expected: given{class: noClass}, baseline: noClass}
	if old := s.byID[id]; old != nil {
		k.expected, k.baseline, k.correction = old.expected, old.baseline, true
		s.drop(old, classes)
	}
	k.Class, k.Suggested, k.Serial, k.Number, k.Came, k.Row, k.Weight = class, class, s.changes, p.number, came, p.row, 1
	s.all = append(s.all, k)
	s.changes++
	s.link(k, classes)
	return k
}

func (s *labelStore) link(k *label, classes *classTable) {
	s.byID[k.id], s.numbers[k.Number] = k, true
	classes.all[k.Class].labels++
}

// drop removes a label that no longer holds.
func (s *labelStore) drop(old *label, classes *classTable) {
	s.forget(old, classes)
	s.changes++
	s.removed = true
}

// forget removes a label, and leaves the model what it has learned from it.
func (s *labelStore) forget(old *label, classes *classTable) {
	old.dead = true
	delete(s.byID, old.id)
	delete(s.numbers, old.Number)
	classes.all[old.Class].labels--
}

// confirm gives a label its full weight, or the one that it had before.
func (s *labelStore) confirm(k *label, confirmed bool) {
	switch {
	case confirmed == k.Confirmed:
		return
	case confirmed:
		k.unconfirmed, k.Weight = k.Weight, 1
	case k.unconfirmed > 0:
		k.Weight = min(k.Weight, k.unconfirmed)
	}
	k.Confirmed = confirmed
	s.changes++
}

// numberAmong returns a number below the given one for a point whose own is forgotten.
// The model tells labelled points apart by their numbers, so it looks for a free one.
func (s *labelStore) numberAmong(gone int, key uint64) int {
	const tries = 64
	number := 0
	for try := range uint64(tries) {
		if number = int(num.Mix(key+try) % uint64(max(gone, 1))); !s.numbers[number] {
			break
		}
	}
	return number
}

// renumber follows a change in the classes' ids. No label may be dead.
func (s *labelStore) renumber(become func(classID) classID) {
	for _, k := range s.all {
		k.Class, k.baseline = become(k.Class), become(k.baseline)
		k.given.class, k.expected.class = become(k.given.class), become(k.expected.class)
		if k.Suggested = become(k.Suggested); k.Suggested == noClass {
			k.Verdict = evidence.Verdict{Suggested: k.Class}
		}
	}
	s.removed = true
}

// classOf returns a function that gives the class of the point with a number, or noClass.
func (s *labelStore) classOf() func(number int) classID {
	classes := make(map[int]classID, len(s.byID))
	for _, k := range s.live() {
		classes[k.Number] = k.Class + 1
	}
	return func(number int) classID { return classes[number] - 1 }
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
	s.all = slices.DeleteFunc(s.all, func(old *label) bool { return old.dead })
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

func (s *labelStore) index(classes *classTable) {
	s.byID, s.numbers = make(map[string]*label), make(map[int]bool)
	for _, k := range s.live() {
		s.link(k, classes)
	}
}

func (s *labelStore) code(c *codec.Coder, layout features.Layout, classes int) {
	c.Count(&s.learned, &s.changes, &s.retired)
	c.Bool(&s.removed)
	codec.Slice(c, &s.all, func(p **label, c *codec.Coder) {
		if *p == nil {
			*p = new(label)
		}
		k := *p
		codeClass(c, &k.Class, classes, false)
		c.Count(&k.Serial, &k.Turn, &k.Number, &k.Came)
		codec.Text(c, &k.id, &k.note)
		layout.CodeRow(c, &k.Row)
		k.given.code(c, classes)
		k.expected.code(c, classes)
		codeClass(c, &k.baseline, classes, true)
		c.Bool(&k.correction, &k.dead, &k.Confirmed)
		c.Float(&k.Weight, &k.unconfirmed)
		k.Code(c, classes)
	})
	c.Check(s.learned <= len(s.all), "more labels are learned than exist")
}

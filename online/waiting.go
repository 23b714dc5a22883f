package online

import (
	"slices"
	"strings"

	"github.com/wickml/wick/internal/codec"
)

// waitingRoom holds the labels whose points have not come.
type waitingRoom struct {
	queue   []*early // oldest first; those that have left have no ID
	byID    map[string]*early
	expired int
}

type early struct {
	Label
	since int // the count of points when it came
}

func (l *Learner) wait(in Label) {
	w := &l.waiting
	w.take(in.ID)
	e := &early{Label{strings.Clone(in.ID), strings.Clone(in.Class), strings.Clone(in.Source)}, l.window.next}
	w.queue, w.byID[e.ID] = append(w.queue, e), e
	l.expire()
}

// take removes and returns the label that waits for the given id.
func (w *waitingRoom) take(id string) (Label, bool) {
	e := w.byID[id]
	if e == nil {
		return Label{}, false
	}
	taken := e.Label
	delete(w.byID, id)
	e.Label = Label{}
	return taken, true
}

// expire drops the labels that have waited for a whole window, or have no room.
func (l *Learner) expire() {
	w := &l.waiting
	for len(w.queue) > 0 {
		if e := w.queue[0]; e.ID != "" {
			if len(w.byID) <= l.config.MaxWaiting && l.window.next-e.since <= l.config.Window {
				break
			}
			l.events = append(l.events, Event{Kind: LabelExpired, ID: e.ID})
			w.take(e.ID)
			w.expired++
		}
		w.queue = w.queue[1:]
	}
	if len(w.queue) > 2*len(w.byID) {
		w.queue = slices.DeleteFunc(w.queue, func(e *early) bool { return e.ID == "" })
	}
}

func (w *waitingRoom) code(c *codec.Coder) {
	c.Count(&w.expired)
	codec.Slice(c, &w.queue, func(p **early, c *codec.Coder) {
		if *p == nil {
			*p = new(early)
		}
		e := *p
		codec.Text(c, &e.ID, &e.Class, &e.Source)
		c.Count(&e.since)
		c.Check(e.ID == "" || e.Class != "", "a waiting label has no class")
	})
}

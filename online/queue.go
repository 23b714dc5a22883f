package online

import (
	"iter"

	"github.com/wickml/wick/internal/codec"
)

// queue holds one value for each id, in the order in which they were put. The zero value is empty.
type queue[T any] struct {
	first, last *queued[T]
	byID        map[string]*queued[T]
}

type queued[T any] struct {
	id            string
	value         T
	before, after *queued[T]
}

func (q *queue[T]) len() int { return len(q.byID) }

func (q *queue[T]) has(id string) bool { return len(q.byID) > 0 && q.byID[id] != nil }

// get returns the id's value, or nil.
func (q *queue[T]) get(id string) *T {
	if e := q.byID[id]; e != nil {
		return &e.value
	}
	return nil
}

// put gives an id its value, and the last place.
func (q *queue[T]) put(id string, value T) {
	if q.take(id); q.byID == nil {
		q.byID = make(map[string]*queued[T])
	}
	e := &queued[T]{id: id, value: value, before: q.last}
	if q.last == nil {
		q.first = e
	} else {
		q.last.after = e
	}
	q.last, q.byID[id] = e, e
}

// take removes the id's value and returns it, or nil.
func (q *queue[T]) take(id string) *T {
	e := q.byID[id]
	if e == nil {
		return nil
	}
	delete(q.byID, id)
	if e.before == nil {
		q.first = e.after
	} else {
		e.before.after = e.after
	}
	if e.after == nil {
		q.last = e.before
	} else {
		e.after.before = e.before
	}
	return new(e.value)
}

// all yields the ids and their values, oldest first.
func (q *queue[T]) all() iter.Seq2[string, *T] {
	return func(yield func(string, *T) bool) {
		for e := q.first; e != nil; e = e.after {
			if !yield(e.id, &e.value) {
				return
			}
		}
	}
}

func (q *queue[T]) code(c *codec.Coder, each func(*T, *codec.Coder)) {
	var entries []*queued[T]
	for e := q.first; e != nil; e = e.after {
		entries = append(entries, e)
	}
	codec.Slice(c, &entries, func(p **queued[T], c *codec.Coder) {
		e := *p
		if e == nil {
			e = new(queued[T])
		}
		codec.Text(c, &e.id)
		if each(&e.value, c); c.Reading() {
			q.put(e.id, e.value)
		}
	})
}

package online

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

// inspect reads every value and looks up every id, on all cores. It resets each answer, with an error
// for a bad vector. If all are good vectors that the model takes as they stand, it returns them.
func (l *Learner) inspect(answers []Answer, points []Point) packed.Source {
	l.sizes, l.arrivals = num.Resized(l.sizes, len(points)), num.Resized(l.arrivals, len(points))
	rule, m := l.vectorRule(), l.trainer.Model
	var other atomic.Bool
	vec.Parallel(len(points), 1+1<<17/max(len(points[0].X.Floats), 256), func(from, to int) {
		l.lookUp(l.arrivals[from:to], points[from:to])
		for i := from; i < to; i++ {
			p := &points[i]
			if answers[i] = (Answer{}); p.Fields == nil && p.Columns == nil {
				answers[i].Err, l.sizes[i] = rule.checkValues(p.X), packed.Size(p.X)
			}
			if answers[i].Err != nil || p.X.Len() != rule.width || !p.isBare(&l.schema, l.config.LearnNote) {
				other.Store(true)
			}
		}
	})
	if other.Load() || m == nil || !m.Features.IsPlain() {
		return packed.Source{}
	}
	return packed.Source{Len: len(points), Width: rule.width, Fill: func(dst []float32, i int) { points[i].X.CopyTo(dst) }}
}

// admitAll stores the good points of those just inspected in the window, and lists their
// places in l.accepted. The answer to any other gets an error.
func (l *Learner) admitAll(answers []Answer, points []Point) {
	first, rule := l.window.next, l.vectorRule()
	l.accepted = l.accepted[:0]
	for i := range points {
		if i%admitAhead == 0 {
			l.window.expect(l.arrivals[i:min(i+admitAhead, len(points))])
		}
		p, id := &points[i], l.arrivals[i]
		var err error
		if rule.width = l.schema.Width; l.leftOut(p) {
			err, answers[i].Outcome = errErased, Overruled
		} else if !p.isBare(&l.schema, l.config.LearnNote) {
			l.sizes[i], err = 0, l.admitRecord(*p, id, &answers[i])
		} else if err = cmp.Or(rule.checkWidth(p.X), answers[i].Err); err == nil {
			if err = l.admit(p, id, l.sizes[i]); err == nil {
				l.schema.AddPlain(p.X.Len())
			}
		}
		if answers[i].Err = err; err == nil {
			l.accepted = append(l.accepted, i)
		}
	}
	vec.Parallel(len(l.accepted), 1+1<<18/max(rule.width, 256), func(from, to int) {
		for k, i := range l.accepted[from:to] {
			if l.sizes[i] > 0 {
				packed.Pack(l.window.row(first+from+k), points[i].X)
			}
		}
	})
}

// arrival is what a new point's id shows, before any point of its run is stored.
type arrival struct {
	key  uint64 // in the past
	hash uint32 // in the window
	gone bool   // it is that of a point which has left the window
}

// lookUp takes each step for all the points, so that their cache misses overlap.
func (l *Learner) lookUp(dst []arrival, points []Point) {
	for i := range points {
		dst[i] = arrival{key: xxhash.Sum64String(points[i].ID), hash: l.window.hash(points[i].ID)}
	}
	for i := range dst {
		dst[i].gone = l.window.past.print(dst[i].key) != 0
	}
	for i := range dst {
		dst[i].gone = dst[i].gone || l.ledger.keys.mayHave(dst[i].key) && l.printOfKept(points[i].ID) != 0
	}
}

// admit checks the rest of a point whose vector is good, and stores it in the window.
func (l *Learner) admit(p *Point, id arrival, size int) error {
	if len(p.Note) > MaxNoteLength {
		return tooLong("note", p.Note, MaxNoteLength)
	}
	if err := checkID(p.ID); err != nil {
		return err
	}
	if id.gone || !l.window.add(p, id.hash, size) {
		return ErrDuplicate
	}
	return nil
}

// vectorRule says which vectors a model takes.
type vectorRule struct {
	width int // 0 until the first point sets it
	// A vector of zeros is a mistake under a metric of angles that was asked for, or
	// among embeddings. A blank image is none.
	needsDirection bool
}

func (l *Learner) vectorRule() vectorRule {
	const embeddingDims = 64
	m := l.trainer.Model
	return vectorRule{l.schema.Width, l.config.Metric.Angular() || m != nil && m.Space.Metric == space.Unit && m.Space.Dims >= embeddingDims}
}

func (r vectorRule) check(x Vector) error { return cmp.Or(r.checkWidth(x), r.checkValues(x)) }

func (r vectorRule) checkWidth(x Vector) error {
	switch n := x.Len(); {
	case n == 0:
		return errors.New("x is empty")
	case r.width != 0 && n != r.width:
		return fmt.Errorf("x has %d values; this model takes %d", n, r.width)
	case n > MaxWidth:
		return fmt.Errorf("x has %d values; the limit is %d", n, MaxWidth)
	}
	return nil
}

func (r vectorRule) checkValues(x Vector) error {
	switch {
	case x.Floats != nil && !vec.Finite(x.Floats):
		return errors.New("x holds a value that is not a finite number")
	case r.needsDirection && vec.MaxAbs(x.Floats) == 0 && !slices.ContainsFunc(x.Bytes, func(b byte) bool { return b != 0 }):
		return errors.New("x is all zeros, so it has no direction to compare")
	}
	return nil
}

func tooLong(what, text string, limit int) error {
	return fmt.Errorf("the %s is %d bytes long; the limit is %d", what, len(text), limit)
}

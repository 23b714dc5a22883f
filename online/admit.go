package online

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

// admitAll makes room in the window for the good points, and lists their places in
// l.accepted. It resets each answer, with an error for a bad point.
func (l *Learner) admitAll(answers []Answer, points []Point) {
	// Reading every value is most of the work, so that is done on all cores.
	l.sizes = num.Resized(l.sizes, len(points))
	rule := l.vectorRule()
	vec.Parallel(len(points), 1+1<<17/max(len(points[0].X.Floats), 1), func(from, to int) {
		for i := from; i < to; i++ {
			if answers[i] = (Answer{}); points[i].Fields == nil && points[i].Columns == nil {
				answers[i].Err, l.sizes[i] = rule.checkValues(points[i].X), packed.Size(points[i].X)
			}
		}
	})
	l.accepted = l.accepted[:0]
	var hashes [admitAhead]uint32
	for i := range points {
		if i%admitAhead == 0 {
			l.window.expect(hashes[:], points[i:min(i+admitAhead, len(points))])
		}
		p, hash := &points[i], hashes[i%admitAhead]
		var err error
		if rule.width = l.schema.Width; l.leftOut(p) {
			err, answers[i].Outcome = errErased, Overruled
		} else if !p.isBare(&l.schema, l.config.LearnNote) {
			l.sizes[i], err = 0, l.admitRecord(*p, hash, &answers[i])
		} else if err = cmp.Or(rule.checkWidth(p.X), answers[i].Err); err == nil {
			if err = l.admit(p, hash, l.sizes[i]); err == nil {
				l.schema.AddPlain(p.X.Len())
			}
		}
		if answers[i].Err = err; err == nil {
			l.accepted = append(l.accepted, i)
		}
	}
}

// admit checks the rest of a point whose vector is good, and stores it in the window.
func (l *Learner) admit(p *Point, hash uint32, size int) error {
	if len(p.Note) > MaxNoteLength {
		return tooLong("note", p.Note, MaxNoteLength)
	}
	if err := checkID(p.ID); err != nil {
		return err
	}
	if l.printOfGone(p.ID) != 0 || !l.window.add(p, hash, size) {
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

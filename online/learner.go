package online

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/wickml/wick/internal/gradient"
	"github.com/wickml/wick/internal/model"
	"github.com/wickml/wick/internal/num"
	"github.com/wickml/wick/internal/packed"
	"github.com/wickml/wick/internal/space"
	"github.com/wickml/wick/internal/vec"
	"github.com/wickml/wick/summary"
)

// Learner learns from a stream. Learn, Label, Settle, Adopt, TakeEvents, Withdraw,
// Confirm, Rename and Erase change it, and each must run alone. The other methods
// change nothing, and may run together.
type Learner struct {
	config Config
	width  int

	window    window
	reservoir reservoir
	classes   classTable
	labels    labelStore
	waiting   waitingRoom
	events    []Event

	// These are nil until the first block ends.
	graph *summary.Graph
	model *model.Model

	function *gradient.Function // nil unless the update is Gradient

	block    model.Batch // the points answered but not yet learned from
	blockEnd int         // the count of points at which it ends

	fits      fits
	rebuilds  rebuilds
	drifts    int
	episode   episode
	precision precision
	answered  int // points that got a class

	accepted, sizes []int // scratch
}

// New returns a learner that has seen nothing.
func New(config Config) (*Learner, error) {
	config = config.withDefaults()
	if err := config.check(); err != nil {
		return nil, err
	}
	l := &Learner{config: config, width: config.Width, blockEnd: 1}
	l.precision.threshold = float32(config.Precision)
	l.index()
	return l, nil
}

// Config returns the learner's settings, with the defaults filled in.
func (l *Learner) Config() Config { return l.config }

// Points returns the number of points learned from.
func (l *Learner) Points() int { return l.window.next }

// Learn answers each point and then learns from it, and appends the answers to
// dst. A bad point gets an answer with an error, and the rest go on. It uses every
// core, and is quickest with a thousand points or more at a time.
func (l *Learner) Learn(dst []Answer, points []Point) []Answer {
	dst = slices.Grow(dst, len(points))
	for len(points) > 0 {
		n := min(len(points), l.BlockLeft())
		dst = dst[:len(dst)+n]
		l.learnInBlock(dst[len(dst)-n:], points[:n])
		if points = points[n:]; l.BlockLeft() == 0 {
			l.endBlock()
		}
	}
	return dst
}

func (l *Learner) learnInBlock(answers []Answer, points []Point) {
	number := l.window.next
	l.accepted = l.accepted[:0]
	// Reading every value is most of the work of admitting a point.
	l.sizes = num.Resized(l.sizes, len(points))
	vec.Parallel(len(points), 1+1<<17/max(len(points[0].X.Floats), 1), func(from, to int) {
		for i := from; i < to; i++ {
			answers[i], l.sizes[i] = Answer{Err: l.checkValues(points[i].X)}, packed.Size(points[i].X)
		}
	})
	var hashes [admitAhead]uint32
	for i := range points {
		if i%admitAhead == 0 {
			l.window.expect(hashes[:], points[i:min(i+admitAhead, len(points))])
		}
		err := cmp.Or(l.checkWidth(points[i].X), answers[i].Err)
		if err == nil {
			err = l.admit(&points[i], hashes[i%admitAhead], l.sizes[i])
		}
		if answers[i].Err = err; err == nil {
			l.accepted = append(l.accepted, i)
		}
	}
	fill := func(i int) Vector {
		x := points[l.accepted[i]].X
		packed.Pack(l.window.row(number+i), x)
		return x
	}
	if l.model == nil && len(l.accepted) > 0 { // the first point needs no reading to be answered
		fill(0)
	}
	results := l.answer(&l.block, packed.Source{
		Len: len(l.accepted), Width: l.width, Fill: func(dst []float32, i int) { fill(i).CopyTo(dst) },
	})
	for i := range points {
		p, a := &points[i], &answers[i]
		switch {
		case a.Err == nil:
			given := l.word(a, &results[0])
			l.window.entry(number).given = given
			if a.Label != "" {
				l.answered++
			}
			a.Outcome = l.join(number, p)
			results, number = results[1:], number+1
		case p.Label != "" && errors.Is(a.Err, ErrDuplicate):
			first, _ := l.window.find(p.ID)
			a.Outcome = l.apply(first, Label{p.ID, p.Label, p.Source})
		}
	}
}

// admit checks the rest of a point whose vector is good, and stores it in the window.
func (l *Learner) admit(p *Point, hash uint32, size int) error {
	if len(p.Note) > MaxNoteLength {
		return tooLong("note", p.Note, MaxNoteLength)
	}
	if err := l.checkLabel(Label{p.ID, p.Label, p.Source}); err != nil {
		return err
	}
	if !l.window.add(p, hash, size) {
		return ErrDuplicate
	}
	l.width = p.X.Len()
	return nil
}

func (l *Learner) checkVector(x Vector) error { return cmp.Or(l.checkWidth(x), l.checkValues(x)) }

func (l *Learner) checkWidth(x Vector) error {
	switch n := x.Len(); {
	case n == 0:
		return errors.New("x is empty")
	case l.width != 0 && n != l.width:
		return fmt.Errorf("x has %d values; this model takes %d", n, l.width)
	case n > MaxWidth:
		return fmt.Errorf("x has %d values; the limit is %d", n, MaxWidth)
	}
	return nil
}

func (l *Learner) checkValues(x Vector) error {
	switch {
	case x.Floats != nil && !vec.Finite(x.Floats):
		return errors.New("x holds a value that is not a finite number")
	case l.needsDirection() && vec.MaxAbs(x.Floats) == 0 && !slices.ContainsFunc(x.Bytes, func(b byte) bool { return b != 0 }):
		return errors.New("x is all zeros, so it has no direction to compare")
	}
	return nil
}

// needsDirection reports whether a vector of zeros is a mistake: under a metric
// of angles that was asked for, or among embeddings. A blank image is none.
func (l *Learner) needsDirection() bool {
	const embeddingDims = 64
	return l.config.Metric.Angular() || l.model != nil && l.model.Space.Metric == space.Unit && l.model.Space.Dims >= embeddingDims
}

func tooLong(what, text string, limit int) error {
	return fmt.Errorf("the %s is %d bytes long; the limit is %d", what, len(text), limit)
}

// Predict appends the answer for each vector to dst, and learns nothing.
func (l *Learner) Predict(dst []Answer, xs []Vector) []Answer {
	var batch model.Batch
	var good []Vector
	for part := range slices.Chunk(xs, 4096) {
		from := len(dst)
		good = good[:0]
		for _, x := range part {
			err := l.checkVector(x)
			if dst = append(dst, Answer{Err: err}); err == nil {
				good = append(good, x)
			}
		}
		batch.Clear()
		results := l.answer(&batch, packed.Vectors(good, l.width))
		for i := from; i < len(dst); i++ {
			if dst[i].Err == nil {
				l.word(&dst[i], &results[0])
				results = results[1:]
			}
		}
	}
	return dst
}

// answer adds the vectors of src to batch, and returns their results.
func (l *Learner) answer(batch *model.Batch, src packed.Source) []model.Result {
	if l.model == nil {
		return slices.Repeat([]model.Result{{Class: [3]int32{-1, -1, -1}, Doubt: model.NoLabels}}, src.Len)
	}
	part := batch.Extend(src.Len, l.model.Space.Dims)
	l.model.Answer(part, src, l.scorer())
	return part.Results
}

// word puts a result into words, and returns what must be remembered of it.
func (l *Learner) word(a *Answer, r *model.Result) given {
	switch {
	case r.Doubt == model.NoLabels || r.Class[0] < 0:
		a.Reason = ReasonNoLabels
	case r.Doubt == model.Far || l.strange(r):
		a.Reason = ReasonFar
	case r.Doubt == model.Unreached:
		a.Reason = ReasonUnreached
	default:
		for k, column := range r.Class {
			if column >= 0 {
				a.Top[k] = Score{l.classes.inColumn(column).name, r.Chance[k]}
			}
		}
		g := given{class: l.classes.columns[r.Class[0]], confidence: r.Chance[0]}
		if g.withheld = r.Chance[0] < l.precision.threshold; g.withheld {
			a.Reason = ReasonImprecise
		} else {
			a.Label, a.Confidence = a.Top[0].Class, a.Top[0].Value
		}
		return g
	}
	return given{class: noClass}
}

// strange reports whether a point is of another kind than the data that the
// space was fitted to, and labels have not shown that its class has such points.
func (l *Learner) strange(r *model.Result) bool {
	return r.Oddness > 1 && l.classes.inColumn(r.Class[0]).strangers < 1.5
}

// TakeEvents returns the events since it was last called.
func (l *Learner) TakeEvents() []Event {
	events := l.events
	l.events = nil
	return events
}

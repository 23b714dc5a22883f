package online

import (
	"errors"
	"slices"

	"github.com/wickml/wick/internal/learn/gradient"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/math/packed"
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

// learnInBlock stores and answers points that all lie in the present block.
func (l *Learner) learnInBlock(answers []Answer, points []Point) {
	number := l.window.next
	l.admitAll(answers, points)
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

// TakeEvents returns the events since it was last called.
func (l *Learner) TakeEvents() []Event {
	events := l.events
	l.events = nil
	return events
}

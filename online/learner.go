package online

import (
	"errors"
	"slices"

	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/trainer"
	"github.com/wickml/wick/internal/math/packed"
)

// Learner learns from a stream. Learn, Label, Settle, Adopt, TakeEvents, Withdraw,
// Confirm, Rename, Erase and SetPrecision change it, and each must run alone. The other methods
// change nothing, and may run together.
type Learner struct {
	config Config
	width  int

	// The facts: what cannot be made again.
	window    window
	reservoir reservoir
	classes   classTable
	labels    labelStore
	waiting   waitingRoom
	events    []Event
	answered  int // points that got a class

	trainer  *trainer.Trainer // all that is derived from them
	drift    driftWatch
	schedule schedule

	accepted, sizes []int // scratch
}

// New returns a learner that has seen nothing.
func New(config Config) (*Learner, error) {
	config = config.withDefaults()
	if err := config.check(); err != nil {
		return nil, err
	}
	l := &Learner{config: config, width: config.Width, trainer: trainer.New(config.trainer()), schedule: schedule{blockEnd: 1}}
	l.index()
	return l, nil
}

func (c Config) trainer() trainer.Settings {
	return trainer.Settings{
		Buffer: c.Summary == Buffer, Gradient: c.Update == Gradient, NoGraphTerm: c.NoGraphTerm,
		Metric: c.Metric, MaxNodes: c.MaxNodes, Seed: c.Seed, Precision: c.Precision,
	}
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
		n := l.runLength(points)
		dst = dst[:len(dst)+n]
		l.learnRun(dst[len(dst)-n:], points[:n])
		if points = points[n:]; l.BlockLeft() == 0 {
			l.endBlock()
		} else if l.labels.room() <= 0 {
			l.learnBlock(evidence.Step)
		}
	}
	return dst
}

// runLabels bounds the labels of a run, since each point must look past those that follow it.
const runLabels = 192

// runLength returns how many of the points can be answered together: no fit falls among them.
func (l *Learner) runLength(points []Point) int {
	points = points[:min(len(points), l.BlockLeft())]
	room := min(l.labels.room(), runLabels)
	for i := range points {
		if points[i].Label != "" {
			room--
		}
		if len(l.waiting.byID) > 0 && l.waiting.byID[points[i].ID] != nil {
			room--
		}
		if room <= 0 {
			return i + 1
		}
	}
	return len(points)
}

// learnRun stores and answers a run of points. Their labels are applied first, and
// each point is then answered by those that came before it.
func (l *Learner) learnRun(answers []Answer, points []Point) {
	first, fresh := l.window.next, len(l.labels.all)
	l.admitAll(answers, points)
	fill := func(i int) Vector {
		x := points[l.accepted[i]].X
		packed.Pack(l.window.row(first+i), x)
		return x
	}
	next := first
	for i := range points {
		switch p, a := &points[i], &answers[i]; {
		case a.Err == nil:
			if p.Label != "" || len(l.waiting.byID) > 0 && l.waiting.byID[p.ID] != nil || l.trainer.Model == nil {
				fill(next - first)
				a.Outcome = l.join(next, p)
			}
			next++
		case p.Label != "" && errors.Is(a.Err, ErrDuplicate):
			number, _ := l.window.find(p.ID)
			if number >= first {
				fill(number - first)
			}
			a.Outcome = l.apply(number, Label{p.ID, p.Label, p.Source}, next)
		}
	}
	l.answerRun(answers, first, fresh, packed.Source{
		Len: len(l.accepted), Width: l.width, Fill: func(dst []float32, i int) { fill(i).CopyTo(dst) },
	})
}

// TakeEvents returns the events since it was last called.
func (l *Learner) TakeEvents() []Event {
	events := l.events
	l.events = nil
	return events
}

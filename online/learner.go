package online

import (
	"errors"
	"slices"

	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/features"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/learn/trainer"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

// Learner learns from a stream. Learn, Label, Settle, Adopt, TakeEvents, Withdraw, Confirm,
// Rename, Erase, Offer, Skip, Reset and the methods named Set change it, and each must run
// alone. The other methods change nothing, and may run together.
type Learner struct {
	config Config

	// The facts: what cannot be made again.
	schema    features.Schema
	window    window
	reservoir reservoir
	classes   classTable
	labels    labelStore
	ledger    ledger
	events    []Event
	answered  int // points that got a class

	trainer  *trainer.Trainer // all that is derived from them
	drift    driftWatch
	schedule schedule

	// Scratch.
	accepted, sizes []int // a size is 0 for a point whose row is stored already
	arrivals        []arrival
	match           features.Match
	row             packed.Row
}

// New returns a learner that has seen nothing.
func New(config Config) (*Learner, error) {
	config = config.withDefaults()
	if err := config.check(); err != nil {
		return nil, err
	}
	l := &Learner{config: config, ledger: newLedger(), trainer: trainer.New(config.trainer()), schedule: schedule{blockEnd: 1}}
	l.schema.Width = config.Width
	l.index()
	return l, nil
}

func (c Config) trainer() trainer.Settings {
	return trainer.Settings{
		Buffer: c.Summary == Buffer, Gradient: c.Update == Gradient, NoGraphTerm: c.NoGraphTerm,
		Metric: c.Metric, MaxNodes: c.MaxNodes, Seed: c.Seed, Precision: c.Precision,
	}
}

// Reset forgets every point and its label, and so a width that was not declared.
// The labels that wait for their points go on waiting.
func (l *Learner) Reset() {
	fresh, _ := New(l.config) // these settings have been checked
	fresh.ledger, fresh.events = l.ledger.waitingOnly(), l.events
	*l = *fresh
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
	defer l.match.Forget()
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
const runLabels = 96

// runLength returns how many of the points can be answered together: no fit falls among them.
func (l *Learner) runLength(points []Point) int {
	points = points[:min(len(points), l.BlockLeft())]
	room := min(l.labels.room(), runLabels)
	for i := range points {
		if points[i].Label != "" || l.ledger.waiting.has(points[i].ID) {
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
	first, fresh, run := l.window.next, len(l.labels.all), l.trainer.Begin()
	bare := l.inspect(answers, points)
	var trials []model.Trial
	// Storing points and trying labels suit one core, so the others start on the vectors.
	vec.Together(func() {
		l.admitAll(answers, points)
		l.takeLabelsOf(answers, points, first)
		trials = l.try(run, fresh)
	}, func() { run.Prepare(bare) })
	l.answerRun(run, trials, answers, first, l.vectorsOfRun(points, first))
}

// takeLabelsOf deals with the labels on some points just admitted, and with those that waited for them.
func (l *Learner) takeLabelsOf(answers []Answer, points []Point, next int) {
	for i := range points {
		p, a := &points[i], &answers[i]
		labelled := p.Label != "" || l.ledger.waiting.has(p.ID)
		switch {
		case a.Err == nil:
			if next++; labelled {
				l.takeLabel(a, p, nil, next)
			}
		case errors.Is(a.Err, ErrDuplicate) && a.Outcome == "":
			if again, err := l.recognise(p); err != nil {
				a.Err = err
			} else if labelled {
				l.takeLabel(a, p, again, next)
			}
		}
	}
}

// vectorsOfRun returns the vectors that the model makes of the points just admitted.
func (l *Learner) vectorsOfRun(points []Point, first int) packed.Source {
	src := packed.Source{Len: len(l.accepted)}
	if m := l.trainer.Model; m != nil {
		src.Width, src.Fill = m.Features.Width(), func(dst []float32, i int) {
			if at := l.accepted[i]; l.sizes[at] > 0 && m.Features.IsPlain() {
				points[at].X.CopyTo(dst)
			} else {
				m.Features.Encode(dst, l.window.row(first+i))
			}
		}
	}
	return src
}

// TakeEvents returns the events since it was last called.
func (l *Learner) TakeEvents() []Event {
	events := l.events
	l.events = nil
	return events
}

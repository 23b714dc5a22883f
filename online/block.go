package online

import (
	"github.com/cespare/xxhash/v2"

	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/trainer"
	"github.com/wickml/wick/internal/math/vec"
)

// BlockLeft returns the number of points still to come in the present block.
func (l *Learner) BlockLeft() int { return l.schedule.blockEnd - l.window.next }

// Unsettled reports whether labels have changed since they last spread.
func (l *Learner) Unsettled() bool {
	return l.trainer.Unsettled(l.labels.changes) || l.labels.removed && l.trainer.Model != nil
}

// Settle learns from the points and labels that have come since the last block
// ended. Later answers differ by where it was called, so a caller that must be
// able to repeat a run records that.
func (l *Learner) Settle() {
	if l.trainer.Model != nil {
		l.sweepClasses()
		l.learnBlock(evidence.Finish)
	}
}

func (l *Learner) endBlock() {
	l.sweepClasses()
	size := l.config.windowSize(l.schema.Width)
	vec.Together(func() { l.learnBlock(evidence.Step) }, func() { l.window.remember(size, l.schema.Layout) })
	l.schedule.blockEnd = l.window.next + blockSize(l.window.next*l.fitCost(), l.schema.Width, l.config)
	l.window.trim(size)
	l.expire()
}

// learnBlock takes the answered points into the graph and the sample, and fits the model to the labels.
func (l *Learner) learnBlock(effort evidence.Effort) {
	t, offered := l.trainer, l.worthSampling()
	l.schedule.residuals += t.Residuals()
	l.takeLabels()
	f := l.facts()
	offer := func() { l.reservoir.offer(&l.window, offered, l.config, l.schema.Width) }
	if len(l.reservoir.rows)+len(offered) > 0 && (t.Model == nil || t.Outgrown(f.Points, effort)) {
		offer()
		l.regrow(f)
		t.Fit(f, effort)
	} else if t.Model != nil {
		vec.Together(func() {
			t.Absorb(f, l.window.erased)
			t.Fit(f, effort)
		}, offer)
	}
	l.labels.removed = false
}

// takeLabels drops the labels that have gone or are beyond the cap, and watches the new ones for drift.
func (l *Learner) takeLabels() {
	s := &l.labels
	s.compact()
	for _, k := range s.all[s.learned:] {
		if m := l.trainer.Model; m != nil && m.Features.Lacks(k.Row) {
			l.schedule.novel++
		}
		if k.correction {
			continue
		}
		if class := l.drift.observe(k, &l.classes); class != noClass {
			l.events = append(l.events, l.drift.declare(class, &l.classes, s, l.window.next))
			l.schedule.urgent = true
			l.trainer.Model.DropJob()
		}
	}
	for _, k := range s.all[s.learned:] {
		l.classes.all[k.Class].watch.labelled++
	}
	if s.learned = len(s.all); s.removed {
		l.trainer.Pool.Revise(s.classOf(), func(id classID) classID { return id })
		l.recalibrate()
	}
	l.retire()
	s.compact()
}

// facts returns what the trainer reads.
func (l *Learner) facts() *trainer.Facts {
	s := &l.labels
	return &trainer.Facts{
		Layout: l.schema.Layout, Points: l.window.next, Labels: forModel(s.all), Classes: l.classes.width(), Changes: s.changes, Removed: s.removed,
		Recent: l.recentShares,
	}
}

func (l *Learner) regrow(f *trainer.Facts) {
	hasLabel := make(map[uint64]bool)
	for _, k := range l.labels.all {
		hasLabel[xxhash.Sum64String(k.id)] = true
	}
	labelled := make([]bool, len(l.reservoir.ids))
	for i, id := range l.reservoir.ids {
		labelled[i] = hasLabel[id]
	}
	l.trainer.Regrow(f, l.reservoir.rows, labelled)
}

// worthSampling returns the numbers of the block's points, but for near-copies and erased ones.
func (l *Learner) worthSampling() []int {
	t := l.trainer
	first := l.window.next - t.Pending()
	if t.Model == nil {
		first = max(l.window.next-1, l.window.first)
	}
	numbers := make([]int, 0, l.window.next-first)
	for number := first; number < l.window.next; number++ {
		if !l.window.erased(number) && (t.Model == nil || !t.Redundant(number-first)) {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

package online

import (
	"fmt"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/math/num"
)

// watch looks for the moment when points that the model gives to one class start
// to be labelled as another. It is a cumulative sum of log-likelihood ratios: that
// nine in ten of their labels now go to the rival, against labels that are wrong
// as often as they have been, or at random nearly half of the time.
type watch struct {
	labelled int // new labels of this class, ever

	// Labels on points that were given this class, and those that disagreed.
	// Both fade, and neither counts the present run.
	scored, wrong float32

	rival       classID
	evidence    float32
	start       int // the number of the first point of the present run
	run, missed float32

	since int // labels on earlier points say nothing of the model as it is now
}

// driftWatch finds classes whose labels have changed their meaning. Classes seldom change
// alone, so for an episode after each finding, less evidence will do for the next.
type driftWatch struct {
	count int // of findings, ever

	left    int // labels until the episode is over
	start   int // the number of the first point that showed its change
	classes int // found to have changed in it
}

// faded is the weight left to a label that drift has outdated.
const faded = 0.02

// established reports whether the class has labels enough that a new one is no news.
func (w *watch) established() bool { return w.labelled >= 8 }

// observe weighs a new label as evidence of drift, and returns the class that has changed, if any.
func (d *driftWatch) observe(k *label, classes *classTable) classID {
	own := &classes.all[k.Class].watch
	established := own.established() && (own.labelled >= 16 || own.scored >= 4)
	own.labelled++
	d.left = max(d.left-1, 0)
	alert := d.left > 0
	answered := k.expected.class
	if answered == noClass || k.Number < classes.all[answered].watch.since {
		return noClass
	}
	w := &classes.all[answered].watch
	w.run++
	switch {
	case k.Class == answered:
		w.evidence -= 2.5
	case w.evidence > 0 && k.Class != w.rival:
		w.missed++
		w.evidence--
	default:
		w.missed++
		// Unsure answers are often wrong, and a new class is not drift.
		if established && (k.expected.confidence >= 0.6 || alert) {
			if w.evidence == 0 {
				w.rival, w.start = k.Class, k.Number
			}
			usual := (w.wrong + 0.25) / (w.scored + 4)
			if alert { // its record may hold the change already
				usual = min(usual, 0.3)
			}
			w.evidence += num.Log(0.9 / max(usual, 0.45/float32(max(classes.width()-1, 1)), 0.04))
		}
	}
	if w.evidence <= 0 {
		w.scored, w.wrong = 0.995*w.scored+w.run, 0.995*w.wrong+w.missed
		w.evidence, w.run, w.missed = 0, 0, 0
	}
	// A longer stream gives chance more tries.
	if w.evidence > 7+num.Log(float32(w.labelled+1)) || alert && w.evidence > 4 {
		return answered
	}
	return noClass
}

// declare fades the labels that a class had before the change. Once half of
// the classes have changed, it fades those of every class: the rest may have
// changed too, and be hard to catch now that their answers are mixed.
func (d *driftWatch) declare(id classID, classes *classTable, labels *labelStore, points int) Event {
	c := &classes.all[id]
	if d.left == 0 {
		d.start, d.classes = c.watch.start, 0
	}
	d.start = min(d.start, c.watch.start)
	if c.watch.since <= d.start {
		d.classes++
	}
	live := len(classes.live())
	d.left = 15 * live
	general, count := d.classes >= max(2, live/2), 0
	for _, k := range labels.all {
		switch {
		case k.Number >= d.start:
			k.Verdict = evidence.Verdict{Suggested: k.Class} // it was judged by outdated labels
		case k.Class == id && k.Weight > faded*faded, general && k.Weight == 1:
			k.Weight *= faded
			count++
		}
	}
	event := Event{Kind: Drift, Detail: fmt.Sprintf(
		"points that were %q are now labelled %q; %d earlier labels now count for little", c.name, classes.name(c.watch.rival), count)}
	c.watch = watch{labelled: c.watch.labelled, since: points}
	d.count++
	labels.changes += count + 1
	labels.removed = true
	return event
}

func (w *watch) code(c *codec.Coder, classes int) {
	c.Count(&w.labelled, &w.start, &w.since)
	c.Float(&w.scored, &w.wrong, &w.evidence, &w.run, &w.missed)
	codeClass(c, &w.rival, classes, false)
}

func (d *driftWatch) code(c *codec.Coder) { c.Count(&d.count, &d.left, &d.start, &d.classes) }

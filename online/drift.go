package online

import (
	"fmt"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/model"
	"github.com/wickml/wick/internal/num"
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
	alert int // labels for which less evidence will do, after drift elsewhere
}

// faded is the weight left to a label that drift has outdated.
const faded = 0.02

// established reports whether the class has labels enough that a new one is no news.
func (w *watch) established() bool { return w.labelled >= 8 }

// watchFor weighs a new label as evidence of drift.
func (l *Learner) watchFor(k *label) {
	own := &l.classes.all[k.class].watch
	established := own.established() && (own.labelled >= 16 || own.scored >= 4)
	own.labelled++
	answered := l.classes.resolve(k.given.class)
	if answered == noClass || k.Number < l.classes.all[answered].watch.since {
		return
	}
	w := &l.classes.all[answered].watch
	w.alert = max(w.alert-1, 0)
	w.run++
	switch {
	case k.class == answered:
		w.evidence -= 2.5
	case w.evidence > 0 && k.class != w.rival:
		w.missed++
		w.evidence--
	default:
		w.missed++
		// Unsure answers are often wrong, and a new class is not drift.
		if established && k.given.confidence >= 0.6 {
			if w.evidence == 0 {
				w.rival, w.start = k.class, k.Number
			}
			usual := max((w.wrong+0.25)/(w.scored+4), 0.45/float32(max(l.model.Classes-1, 1)), 0.04)
			w.evidence += num.Log(0.9 / usual)
		}
	}
	if w.evidence <= 0 {
		w.scored, w.wrong = 0.995*w.scored+w.run, 0.995*w.wrong+w.missed
		w.evidence, w.run, w.missed = 0, 0, 0
	}
	if w.evidence > w.threshold() {
		l.declareDrift(answered)
	}
}

func (w *watch) threshold() float32 {
	if w.alert > 0 {
		return 4
	}
	// A longer stream gives chance more tries.
	return 7 + num.Log(float32(w.labelled+1))
}

// declareDrift fades the labels that a class had before its run began.
func (l *Learner) declareDrift(id classID) {
	c := &l.classes.all[id]
	count := 0
	for _, k := range l.labels.all {
		switch {
		case k.Number >= c.watch.start:
			k.Verdict = model.Verdict{Suggested: k.Class} // it was judged by outdated labels
		case k.class == id && k.Weight > faded*faded:
			k.Weight *= faded
			count++
		}
	}
	l.events = append(l.events, Event{Kind: Drift, Detail: fmt.Sprintf(
		"points that were %q are now labelled %q; %d earlier labels now count for little", c.name, l.classes.name(c.watch.rival), count)})
	for i := range l.classes.all {
		l.classes.all[i].watch.alert = 12
	}
	c.watch = watch{labelled: c.watch.labelled, since: l.window.next}
	l.drifts++
	l.labels.changes += count + 1
	l.labels.removed, l.rebuilds.urgent = true, true
	l.model.Thaw()
}

func (w *watch) code(c *codec.Coder, classes int) {
	c.Count(&w.labelled, &w.start, &w.since, &w.alert)
	c.Float(&w.scored, &w.wrong, &w.evidence, &w.run, &w.missed)
	w.rival.code(c, classes, false)
}

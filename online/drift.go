package online

import (
	"fmt"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/model"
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

// episode is a time in which drift has been found. Classes seldom change alone, so
// less evidence will do for the next.
type episode struct {
	left    int // labels until it is over
	start   int // the number of the first point that showed the change
	classes int // found to have changed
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
	l.episode.left = max(l.episode.left-1, 0)
	alert := l.episode.left > 0
	answered := l.classes.resolve(k.given.class)
	if answered == noClass || k.Number < l.classes.all[answered].watch.since {
		return
	}
	w := &l.classes.all[answered].watch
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
		if established && (k.given.confidence >= 0.6 || alert) {
			if w.evidence == 0 {
				w.rival, w.start = k.class, k.Number
			}
			usual := (w.wrong + 0.25) / (w.scored + 4)
			if alert { // its record may hold the change already
				usual = min(usual, 0.3)
			}
			w.evidence += num.Log(0.9 / max(usual, 0.45/float32(max(l.model.Classes-1, 1)), 0.04))
		}
	}
	if w.evidence <= 0 {
		w.scored, w.wrong = 0.995*w.scored+w.run, 0.995*w.wrong+w.missed
		w.evidence, w.run, w.missed = 0, 0, 0
	}
	// A longer stream gives chance more tries.
	if w.evidence > 7+num.Log(float32(w.labelled+1)) || alert && w.evidence > 4 {
		l.declareDrift(answered)
	}
}

// declareDrift fades the labels that a class had before the change. Once half of
// the classes have changed, it fades those of every class: the rest may have
// changed too, and be hard to catch now that their answers are mixed.
func (l *Learner) declareDrift(id classID) {
	c, e := &l.classes.all[id], &l.episode
	if e.left == 0 {
		*e = episode{start: c.watch.start}
	}
	e.start = min(e.start, c.watch.start)
	if c.watch.since <= e.start {
		e.classes++
	}
	classes := len(l.classes.live())
	e.left = 15 * classes
	general, count := e.classes >= max(2, classes/2), 0
	for _, k := range l.labels.all {
		switch {
		case k.Number >= e.start:
			k.Verdict = model.Verdict{Suggested: k.Class} // it was judged by outdated labels
		case k.class == id && k.Weight > faded*faded, general && k.Weight == 1:
			k.Weight *= faded
			count++
		}
	}
	l.events = append(l.events, Event{Kind: Drift, Detail: fmt.Sprintf(
		"points that were %q are now labelled %q; %d earlier labels now count for little", c.name, l.classes.name(c.watch.rival), count)})
	c.watch = watch{labelled: c.watch.labelled, since: l.window.next}
	l.drifts++
	l.labels.changes += count + 1
	l.labels.removed, l.rebuilds.urgent = true, true
	l.model.Thaw()
}

func (w *watch) code(c *codec.Coder, classes int) {
	c.Count(&w.labelled, &w.start, &w.since)
	c.Float(&w.scored, &w.wrong, &w.evidence, &w.run, &w.missed)
	w.rival.code(c, classes, false)
}

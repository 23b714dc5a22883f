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
	labelled int // labels of this class that the model has been fitted to, ever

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

const (
	// faded is the weight left to a label that drift has outdated.
	faded = 0.02

	// The two hypotheses: after a change, this share of labels goes to the rival; without
	// one, up to this share may be wrong at random, and any one class gets at least the last.
	changedShare, randomShare, leastShare = 0.9, 0.45, 0.04
	// The log-likelihood ratios of a label that agrees with the answer, of one of a third class,
	// and of one of the rival on a point that the model gives to the rival.
	agreeing, third, rivalsOwn = -2.5, -1, -0.25
	// The evidence that makes a finding, at odds of about a thousand to one; and in an episode.
	decisive, decisiveAgain = 7, 4
	episodePerClass         = 15 // labels

	// sureShare is the least share of an answer whose being wrong says anything.
	sureShare = 0.6
	// watchFade gives a class's record of errors a memory of 200 labels.
	watchFade = 0.995
)

// established reports whether the model has learned labels enough of the class that a new one is no news.
func (w *watch) established() bool { return w.labelled >= 8 }

// observe weighs a new label as evidence of drift, and returns the class that has changed, if any.
func (d *driftWatch) observe(k *label, classes *classTable) classID {
	d.left = max(d.left-1, 0)
	alert, answered := d.left > 0, k.expected.class
	if answered == noClass || k.Number < classes.all[answered].watch.since {
		return noClass
	}
	w := &classes.all[answered].watch
	w.run++
	switch {
	case k.Class == answered:
		w.evidence += agreeing
		// A long run of one class brings points that are taken for its neighbours, with no change.
		for id := range classes.all {
			if other := &classes.all[id].watch; other.evidence > 0 && other.rival == k.Class {
				other.evidence = max(other.evidence+rivalsOwn, 0)
			}
		}
	case w.evidence > 0 && k.Class != w.rival:
		w.missed++
		w.evidence += third
	default:
		w.missed++
		if classes.all[k.Class].watch.established() && (k.expected.confidence >= sureShare || alert) {
			if w.evidence == 0 {
				w.rival, w.start = k.Class, k.Number
			}
			usual := (w.wrong + 0.25) / (w.scored + 4) // from a start of one in sixteen
			if alert {                                 // its record may hold the change already
				usual = min(usual, changedShare/3)
			}
			w.evidence += num.Log(changedShare / max(usual, randomShare/float32(max(classes.width()-1, 1)), leastShare))
		}
	}
	if w.evidence <= 0 {
		w.scored, w.wrong = watchFade*w.scored+w.run, watchFade*w.wrong+w.missed
		w.evidence, w.run, w.missed = 0, 0, 0
	}
	// A longer stream gives chance more tries.
	if w.evidence > decisive+num.Log(float32(w.labelled+1)) || alert && w.evidence > decisiveAgain {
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
	d.left = episodePerClass * live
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

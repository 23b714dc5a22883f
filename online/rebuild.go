package online

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/summary"
)

const (
	firstRebuild = 256     // points
	longestWait  = 1 << 20 // points between rebuilds
)

// rebuilds records where the last snapshot left off.
type rebuilds struct {
	version   uint64 // of the snapshot in use
	points    int    // at the sample of the last one offered
	changes   int
	labels    int
	classes   int
	strangers int  // strange points since then
	urgent    bool // drift or a renaming has outdated it
}

// RebuildDue reports whether enough has changed for a batch job to be worth its
// cost. It stays true until [Learner.Adopt] is called.
func (l *Learner) RebuildDue() bool {
	r, points := &l.rebuilds, l.window.next
	if points < firstRebuild || len(l.reservoir.rows) == 0 {
		return false
	}
	return r.urgent || l.hasNewClass() || r.strangers > 200+min(points, l.sampleSize())/16 ||
		points >= l.nextRebuild() || l.labels.changes-r.changes >= l.labelPatience()
}

// labelPatience returns the number of changes to labels that makes a job due. The
// more errors there are, in answers or in labels, the more a job has to gain from them;
// and a forest learns them only in a job.
func (l *Learner) labelPatience() int {
	ease := 0.14 / max(l.model.Error, 2*l.model.Noise, 1e-3)
	share := num.Clamp(ease*ease, 0.1, 3)
	if l.model.Forest != nil {
		share = 0.25
	}
	if l.rebuilds.points >= 2*l.sampleSize() {
		share = max(share, 1)
	}
	return int(share*float32(l.rebuilds.labels)) + min(8+l.window.next/128, 48)
}

// nextRebuild returns the count of points that alone makes a job due. The stream
// must double or fill the sample, and once that is full, treble.
func (l *Learner) nextRebuild() int {
	last := l.rebuilds.points
	if last < l.sampleSize() {
		return num.Clamp(l.sampleSize(), last*5/4, 2*last)
	}
	return last + min(2*last, longestWait)
}

// hasNewClass reports whether a class that the last snapshot lacks has a few labels.
func (l *Learner) hasNewClass() bool {
	count := 0
	for _, c := range l.classes.all {
		if c.labels >= 5 {
			count++
		}
	}
	return count > l.rebuilds.classes
}

// Stale reports whether any point or label has come since the last snapshot's sample.
func (l *Learner) Stale() bool {
	return l.rebuilds.urgent || l.window.next != l.rebuilds.points || l.labels.changes != l.rebuilds.changes
}

// Sample returns the input of a batch job. It is quick, for it shares the vectors.
func (l *Learner) Sample() *summary.Sample {
	r := l.reservoir.clone()
	l.sample(r, l.worthSampling())
	points := l.window.next
	s := &summary.Sample{
		Origin:  summary.Origin{Points: points, Changes: l.labels.changes, Era: l.drifts},
		AdoptBy: points + l.jobLag(),
		Width:   l.width, Metric: l.config.Metric, MaxNodes: l.config.MaxNodes, Seed: l.config.Seed,
		VerdictsOnly: !l.takesAnchors(), Rows: r.rows,
	}
	place := make([]int32, len(l.classes.all))
	for i, id := range l.classes.live() {
		s.Classes, place[id] = append(s.Classes, l.classes.all[id].name), int32(i)
	}
	s.Labels = make([]summary.SampleLabel, 0, len(l.labels.byID))
	for _, k := range l.labels.all {
		if !k.dead {
			s.Labels = append(s.Labels, summary.SampleLabel{Serial: k.serial, Number: k.Number, Class: place[k.class], Row: k.row, Weight: k.Weight, Confirmed: k.Confirmed})
		}
	}
	return s
}

// jobLag returns the number of points that may pass while a job runs. A young
// stream soon outgrows its sample; an old one can spare the time that a job takes.
func (l *Learner) jobLag() int {
	points := l.window.next
	if points < 2*l.sampleSize() || l.rebuilds.urgent || l.hasNewClass() {
		return l.blockSize()
	}
	return min(points/4, 1<<17)
}

func (r *rebuilds) code(c *codec.Coder) {
	codec.Int(c, &r.version)
	c.Count(&r.points, &r.changes, &r.labels, &r.classes, &r.strangers)
	c.Bool(&r.urgent)
}

package online

import (
	"math/bits"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/trainer"
	"github.com/wickml/wick/internal/math/num"
)

const (
	// A block has at most so many points, and so many values: the window is trimmed only at its end.
	largestBlock, blockValues = 1 << 15, 1 << 25
	longestWait               = 1 << 21 // points between rebuilds
	// leastForJob is the number of labels at which a class that the last snapshot lacks makes a job due.
	leastForJob = 5
	// A job on fewer points than this costs little.
	cheapSample = 4096
)

// schedule says when a block ends, and when a job is due.
type schedule struct {
	blockEnd int    // the count of points at which the present block ends
	version  uint64 // of the snapshot in use

	// The counts at the sample of the last snapshot offered.
	points, changes, labels int

	residuals int  // points since then that the projection does not suit
	novel     int  // labels since then with a category that the features lack
	urgent    bool // drift, a merge or a new field has outdated it
}

// blockSize returns the size of the block that starts at the given count of points. The stream
// doubles in 16 of them, or in 8 once it is twice the sample, until they reach largestBlock.
func blockSize(points, width int, c Config) int {
	size := 1 << bits.Len(uint(points)) / 32
	if points >= 2*trainer.SampleSize(c.MaxNodes) {
		size *= 2
	}
	if c.Summary == Buffer { // or the block would displace the points that it links to
		size = min(size, c.MaxNodes/8)
	}
	return num.Clamp(size, 1, min(largestBlock, blockValues>>bits.Len(uint(max(width, 1)-1))))
}

// fitCost returns how many times as long blocks are, since a fit costs in proportion to the classes.
// Until each class has a few labels, every one is worth a fit.
func (l *Learner) fitCost() int {
	classes := l.classes.width()
	if len(l.labels.all) < leastForJob*classes {
		return 1
	}
	return 1 + (classes-1)/evidence.ManyClasses
}

// RebuildDue reports whether enough has changed for a batch job to be worth its
// cost. It stays true until [Learner.Adopt] is called.
func (l *Learner) RebuildDue() bool {
	s, points, sample := &l.schedule, l.window.next, trainer.SampleSize(l.config.MaxNodes)
	if points < trainer.FirstRebuild || len(l.reservoir.rows) == 0 {
		return false
	}
	// Past ManyClasses a job costs in proportion to them, and no one class is worth it.
	tuning, cost := l.trainer.Model.Tuning, max(1, float32(l.classes.width())/evidence.ManyClasses)
	errors, growth := max(tuning.Error, 2*tuning.Noise), 2
	if l.sparing() { // a job can then mend wrong labels, and little else
		errors, growth = 2*tuning.Noise, 4
	}
	return s.urgent || cost == 1 && l.classes.unsampled() || s.novel >= leastForJob+s.labels/20 || s.residuals > 200+min(points, sample)/16 || points >= s.nextRebuild(sample, growth) ||
		l.labels.changes-s.changes >= s.patience(errors, cost, points, sample)
}

// sparing reports whether jobs cost more than they gain: the labels suffice, and the sample is no longer small.
func (l *Learner) sparing() bool {
	m := l.trainer.Model
	return m != nil && m.Tuning.LabelsSuffice && l.window.next >= cheapSample
}

// leastPatience is the least share of labels that must change between jobs.
const leastPatience = 0.25

// patience returns the number of changes to labels that makes a job due. The more
// errors there are, in answers or in labels, the more a job has to gain from them.
func (s *schedule) patience(errors, cost float32, points, sample int) int {
	ease := 0.14 / max(errors, 1e-3)
	share := min(cost*max(ease*ease, leastPatience), 3)
	if s.points >= 2*sample {
		share = max(share, 1)
	}
	return int(share*float32(s.labels)) + min(8+points/128, 48)
}

// nextRebuild returns the count of points that alone makes a job due. The stream
// must grow by the given factor or fill the sample, and once that is full, treble.
func (s *schedule) nextRebuild(sample, growth int) int {
	if s.points < sample {
		return num.Clamp(sample, s.points*5/4, growth*s.points)
	}
	return s.points + min(2*s.points, longestWait)
}

// Stale reports whether any point or label has come since the last snapshot's sample.
func (l *Learner) Stale() bool {
	s := &l.schedule
	return s.urgent || l.window.next != s.points || l.labels.changes != s.changes
}

// lag returns the number of points that may pass while a job runs. A young stream soon outgrows
// its sample; an old one can spare the time that a job takes, as can one whose labels suffice.
func (l *Learner) lag() int {
	points := l.window.next
	switch block := blockSize(points, l.schema.Width, l.config); {
	case l.schedule.urgent || l.classes.unsampled():
		return block
	case points >= 2*trainer.SampleSize(l.config.MaxNodes):
		return min(points/4, 1<<17)
	case l.sparing():
		return max(block, points/2)
	default:
		return block
	}
}

func (s *schedule) code(c *codec.Coder) {
	codec.Int(c, &s.version)
	c.Count(&s.blockEnd, &s.points, &s.changes, &s.labels, &s.residuals, &s.novel)
	c.Bool(&s.urgent)
}

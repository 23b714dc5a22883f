package answer

import (
	"slices"

	"github.com/wickml/wick/internal/learn/pool"
)

// A job's sources learn from the others, so they agree with them. That raises the shares
// by more than it raises the chance of being right, and no label has yet tried them.

// shift is a lowering of the curve's level, kept so that outcomes can be learned again around it.
type shift struct {
	turn, point int // of the first label and the first point after it
	by          float64
}

const (
	leastShift = 0.1
	keptShifts = 16
)

// Discount takes the shares of some points before and after a snapshot was adopted, ahead
// of the given turn and point. It takes back the gain in confidence, as far as the snapshot
// is untried: from 0 to 1. Later labels will show what was truly gained.
func (p *Policy) Discount(before, after []float32, untried float64, turn, point int) {
	mean := func(shares []float32, lower float64) float64 {
		var a average
		b := p.views[pool.AnyOrder].forecast
		b.mean[termLevel] -= lower
		for i, share := range shares {
			if before[i] > 0 && after[i] > 0 {
				a.add(&b, share, 1)
			}
		}
		return a.right
	}
	low, high, target := 0.0, 4.0, mean(before, 0)
	for range 8 {
		if middle := (low + high) / 2; mean(after, middle) > target {
			low = middle
		} else {
			high = middle
		}
	}
	if by := untried * low; by >= leastShift && p.views[pool.AnyOrder].count > 0 {
		p.shifts = append(slices.Clone(p.shifts[max(0, len(p.shifts)+1-keptShifts):]), shift{turn, point, by})
		p.shifted = len(p.shifts) - 1
		p.shiftUpTo(turn)
		p.aim()
	}
}

// Since returns the number of the first point whose share means what shares do now.
func (p *Policy) Since() int {
	if len(p.shifts) == 0 {
		return 0
	}
	return p.shifts[len(p.shifts)-1].point
}

// shiftUpTo makes the shifts that came before the label of the given turn.
func (p *Policy) shiftUpTo(turn int) {
	for ; p.shifted < len(p.shifts) && p.shifts[p.shifted].turn <= turn; p.shifted++ {
		for view := range p.views {
			p.views[view].lower(p.shifts[p.shifted].by)
		}
	}
}

// lower lowers the level, give or take a sixth as much.
func (c *calibration) lower(by float64) {
	if c.count == 0 {
		return
	}
	for n := range noises {
		for p := range paces {
			c.beliefs[n][p].mean[termLevel] -= by
			c.beliefs[n][p].covariance[termLevel][termLevel] += by * by / 36
		}
	}
	c.summarise()
}

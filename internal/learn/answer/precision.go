package answer

import (
	"math"
	"slices"

	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/report"
)

const (
	// caution is the number of standard errors by which answers must pass the precision asked.
	// It is small since their confidence allows for doubt already.
	caution = 0.45
	// bands is the number of equal parts into which recent points are sorted.
	bands = 64
	// never is a share that no answer has.
	never = 2
)

// band is some recent points of like share.
type band struct {
	mean, least float32 // of their shares
	size        float32 // as a part of all recent points
}

// bandsOf sorts the shares of recent points into bands, the highest first.
func bandsOf(recent []float32) (all []band) {
	sorted := slices.Sorted(slices.Values(recent))
	for len(sorted) > 0 && sorted[0] == 0 {
		sorted = sorted[1:]
	}
	for k := bands; k > 0; k-- {
		if part := sorted[(k-1)*len(sorted)/bands : k*len(sorted)/bands]; len(part) > 0 {
			b := band{least: part[0], size: float32(len(part)) / float32(len(recent))}
			for _, share := range part {
				b.mean += share / float32(len(part))
			}
			all = append(all, b)
		}
	}
	return all
}

// average is the mean chance of being right over some points, under a belief.
type average struct {
	size, right float64
	slope       vector // of right, in the coefficients
}

func (a *average) add(b *belief, share float32, size float64) {
	x := features(share)
	chance := b.chance(&x)
	a.size, a.right = a.size+size, a.right+size*chance
	a.slope.add(size*chance*(1-chance), &x)
}

// moments returns the mean, and its variance by the delta method.
func (a *average) moments(b *belief) (mean, variance float64) {
	along := b.along(&a.slope)
	return min(max(a.right/a.size, 1e-9), 1-1e-9), along.dot(&a.slope) / (a.size * a.size)
}

// threshold returns the least share at which answers have the precision asked. It judges
// by recent points and not by the labelled ones, which may have been chosen for being hard.
// If it is never, labels is about how many more would change that.
func (c *calibration) threshold(recent []band, precision float64) (least float32, labels int) {
	// The prior alone promises nothing: so many labels must bear on the answers that two may miss.
	count, fewest := float64(c.count), 2/(1-precision)
	// Where nothing is right often enough yet, the model must improve: say twice the labels.
	least, needed := float32(never), max(2*count, 1.5*fewest)
	var a average
	for _, b := range recent {
		a.add(&c.forecast, b.mean, float64(b.size))
		mean, variance := a.moments(&c.forecast)
		room, doubt := logit(mean)-logit(precision), caution*math.Sqrt(variance)/(mean*(1-mean))
		enough := math.Round(fewest / a.size)
		if room >= doubt && count >= enough {
			least = b.least
		} else if room > 0 {
			needed = min(needed, max(enough, max(count, fewest)*(doubt/room)*(doubt/room)))
		}
	}
	return least, max(1, int(min(needed-count, math.MaxInt32)))
}

// promise describes the threshold that follows from some bands, and its effect on recent points.
func (c *calibration) promise(recent []float32, sorted []band, precision float64) report.Promise {
	least, labels := c.threshold(sorted, precision)
	if least == never {
		return report.Promise{Precision: precision, LabelsNeeded: labels}
	}
	answered := 0
	for _, share := range recent {
		if share >= least {
			answered++
		}
	}
	return report.Promise{Precision: precision, Coverage: float64(answered) / float64(max(len(recent), 1)), LeastConfidence: new(c.confidence(least))}
}

// Promise returns what is being answered at the precision asked.
func (p *Policy) Promise(view pool.View, recent []float32, precision float64) report.Promise {
	return p.views[view].promise(recent, p.recent, precision)
}

// Tradeoff returns what could be answered at some usual precisions.
func (p *Policy) Tradeoff(view pool.View, recent []float32) (promises []report.Promise) {
	c, sorted := &p.views[view].calibration, bandsOf(recent)
	for _, precision := range []float64{0.9, 0.95, 0.99} {
		promises = append(promises, c.promise(recent, sorted, precision))
	}
	return promises
}

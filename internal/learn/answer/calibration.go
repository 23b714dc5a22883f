package answer

import (
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/pool"
)

// Outcome is an answer that was given before its label was seen, and what the label said of it.
type Outcome struct {
	Share  float32 // of its first class
	Agreed bool
	// Odds is, for a label of another class, how much likelier that class was than if a
	// wrong answer could be any class alike. A mistaken label has no such leaning.
	Odds float32
}

// OutcomeOf returns the outcome of an answer among the given number of classes.
func OutcomeOf(a *pool.Answer, label int32, classes int) Outcome {
	o := Outcome{Share: a.Share[0], Agreed: a.Class[0] == label, Odds: 1}
	if rest := 1 - a.Share[0]; classes > len(a.Class) && rest > 1e-4 {
		share := max(0, rest-a.Share[1]-a.Share[2]) / float32(classes-len(a.Class))
		if at := slices.Index(a.Class[:], label); at >= 0 {
			share = a.Share[at]
		}
		o.Odds = 0.1 + 0.9*share/rest*float32(classes-1) // a share of 0 does not rule a class out
	}
	return o
}

// A guess is a value of something that the calibration is not told, and its prior chance.
type guess struct{ value, chance float64 }

var (
	// paces are the variances by which the curve's level may move from one label to the next.
	paces = [...]guess{{0.0001, 0.877}, {0.003, 0.1}, {0.05, 0.02}, {1, 0.003}}
	// noises are the shares of labels that may be wrong.
	noises = [...]guess{{0, 0.85}, {0.05, 0.05}, {0.1, 0.05}, {0.2, 0.05}}
)

const (
	// paceChange and noiseChange are the chances, at each label, that they are drawn afresh.
	paceChange  = 0.01
	noiseChange = 1e-5
	// slopePace is the variance by which the curve's slope moves from one label to the next.
	slopePace = 0.0002
)

// calibration follows the chance that an answer is right, as a logistic curve of its share.
// It holds a belief for each pair of a pace and a noise, weighted by how well that has
// foretold the labels (an interacting multiple-model filter). So it rests on many labels
// while the stream is steady, and on the last few after a change.
type calibration struct {
	beliefs [len(noises)][len(paces)]belief
	weights [len(noises)][len(paces)]float64
	count   int // of outcomes

	forecast belief // all of them merged
}

func (c *calibration) reset() {
	for n, noise := range noises {
		for p, pace := range paces {
			c.beliefs[n][p], c.weights[n][p] = prior, noise.chance*pace.chance
		}
	}
	c.count = 0
	c.summarise()
}

// observe learns from an outcome among the given number of classes.
func (c *calibration) observe(o Outcome, classes int) {
	x, total := features(o.Share), 0.0
	for n, noise := range noises {
		stray := noise.value / float64(max(classes-1, 1)) // the chance of one given wrong label
		ifRight, ifWrong := 1-noise.value, stray
		if !o.Agreed {
			ifRight, ifWrong = noise.value, (1-noise.value)*float64(o.Odds)+noise.value-stray
		}
		beliefs, weights := &c.beliefs[n], &c.weights[n]
		all, weight := merge(beliefs[:], weights[:])
		for p, pace := range paces {
			b, w := merge([]belief{beliefs[p], all}, []float64{(1 - paceChange) * weights[p], paceChange * weight * pace.chance})
			b.covariance[termLevel][termLevel] += pace.value
			b.covariance[termOdds][termOdds] += slopePace
			weights[p] = (w + noiseChange*noise.chance*pace.chance) * b.observe(&x, ifRight, ifWrong)
			beliefs[p], total = b, total+weights[p]
		}
	}
	for n := range noises {
		for p := range paces {
			c.weights[n][p] /= total
		}
	}
	c.count++
	c.summarise()
}

func (c *calibration) summarise() {
	var beliefs [len(noises)]belief
	var weights [len(noises)]float64
	for n := range noises {
		beliefs[n], weights[n] = merge(c.beliefs[n][:], c.weights[n][:])
	}
	c.forecast, _ = merge(beliefs[:], weights[:])
}

func (c *calibration) confidence(share float32) float32 {
	x := features(share)
	return float32(c.forecast.chance(&x))
}

func (c *calibration) code(coder *codec.Coder) {
	coder.Count(&c.count)
	for n := range noises {
		for p := range paces {
			c.beliefs[n][p].code(coder)
			coder.Double(&c.weights[n][p])
		}
	}
	if coder.Reading() {
		c.summarise()
	}
}

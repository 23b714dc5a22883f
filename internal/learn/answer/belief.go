package answer

import (
	"math"

	"github.com/wickml/wick/internal/codec"
)

// The terms of the curve that gives the log odds of being right.
const (
	termOdds  = iota // the log odds of the answer's share
	termShare        // the share itself, from -1 to 1, which bends the curve
	termLevel        // 1
	terms
)

type vector [terms]float64

func features(share float32) vector {
	const smoothing = 0.01 // keeps the odds of a unanimous answer finite
	s := float64(min(share, 1))
	return vector{termOdds: math.Log((s + smoothing) / (1 - s + smoothing)), termShare: 2*s - 1, termLevel: 1}
}

func (v *vector) dot(w *vector) float64 { return v[0]*w[0] + v[1]*w[1] + v[2]*w[2] }

func (v *vector) add(scale float64, w *vector) {
	for i := range v {
		v[i] += scale * w[i]
	}
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func logit(p float64) float64 { return math.Log(p / (1 - p)) }

// belief is a normal distribution over the coefficients of a logistic curve.
type belief struct {
	mean       vector
	covariance [terms]vector
}

// prior takes the share to be about the chance of being right. A mean of several
// sources is a little less sure than it should be.
var prior = belief{
	mean:       vector{termOdds: 1.15, termLevel: -0.1},
	covariance: [terms]vector{{termOdds: 0.3 * 0.3}, {termShare: 0.7 * 0.7}, {termLevel: 0.25 * 0.25}},
}

// along returns the covariance of each coefficient with the log odds at x.
func (b *belief) along(x *vector) (v vector) {
	for i := range v {
		v[i] = b.covariance[i].dot(x)
	}
	return v
}

// chance returns the chance of being right at x, over all the curves that b allows, by
// MacKay's approximation. The less sure b is, the nearer that lies to a half.
func (b *belief) chance(x *vector) float64 {
	along := b.along(x)
	return logistic(b.mean.dot(x) / math.Sqrt(1+math.Pi/8*along.dot(x)))
}

// The Gauss-Hermite rule of seven points, for the standard normal distribution.
var (
	abscissas = [...]float64{-3.750439717725742, -2.366759410734541, -1.154405394739968, 0, 1.154405394739968, 2.366759410734541, 3.750439717725742}
	masses    = [...]float64{0.000548268855972, 0.030757123967586, 0.240123178605013, 0.457142857142857, 0.240123178605013, 0.030757123967586, 0.000548268855972}
)

// observe learns from a label at x, which has the chance ifRight if the answer was right
// and ifWrong if it was not, and returns the chance that b gave it. The new belief has the
// moments of the exact posterior (assumed-density filtering).
func (b *belief) observe(x *vector, ifRight, ifWrong float64) (chance float64) {
	gain := b.along(x)
	centre, deviation := b.mean.dot(x), math.Sqrt(gain.dot(x))
	var first, second float64
	for i, z := range abscissas {
		mass := masses[i] * max(ifWrong+(ifRight-ifWrong)*logistic(centre+deviation*z), 1e-12)
		chance, first, second = chance+mass, first+mass*z, second+mass*z*z
	}
	shift := first / chance
	growth := max(second/chance-shift*shift, 0.1) - 1 // the rule is too coarse to show a narrower posterior
	b.mean.add(shift/deviation, &gain)
	for i := range gain {
		b.covariance[i].add(growth*gain[i]/(deviation*deviation), &gain)
	}
	return chance
}

// merge returns the belief that has the moments of a mixture, and the sum of its weights.
func merge(beliefs []belief, weights []float64) (b belief, total float64) {
	for _, w := range weights {
		total += w
	}
	for k := range beliefs {
		b.mean.add(weights[k]/total, &beliefs[k].mean)
	}
	for k := range beliefs {
		off, w := beliefs[k].mean, weights[k]/total
		off.add(-1, &b.mean)
		for i := range off {
			b.covariance[i].add(w, &beliefs[k].covariance[i])
			b.covariance[i].add(w*off[i], &off)
		}
	}
	return b, total
}

func (b *belief) code(c *codec.Coder) {
	for i := range b.mean {
		c.Double(&b.mean[i])
		for j := range b.covariance[i] {
			c.Double(&b.covariance[i][j])
		}
	}
}

// Package heldout scores each label without itself: on the graph by folds, on the kernel
// by leaving it out, and in a forest by the trees that never saw it. From those scores
// it chooses the graph's and the kernel's settings, judges the labels, and fits the
// blend that teaches a job's network. It is blind to time, so it does not weigh answers.
package heldout

import (
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/forest"
	"github.com/wickml/wick/internal/learn/ridge"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// usualTau suits graphs in many dimensions.
const usualTau = 0.01

// The graph is of use if it cuts the held-out loss by this share, and by so many standard errors.
const leastGain, clearGain = 0.1, 2

// Usual is the tuning before any label.
var Usual = evidence.Tuning{Tau: usualTau, Sharpness: 8, Noise: usualNoise}

// Tuner sets a lesson's Tuning and Kernel from its Spread labels, of which there must be one.
type Tuner struct {
	*evidence.Lesson
	// Forest may be nil. It was grown on the [evidence.TreeLabels].
	Forest *forest.Forest

	sizes     evidence.Sizes
	bias      []float32 // num.Never for a class without labels
	folds     *folds
	kernel    vec.Matrix  // leave-one-out scores of the kernel's own labels
	kernelRow map[int]int // by label
	places    []int       // of the labels that settings are fitted to
	scored    *scored     // for them
	weights   weights

	operator diffuse.Operator // scratch
	sources  vec.Matrix       // scratch
}

// Tune chooses the settings. If judge is true it also sets every label's verdict;
// where many labels prove wrong it goes round again, so that they stop misleading
// the verdicts on the rest.
func (t *Tuner) Tune(judge bool) {
	t.choosePlaces()
	trial, _ := evidence.Problem(t.Spread, t.Classes, 256)
	t.Tuning.Gamma, t.Tuning.Tau = ridge.BestGamma(trial), t.tau()
	for range 3 {
		t.holdOut()
		t.blend()
		if !judge || t.judge() <= max(len(t.Spread)-100, 0)/32 {
			break
		}
	}
	t.Effort = evidence.Afresh
}

func (t *Tuner) choosePlaces() {
	t.sizes, t.bias = evidence.SizesOf(t.Spread, t.Classes), make([]float32, t.Classes)
	for class, count := range t.sizes.Count {
		if count == 0 {
			t.bias[class] = num.Never
		}
	}
	var usable []int
	for i, l := range t.Spread {
		if t.sizes.Count[l.Class] > 1 && l.Weight > 0.5 {
			usable = append(usable, i)
		}
	}
	for _, i := range num.Spread(len(usable), num.Clamp(1<<18/t.Classes, 256, 1536)) {
		t.places = append(t.places, usable[i])
	}
}

// tau returns a tau at which labels spread about as far as nodes lie from them.
// In many dimensions that is two or three edges, but along a curve it is dozens.
func (t *Tuner) tau() float32 {
	t.operator.Reset(t.Graph.Edges(), usualTau)
	var sum, count float32
	for _, hops := range evidence.Hops(&t.operator, t.Spread, t.Nodes.Rows, t.Far) {
		if hops >= 0 {
			sum, count = sum+float32(hops*hops), count+1
		}
	}
	return num.Clamp(0.1*count/max(sum, 1), 1e-4, usualTau)
}

// holdOut refits the graph and the kernel to the labels as they are now trusted.
func (t *Tuner) holdOut() {
	t.sizes, t.folds = evidence.SizesOf(t.Spread, t.Classes), t.spreadFolds()
	problem, places := evidence.Problem(t.Spread, t.Classes, evidence.KernelLabels)
	t.Kernel, t.kernelRow = ridge.Fit(problem, t.Tuning.Gamma, &t.kernel), make(map[int]int)
	for row, place := range places {
		t.kernelRow[place] = row
	}
	t.scored = t.gather(t.places)
}

// blend fits the weights of the evidence, and the kernel's sharpness when it is alone.
func (t *Tuner) blend() {
	usual := usualWeights
	if t.Forest != nil {
		usual = weights{graph: usual[graph] / 3, kernel: usual[kernel] / 2, trees: 4}
	}
	fit := t.scored.fit(usual, weightSpread, t.Tuning.Noise)
	t.weights, t.Tuning.Noise, t.Tuning.Error = fit.weights, fit.noise, fit.errors

	if t.Forest != nil && !t.Space.Metric.Angular() {
		without := *t.scored
		without.scores[graph] = vec.Matrix{}
		losses := without.fit(usual, weightSpread, fit.noise).losses
		t.Tuning.LabelsSuffice = vec.Sum(fit.losses) > (1-leastGain)*vec.Sum(losses) || ridge.Advantage(fit.losses, losses) < clearGain
	}

	alone := scored{labels: t.scored.labels, bias: t.bias}
	alone.scores[kernel], alone.scores[prior] = t.scored.scores[kernel], t.scored.scores[prior]
	w := alone.fit(weights{kernel: Usual.Sharpness, prior: usualWeights[prior]}, weights{kernel: Usual.Sharpness / 2, prior: weightSpread[prior]}, fit.noise).weights
	t.Tuning.Sharpness, t.Tuning.Prior = max(w[kernel], 1), w[prior]
}

// gather returns the held-out scores of the labels at the given places.
func (t *Tuner) gather(places []int) *scored {
	e := &scored{bias: t.bias}
	e.scores[graph] = t.graphScores(places)
	e.scores[prior] = vec.NewMatrix(len(places), num.Padded(t.Classes))
	points, priors := vec.NewMatrix(len(places), t.Nodes.Cols), t.sizes.LogPriors()
	for i, place := range places {
		l := t.Spread[place]
		e.labels = append(e.labels, l)
		copy(points.Row(i), l.Point)
		copy(e.scores[prior].Row(i), priors)
		e.scores[prior].Row(i)[l.Class] = evidence.LogPrior(t.sizes.Mass[l.Class] - l.Mass())
	}
	t.Kernel.Score(&e.scores[kernel], points, new(vec.Matrix))
	for i, place := range places {
		if row, ok := t.kernelRow[place]; ok {
			copy(e.scores[kernel].Row(i), t.kernel.Row(row))
		}
	}
	if t.Forest != nil {
		e.scores[trees] = t.treeScores(places)
	}
	return e
}

func (t *Tuner) graphScores(places []int) vec.Matrix {
	scores := vec.NewMatrix(len(places), num.Padded(t.Classes))
	scale, scratch := t.sizes.Scale(), vec.NewMatrix(diffuse.Fan, scores.Cols)
	for i, place := range places {
		if l := t.Spread[place]; l.OnGraph(t.Far) {
			t.folds.heldOut(scores.Row(i), scratch, l, t.folds.of[place], scale)
		}
	}
	return scores
}

// treeScores returns the roots of the votes, so that a few count for more than their number.
func (t *Tuner) treeScores(places []int) vec.Matrix {
	votes, x := vec.NewMatrix(len(places), num.Padded(t.Classes)), make([]float32, t.Width)
	unseen := len(t.Spread) - len(evidence.TreeLabels(t.Spread, t.Width))
	for i, place := range places {
		t.Spread[place].Unpack(x)
		if place >= unseen {
			place -= unseen
		}
		t.Forest.VoteHeldOut(votes.Row(i), x, place)
	}
	vec.Root(votes.Data)
	return votes
}

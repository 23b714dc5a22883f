package heldout

import (
	"gonum.org/v1/gonum/mat"

	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// The kinds of evidence whose held-out scores come cheaply.
const (
	graph = iota
	kernel
	prior
	trees
	kinds
)

// weights holds the factor from each kind's scores to logits.
type weights [kinds]float32

// Before the labels say otherwise, the weights lie around these.
var (
	usualWeights = weights{graph: 5, kernel: 4, prior: 0.2}
	weightSpread = weights{graph: 1.7, kernel: 2, prior: 0.4, trees: 4}
)

const (
	usualNoise = 0.02
	leastNoise = 0.004
)

// scored holds, for each kind, the scores that some labels' points got without
// those labels. A kind that is absent has no rows.
type scored struct {
	scores [kinds]vec.Matrix
	labels []*evidence.Label
	bias   []float32
}

// logits makes dst the weighted sum of the evidence.
func (e *scored) logits(dst *vec.Matrix, w weights) {
	num.Zeroed(dst, len(e.labels), num.Padded(len(e.bias)))
	for kind, scores := range e.scores {
		if scores.Rows > 0 {
			vec.Axpy(dst.Data, w[kind], scores.Data)
		}
	}
	for i := range dst.Rows {
		vec.Axpy(dst.Row(i)[:len(e.bias)], 1, e.bias)
	}
}

// chances makes dst the probabilities that the weights give.
func (e *scored) chances(dst *vec.Matrix, w weights) {
	e.logits(dst, w)
	num.Softmax(*dst, len(e.bias))
}

// doubt returns the chance that a label is wrong, and the chance of seeing it at
// all, if its class has the given chance and the share noise of labels go to
// another class at random.
func doubt(chance, noise float32, classes int) (wrong, seen float32) {
	stray := noise * max(1-chance, 0) / float32(max(classes-1, 1))
	seen = (1-noise)*chance + stray
	return stray / seen, seen
}

// blend is a fit of weights to evidence.
type blend struct {
	weights weights
	noise   float32
	losses  []float32 // of each label: minus the log of the chance of seeing it
	errors  float32   // the share of labels, by trust, whose class did not lead
}

// fit finds the likeliest weights, none below zero, and the share of wrong
// labels. It alternates between judging the labels and a Newton step of softmax
// regression under a normal prior. A kind with no spread keeps its usual weight.
func (e *scored) fit(usual, spread weights, noise float32) blend {
	b := blend{weights: usual, noise: max(noise, 0.05), losses: make([]float32, len(e.labels))}
	var active []int
	for kind := range kinds {
		if e.scores[kind].Rows > 0 && spread[kind] > 0 {
			active = append(active, kind)
		}
	}
	var chances vec.Matrix
	trust := make([]float32, len(e.labels))
	var least float32
	for round, settled := 0, false; ; round++ {
		e.chances(&chances, b.weights)
		if round < 3 {
			least = e.leastLikelyNoise(chances)
			b.noise = max(b.noise, least)
		}
		var wrong, all, missed float32
		for i, l := range e.labels {
			row := chances.Row(i)
			doubt, seen := doubt(row[l.Class], b.noise, len(e.bias))
			trust[i], b.losses[i] = l.Weight*(1-doubt), seen
			wrong, all = wrong+l.Weight*doubt, all+l.Weight
			if row[l.Class] < vec.Max(row) {
				missed += trust[i]
			}
		}
		b.noise = num.Clamp((wrong+25*usualNoise)/(all+25), least, 0.7)
		b.errors = missed / max(all-wrong, 1e-6)
		if settled || round == 12 || len(active) == 0 {
			break
		}
		step := e.newton(chances, trust, active, b.weights, usual, spread)
		for k, kind := range active {
			b.weights[kind] = max(0, b.weights[kind]+step[k])
		}
		settled = round > 2 && vec.MaxAbs(step) < 0.03
	}
	for i, seen := range b.losses {
		b.losses[i] = -e.labels[i].Weight * num.Log(seen)
	}
	return b
}

// leastLikelyNoise returns a low estimate of the share of wrong labels: the share that
// disagree where the evidence is strongest. The likelihood cannot tell wrong labels
// from weak evidence, since small weights also leave every class some chance.
func (e *scored) leastLikelyNoise(chances vec.Matrix) float32 {
	tops := make([]float32, chances.Rows)
	for i := range tops {
		tops[i] = vec.Max(chances.Row(i))
	}
	strong := num.Quantile(tops, 0.6)
	var wrong, all [2]float32 // where it is strong, and elsewhere
	for i, l := range e.labels {
		part := 0
		if tops[i] < strong {
			part = 1
		}
		if all[part]++; chances.Row(i)[l.Class] < tops[i] {
			wrong[part]++
		}
	}
	// Wrong labels are as common everywhere. What is commoner elsewhere is the
	// model's own error, and some of that reaches the strong part too.
	rate := (wrong[0] - num.Sqrt(wrong[0])/2) / (all[0] + 2)
	own := max(0, wrong[1]/(all[1]+2)-rate)
	return num.Clamp(rate-own*own/2, leastNoise, 0.7)
}

// newton returns the step for each active kind's weight.
func (e *scored) newton(chances vec.Matrix, trust []float32, active []int, w, usual, spread weights) []float32 {
	n := len(active)
	var slope, mean [kinds]float32
	var curve [kinds][kinds]float32
	weighted := make([]float32, chances.Cols)
	for i, l := range e.labels {
		for a, kind := range active {
			scores := e.scores[kind].Row(i)
			copy(weighted, scores)
			vec.MulElems(weighted, chances.Row(i))
			mean[a] = vec.Sum(weighted)
			slope[a] += trust[i] * (scores[l.Class] - mean[a])
			for b := range a + 1 {
				curve[a][b] += trust[i] * (vec.Dot(weighted, e.scores[active[b]].Row(i)) - mean[a]*mean[b])
			}
		}
	}
	hessian, gradient := mat.NewSymDense(n, nil), mat.NewVecDense(n, nil)
	for a, kind := range active {
		precision := 1 / (spread[kind] * spread[kind])
		slope[a] -= precision * (w[kind] - usual[kind])
		curve[a][a] += precision
		if w[kind] == 0 && slope[a] < 0 { // held at its bound
			curve[a][a] *= 1e6
		}
		gradient.SetVec(a, float64(slope[a]))
		for b := range a + 1 {
			hessian.SetSym(a, b, float64(curve[a][b]))
		}
	}
	step := make([]float32, n)
	var solution mat.VecDense
	if err := solution.SolveVec(hessian, gradient); err != nil {
		return step
	}
	longest := float32(1)
	for a, kind := range active {
		step[a] = float32(solution.AtVec(a))
		longest = max(longest, num.Abs(step[a])/spread[kind])
	}
	vec.Scale(step, 1/longest)
	if !vec.Finite(step) {
		clear(step)
	}
	return step
}

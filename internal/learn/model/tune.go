package model

import (
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/ridge"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

// Tuner fits a model's settings to held-out labels, and judges the labels.
type Tuner struct {
	model  *Model
	graph  Summary
	labels []*Label

	// Raw holds the labels' vectors, and TreePlace the place that each had among
	// those that the forest was grown on. Only a model with a forest needs them.
	Raw       packed.Source
	TreePlace func(label int) int
	// ForestAdvantage is set to how far the forest lowers held-out loss, in standard errors.
	ForestAdvantage float32

	sizes     classSizes
	folds     *folds
	kernel    vec.Matrix  // leave-one-out scores of the kernel's own labels
	kernelRow map[int]int // by label
	scored    []int       // the labels that settings are fitted to
	evidence  *evidence   // for them
}

// NewTuner returns a tuner of m for the given labels, of which there must be one.
func NewTuner(m *Model, g Summary, labels []*Label, classes int) *Tuner {
	t := &Tuner{model: m, graph: g, labels: labels, sizes: m.count(labels, classes)}
	for i, l := range labels {
		if t.sizes.count[l.Class] > 1 && l.Weight > 0.5 {
			t.scored = append(t.scored, i)
		}
	}
	places := num.Spread(len(t.scored), num.Clamp(1<<18/classes, 256, 1536))
	for i, place := range places {
		t.scored[i] = t.scored[place]
	}
	t.scored = t.scored[:len(places)]
	return t
}

// Tune chooses the model's settings and spreads the labels with them. If judge
// is true it also sets every label's verdict; where many labels prove wrong it
// goes round again, so that they stop misleading the verdicts on the rest.
func (t *Tuner) Tune(judge bool) {
	m := t.model
	trial, _ := m.problem(t.labels, 256)
	m.Gamma, m.Balance, m.Tau = ridge.BestGamma(trial), 0, t.firstTau()
	for round := range 3 {
		t.holdOut()
		if round == 0 {
			t.chooseDiffusion()
		}
		t.blend()
		if !judge || t.judge() <= max(len(t.labels)-100, 0)/32 {
			break
		}
	}
	m.Spread(t.graph, t.labels, m.Classes, Afresh)
}

// firstTau returns a tau at which labels spread about as far as nodes lie from them.
// In many dimensions that is two or three edges, but along a curve it is dozens.
func (t *Tuner) firstTau() float32 {
	t.model.operator.Reset(t.graph.Edges(), usualTau)
	var sum, count float32
	for _, hops := range t.model.hops(t.labels) {
		if hops >= 0 {
			sum, count = sum+float32(hops*hops), count+1
		}
	}
	return num.Clamp(0.1*count/max(sum, 1), 1e-4, usualTau)
}

// holdOut refits the graph and the kernel to the labels as they are now trusted.
func (t *Tuner) holdOut() {
	m := t.model
	t.sizes = m.count(t.labels, m.Classes)
	t.folds = m.spreadFolds(t.graph.Edges(), t.labels, m.Tau)
	t.kernelRow = make(map[int]int)
	for row, place := range m.fitKernel(t.labels, &t.kernel) {
		t.kernelRow[place] = row
	}
	t.evidence = t.gather(t.scored)
}

// chooseDiffusion moves Balance and Tau from their usual values while held-out
// labels clearly gain by it.
func (t *Tuner) chooseDiffusion() {
	m := t.model
	if len(t.scored) < 8 {
		return
	}
	losses := func() []float32 {
		t.evidence.scores[Graph] = t.graphScores(t.scored)
		return t.evidence.fit(t.evidence.usual(), weightSpread, m.Noise).losses
	}
	least := losses()
	try := func(balance, tau float32) bool {
		before, folds := m.Tuning, t.folds
		if m.Balance = balance; tau != m.Tau {
			m.Tau, t.folds = tau, m.spreadFolds(t.graph.Edges(), t.labels, tau)
		}
		if now := losses(); ridge.Advantage(now, least) > 2 {
			least = now
			return true
		}
		m.Tuning, t.folds = before, folds
		return false
	}
	_ = try(0.5, m.Tau) && try(1, m.Tau)
	if try(m.Balance, 8*m.Tau) {
		try(m.Balance, 8*m.Tau)
	}
	t.evidence.scores[Graph] = t.graphScores(t.scored)
}

// blend fits the weights of the evidence.
func (t *Tuner) blend() {
	m, e := t.model, t.evidence
	e.scores[Trees] = vec.Matrix{}
	usual := e.usual()
	fit := e.fit(usual, weightSpread, m.Noise)
	m.Plain, m.Full = fit.weights, fit.weights
	if m.Forest != nil {
		e.scores[Trees] = t.treeScores(t.scored)
		usual = Weights{Graph: usual[Graph] / 3, Kernel: usual[Kernel] / 2, Trees: 4}
		without := fit.losses
		fit = e.fit(usual, weightSpread, m.Noise)
		m.Full, t.ForestAdvantage = fit.weights, ridge.Advantage(fit.losses, without)
	}
	m.Noise, m.Error, m.Scored = fit.noise, fit.errors, len(t.scored)

	alone := *e
	alone.scores[Graph] = vec.Matrix{}
	m.LabelsOnlyError = alone.fit(m.Full, weightSpread, m.Noise).errors
}

// gather returns the held-out evidence for the labels at the given places.
func (t *Tuner) gather(places []int) *evidence {
	m := t.model
	e := &evidence{bias: m.bias}
	e.scores[Graph] = t.graphScores(places)
	e.scores[Prior] = vec.NewMatrix(len(places), m.shares.Cols)
	points := vec.NewMatrix(len(places), m.Space.Dims)
	for i, place := range places {
		l := t.labels[place]
		e.labels = append(e.labels, l)
		copy(points.Row(i), l.Point)
		copy(e.scores[Prior].Row(i), m.prior)
		e.scores[Prior].Row(i)[l.Class] = logPrior(t.sizes.mass[l.Class] - l.Mass())
	}
	m.ridge.Score(&e.scores[Kernel], points, new(vec.Matrix))
	for i, place := range places {
		if row, ok := t.kernelRow[place]; ok {
			copy(e.scores[Kernel].Row(i), t.kernel.Row(row))
		}
	}
	return e
}

func (t *Tuner) graphScores(places []int) vec.Matrix {
	m := t.model
	scores := vec.NewMatrix(len(places), m.shares.Cols)
	scale, scratch := t.sizes.scale(m.Balance), vec.NewMatrix(diffuse.Fan, scores.Cols)
	for i, place := range places {
		if l := t.labels[place]; m.onGraph(l) {
			t.folds.heldOut(scores.Row(i), scratch, l, t.folds.of[place], scale)
		}
	}
	return scores
}

func (t *Tuner) treeScores(places []int) vec.Matrix {
	votes, x := vec.NewMatrix(len(places), t.model.shares.Cols), make([]float32, t.Raw.Width)
	for i, place := range places {
		t.Raw.Fill(x, place)
		t.model.Forest.VoteHeldOut(votes.Row(i), x, t.TreePlace(place))
	}
	softenVotes(votes)
	return votes
}

// all returns the evidence of every kind that the model has, for the given labels.
func (t *Tuner) all(places []int) *evidence {
	e := t.gather(places)
	if t.model.Forest != nil {
		e.scores[Trees] = t.treeScores(places)
	}
	return e
}

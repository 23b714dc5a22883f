package model

import (
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// Summary is what a model reads of a summary graph.
type Summary interface {
	Edges() *diffuse.Edges
	Count(node int32) float32
}

// Effort says how hard [Model.Spread] works.
type Effort int

// The efforts.
const (
	Step   Effort = iota // a few sweeps, which later calls build on
	Finish               // to convergence, from the last solution
	Afresh               // to convergence from zero, so that removed labels leave no trace
)

// Spread solves for the scores of every node, given all the live labels.
func (m *Model) Spread(g Summary, labels []*Label, classes int, effort Effort) {
	sizes := m.count(labels, classes)
	boost := newcomers(labels, classes)
	scale := sizes.scale(m.Balance)
	for class, factor := range boost {
		if factor > 1 {
			// Both raise its scores, so each gets about half of the factor.
			scale[class] *= num.Pow(factor, 0.6+m.Balance)
			m.bias[class] = 0.6 * num.Log(factor)
		}
	}
	m.operator.Reset(g.Edges(), m.Tau)
	m.operator.Sources(&m.sources, m.field.Cols)
	for _, l := range labels {
		if m.onGraph(l) {
			m.operator.Add(m.sources, &l.Link, int(l.Class), l.Mass())
		}
	}
	m.noteReach(g, labels)
	sweeps := diffuse.Sweeps(m.Tau)
	switch effort {
	case Step:
		sweeps /= 4
	case Afresh:
		clear(m.field.Data)
	}
	m.operator.Solve(m.field, m.sources, sweeps)

	copy(m.shares.Data, m.field.Data)
	vec.Relu(m.shares.Data)
	toShares(m.shares, scale)
	if m.then.Rows > 0 {
		m.noteMoves(boost, len(labels))
	}
}

// onGraph reports whether a label lies near enough to its nodes to speak for them.
func (m *Model) onGraph(l *Label) bool { return l.Link.Weights[0] > 0 && l.Link.Dist <= m.Far }

// toShares scales each row of scores by class and then to a sum of 1. Where no
// label has spread, it leaves zeros.
func toShares(scores vec.Matrix, scale []float32) {
	vec.FlushTo(scores.Data, 1e-24)
	for i := range scores.Rows {
		vec.MulElems(scores.Row(i), scale)
	}
	vec.Shares(scores)
}

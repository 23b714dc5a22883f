package model

import (
	"github.com/wickml/wick/internal/diffuse"
	"github.com/wickml/wick/internal/num"
	"github.com/wickml/wick/internal/vec"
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

// reach says how a node stands to the labels.
type reach uint8

const (
	unreached reach = iota // it is in a group without labels
	lonely                 // it is an outlier, with no edges and hardly a point
	reached
	crowded // it is unreached, and holds many points
)

// hops returns the number of edges from each node to a label, or -1.
func (m *Model) hops(labels []*Label) []int32 {
	hops := make([]int32, m.nodes)
	num.Fill(hops, -1)
	for _, l := range labels {
		if m.onGraph(l) {
			hops[l.Link.Nodes[0]] = 0
		}
	}
	m.operator.Hops(hops)
	return hops
}

func (m *Model) noteReach(g Summary, labels []*Label) {
	islands := 0
	for node, hops := range m.hops(labels) {
		m.reach[node] = reached
		if hops < 0 {
			islands++
			m.reach[node] = unreached
			if near, _ := g.Edges().Of(int32(node)); len(near) < 2 && g.Count(int32(node)) < 5 {
				m.reach[node] = lonely
			} else if g.Count(int32(node)) >= 32 {
				m.reach[node] = crowded
			}
		}
	}
	m.fragmented = 6*islands > m.nodes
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

// noteMoves rates each node from 0, if its shares are much as they were at the
// batch job, to 1, if some class has gained or lost a large part.
func (m *Model) noteMoves(boost []float32, labels int) {
	// The forest and the network know little or nothing of a class that came late.
	late := make([]float32, m.shares.Cols)
	for class, factor := range boost {
		if late[class] = 2 * (1 - 1/factor); class >= m.known {
			late[class] = 3
		}
	}
	// Where classes overlap, new labels tell the kernel much without moving any node far.
	stale := num.Clamp(2*(1-float32(m.taught)/float32(min(labels, KernelLabels)+1))*m.overlap(), 0, 1)
	const low, high = 0.15, 0.4
	for node := range m.moved {
		distance := num.Sqrt(vec.SqDist(m.shares.Row(node), m.then.Row(node)) / 2)
		distance = max(distance, vec.Dot(m.shares.Row(node), late))
		m.moved[node] = num.Clamp((distance-low)/(high-low), stale, 1)
	}
}

// classSizes holds, by class, the number of labels and their total mass.
type classSizes struct{ count, mass []float32 }

// count sets the number of classes and notes how many labels each has.
func (m *Model) count(labels []*Label, classes int) classSizes {
	m.Classes = classes
	m.fit(m.nodes, classes)
	sizes := classSizes{make([]float32, classes), make([]float32, classes)}
	for _, l := range labels {
		sizes.count[l.Class]++
		sizes.mass[l.Class] += l.Mass()
	}
	m.prior, m.bias = num.Resized(m.prior, classes), num.Resized(m.bias, classes)
	for class, count := range sizes.count {
		m.prior[class], m.bias[class] = logPrior(sizes.mass[class]), 0
		if count == 0 {
			m.bias[class] = num.Never
		}
	}
	return sizes
}

func logPrior(mass float32) float32 { return num.Log(mass + 2) }

// newcomers returns a factor for each class: 1, unless all its labels lie so late
// in the stream that it must have come late. The graph and the network are built
// from the whole stream, and take such a class for rarer than it now is.
func newcomers(labels []*Label, classes int) []float32 {
	first, count := make([]int, classes), make([]float32, classes)
	for _, l := range labels {
		if count[l.Class]++; count[l.Class] == 1 || l.Number < first[l.Class] {
			first[l.Class] = l.Number
		}
	}
	boost, stride := make([]float32, classes), 1+len(labels)/1024
	for class := range boost {
		var late, all float32
		for i := len(labels) - 1; i >= 0 && count[class] > 1 && count[class] < 256; i -= stride {
			if all++; labels[i].Number >= first[class] {
				late++
			}
		}
		boost[class] = 1
		if share := (late + 1) / (all + 1); num.Pow(share, count[class]) < 0.02/float32(classes) {
			boost[class] = min(1/share, 6)
		}
	}
	return boost
}

// scale returns the factor for each class's column of the solution, padded.
func (s classSizes) scale(balance float32) []float32 {
	scale := make([]float32, num.Padded(len(s.count)))
	for class, count := range s.count {
		if count > 0 {
			// A class whose labels are all in doubt must not be scaled back up.
			scale[class] = num.Pow(max(s.mass[class], count/10), balance-1)
		}
	}
	return scale
}

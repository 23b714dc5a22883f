package model

import (
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/math/num"
)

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

// doubt tells whether a point lies where no label can speak for it.
func (m *Model) doubt(point []float32, link *diffuse.Link, spread bool) Doubt {
	if link.Dist > m.Far && m.ridge.Distance(point) > m.Far {
		return Far
	}
	if !spread {
		return Sure
	}
	for k, node := range link.Nodes {
		if m.reach[node] == reached && link.Weights[k] > 0.01 {
			return Sure
		}
	}
	// The graph has nothing to say, but the labels may still, if one lies as near as
	// they usually do to each other. Where islands are the rule, they get more room.
	limit := m.gap
	switch {
	case m.reach[link.Nodes[0]] == lonely, m.Full[Trees] > m.Full[Graph]:
		limit = max(limit, m.Far)
	case m.reach[link.Nodes[0]] == crowded && !m.fragmented: // one label there would be well spent
		limit = 0
	case !m.fragmented:
		limit /= 2
	}
	if m.ridge.Distance(point) > max(limit, m.Far/32) {
		return Unreached
	}
	return Sure
}

// Reached reports whether some label reaches a node.
func (m *Model) Reached(node int32) bool { return m.reach[node] == reached }

package online

import (
	"github.com/wickml/wick/internal/learn/layout"
	"github.com/wickml/wick/internal/math/num"
)

// Map draws the summary graph. Nodes that are joined lie close together.
func (l *Learner) Map() Map {
	if l.model == nil {
		return Map{}
	}
	places, edges := layout.Graph(l.graph.Nodes(), l.graph.Edges())
	m := Map{Nodes: make([]MapNode, len(places)), Edges: edges}
	for i, place := range places {
		node := MapNode{X: place[0], Y: place[1], Size: l.graph.Count(int32(i))}
		if shares := l.model.Shares().Row(i)[:l.model.Classes]; len(shares) > 0 && l.model.Reached(int32(i)) {
			column := num.ArgMax(shares)
			node.Class, node.Confidence = l.classes.inColumn(int32(column)).name, shares[column]
		}
		m.Nodes[i] = node
	}
	for _, k := range l.labels.all[:l.labels.learned] {
		if !k.dead && k.Link.Weights[0] > 0 {
			m.Nodes[k.Link.Nodes[0]].Labelled = true
		}
	}
	return m
}

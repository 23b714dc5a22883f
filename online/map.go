package online

import (
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/layout"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/math/num"
)

// Map draws the summary graph. Nodes that are joined lie close together.
func (l *Learner) Map() Map { return l.StartMap()() }

// StartMap copies what [Learner.Map] needs, and returns the rest of the work, which
// may be done once, while the learner changes.
func (l *Learner) StartMap() (finish func() Map) {
	if l.trainer.Model == nil {
		return func() Map { return Map{} }
	}
	place, edges := layout.Graph(l.trainer.Graph.Nodes(), l.trainer.Graph.Edges())
	graph := model.Find[*evidence.Graph](l.trainer.Model)
	m := Map{Nodes: make([]MapNode, l.trainer.Graph.Nodes().Rows), Edges: edges}
	for i := range m.Nodes {
		node := MapNode{Size: l.trainer.Graph.Count(int32(i))}
		if shares := graph.Shares().Row(i)[:l.trainer.Model.Classes()]; len(shares) > 0 && graph.Reached(int32(i)) {
			column := num.ArgMax(shares)
			node.Class, node.Confidence = l.classes.name(classID(column)), shares[column]
		}
		m.Nodes[i] = node
	}
	for _, k := range l.labels.all {
		if !k.dead && k.Link.Linked() {
			m.Nodes[k.Link.Nodes[0]].Labelled = true
		}
	}
	return func() Map {
		for i, at := range place() {
			m.Nodes[i].X, m.Nodes[i].Y = at[0], at[1]
		}
		return m
	}
}

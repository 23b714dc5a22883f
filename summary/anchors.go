package summary

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/math/knn"
)

// Anchors is a summary graph made in one go, from a sample and nodes that suit it.
type Anchors struct {
	Nodes Matrix
	Scale Scale

	counts, variances []float32
	edges             Edges
}

// Wire returns the graph over the rows of an index that the rows of
// points make. It also returns their links.
func Wire(index *knn.Index, points Matrix) (*Anchors, []Link) {
	nodes := index.Rows().Clone()
	links := diffuse.LocateAll(points, index)
	a := &Anchors{Nodes: nodes, counts: make([]float32, nodes.Rows), variances: make([]float32, nodes.Rows)}
	a.edges.Grow(nodes.Rows)
	for i := range links {
		link := &links[i]
		a.edges.Observe(link)
		a.counts[link.Nodes[0]]++
		a.variances[link.Nodes[0]] += link.Dist
	}
	var small []int32
	for node, count := range a.counts {
		if a.variances[node] /= max(count, 1); count < 4 {
			small = append(small, int32(node))
		}
	}
	a.Scale = measureScale(nodes, func(node int32) float32 { return arrival(a.counts[node], a.variances[node]) })
	a.edges.Tie(small, nodes, index, a.Scale.stray())
	return a, links
}

// Edges returns the anchors' edges.
func (a *Anchors) Edges() *Edges { return &a.edges }

// Count returns the number of points nearest to an anchor.
func (a *Anchors) Count(node int32) float32 { return a.counts[node] }

func (a *Anchors) code(c *codec.Coder) {
	c.Matrix(&a.Nodes)
	codec.Numbers(c, &a.counts)
	codec.Numbers(c, &a.variances)
	a.edges.Code(c, a.Nodes.Rows)
	a.Scale.code(c)
	c.Check(len(a.counts) == a.Nodes.Rows && len(a.variances) == a.Nodes.Rows, "the anchors' counts have the wrong size")
}

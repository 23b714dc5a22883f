package summary

import (
	"math"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/vec"
)

type (
	// Matrix is a dense, row-major float32 matrix.
	Matrix = vec.Matrix
	// Vector is a point as it arrived: floats, or bytes.
	Vector = vec.Vector
	// Link ties a point to its nearest nodes, with weights that sum to 1.
	Link = diffuse.Link
	// Edges holds the weighted edges among nodes.
	Edges = diffuse.Edges
)

// Change says that a node, perhaps a new one, now stands for another place.
type Change struct {
	Node int32
	From int32 // a node near that place, or Node itself if there is none
}

// Block is some points to be summarised, a row each.
type Block struct {
	Points   Matrix
	Links    []Link // to the nodes as they are now; unread by a graph without nodes
	Labelled []bool // may be nil
}

// nodeSet is the part of a graph that places its nodes.
type nodeSet interface {
	means() Matrix
	count(node int32) float32
	variance(node int32) float32
	arrival(node int32) float32 // see measureScale
	// absorb takes in the given rows of a block.
	absorb(g *Graph, b Block, rows []int) []Change
	code(c *codec.Coder)
}

// Graph is a bounded summary of a stream. It is deterministic, and not safe for
// concurrent use unless only read.
type Graph struct {
	set   nodeSet
	edges *Edges
	limit int
	seen  int // points taken in, near-copies aside
	scale Scale
}

// Nodes returns the places of the nodes, a row each. They are the graph's own memory.
func (g *Graph) Nodes() Matrix { return g.set.means() }

// Edges returns the graph's own edges.
func (g *Graph) Edges() *Edges { return g.edges }

// Count returns about how many recent points a node stands for.
func (g *Graph) Count(node int32) float32 { return g.set.count(node) }

// Variance returns the mean squared distance of a node's points from it.
func (g *Graph) Variance(node int32) float32 { return g.set.variance(node) }

// Scale returns the distances that are usual in the graph.
func (g *Graph) Scale() Scale { return g.scale }

// Far returns the squared distance from every node at which a point is unlike
// all that came before. It is wider while few points have been seen.
func (g *Graph) Far() float32 { return g.scale.Far(g.seen) }

// Locate returns the links of the rows of points. The graph must have a node.
func (g *Graph) Locate(points Matrix) []Link {
	return diffuse.LocateAll(points, knn.New(g.Nodes()))
}

// Redundant reports whether a point is one more near-copy of a node that has
// plenty. The graph ignores such points, so that a flood of them displaces nothing.
func (g *Graph) Redundant(l *Link) bool {
	return l.Dist <= 0.1*g.scale.Usual && g.Count(l.Nodes[0]) > 32 &&
		g.Count(l.Nodes[0]) > 4*float32(min(g.seen, horizon*g.limit))/float32(g.edges.Len())
}

// horizon is how many points, for each node that it may have, the graph remembers.
const horizon = 32

// Absorb takes in a block, and returns what changed among the nodes, in order.
func (g *Graph) Absorb(b Block) []Change {
	rows := make([]int, 0, b.Points.Rows)
	empty := g.edges.Len() == 0
	for i := range b.Points.Rows {
		if empty || !g.Redundant(&b.Links[i]) {
			rows = append(rows, i)
		}
	}
	if empty && len(rows) > 1 { // the first node gives the rest something to link to
		first := g.Absorb(Block{Points: b.Points.Slice(0, 1), Labelled: b.Labelled})
		rest := Block{Points: b.Points.Slice(1, len(rows)), Labelled: b.Labelled[min(1, len(b.Labelled)):]}
		rest.Links = g.Locate(rest.Points)
		return append(first, g.Absorb(rest)...)
	}
	changes := g.set.absorb(g, b, rows)
	g.seen += len(rows)
	g.scale = measureScale(g.Nodes(), g.set.arrival)
	return changes
}

// forgetting returns the factor by which a count falls over some points, if it
// remembers the given number.
func forgetting(points, memory int) float32 {
	return float32(math.Exp(-float64(points) / float64(memory)))
}

// Code stores or restores g within one of wick's own files.
func (g *Graph) Code(c *codec.Coder) {
	_, buffered := g.set.(*buffer)
	if c.Bool(&buffered); g.set == nil {
		g.set, g.edges = new(leaves), new(Edges)
		if buffered {
			g.set = new(buffer)
		}
	}
	c.Count(&g.limit, &g.seen)
	g.scale.code(c)
	g.set.code(c)
	g.edges.Code(c, g.Nodes().Rows)
	c.Check(g.limit >= 2 && g.Nodes().Rows <= g.limit, "the graph has too many nodes")
}

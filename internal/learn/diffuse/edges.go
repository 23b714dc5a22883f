package diffuse

import (
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/vec"
)

// maxDegree bounds a node's edges. Past it, the weakest gives way.
const maxDegree = 32

// Edges counts how often two nodes stand for the same point: it is the
// off-diagonal part of G = sum z z', kept symmetric and sparse.
type Edges struct {
	degree  []int32
	to      []int32 // maxDegree places a node
	weights []float32
}

// Len returns the number of nodes.
func (e *Edges) Len() int { return len(e.degree) }

// Grow adds nodes without edges until there are n.
func (e *Edges) Grow(n int) {
	if more := n - e.Len(); more > 0 {
		e.degree = append(e.degree, make([]int32, more)...)
		e.to = append(e.to, make([]int32, more*maxDegree)...)
		e.weights = append(e.weights, make([]float32, more*maxDegree)...)
	}
}

// Of returns a node's neighbours and the weights of its edges to them.
func (e *Edges) Of(node int32) ([]int32, []float32) {
	from := int(node) * maxDegree
	to := from + int(e.degree[node])
	return e.to[from:to], e.weights[from:to]
}

// Observe counts a point towards the edges among its nodes.
func (e *Edges) Observe(l *Link) {
	for a := range Fan - 1 {
		for b := a + 1; b < Fan; b++ {
			if w := l.Weights[a] * l.Weights[b]; w > 1e-3 {
				e.Add(l.Nodes[a], l.Nodes[b], w)
			}
		}
	}
}

// Tie joins each of the given nodes to the few nodes nearest to it, if they lie
// within the squared distance reach. A node that stands for one or two points has
// them almost on top of it, so they give it no edges.
func (e *Edges) Tie(which []int32, nodes vec.Matrix, index *knn.Index, reach float32) {
	const fan = Fan + 1
	near := make([]knn.Neighbor, len(which)*fan)
	index.Nearest(near, vec.Select(nodes, which), fan)
	for i, node := range which {
		others := near[i*fan+1:][:Fan]
		for _, other := range others {
			if other.Dist <= reach {
				e.Add(node, other.Index, 0.1+0.15*others[0].Dist/max(other.Dist, 1e-12))
			}
		}
	}
}

// Add strengthens the edge between a and b by w.
func (e *Edges) Add(a, b int32, w float32) {
	if a == b {
		return
	}
	if k := e.find(a, b); k >= 0 {
		e.weights[k] += w
		e.weights[e.find(b, a)] = e.weights[k]
	} else if e.makeRoom(a, w) && e.makeRoom(b, w) {
		e.attach(a, b, w)
		e.attach(b, a, w)
	}
}

// find returns the place of a node's edge to another, or -1.
func (e *Edges) find(node, other int32) int {
	first := int(node) * maxDegree
	if k := vec.Find(e.to[first:first+maxDegree], other); uint(k) < uint(e.degree[node]) {
		return first + k
	}
	return -1
}

// makeRoom frees a place at node, unless all its edges are far stronger than w.
func (e *Edges) makeRoom(node int32, w float32) bool {
	to, weights := e.Of(node)
	if len(to) < maxDegree {
		return true
	}
	weakest := vec.LeastAt(weights)
	if weights[weakest] > 3*w {
		return false
	}
	other := to[weakest]
	e.detach(node, other)
	e.detach(other, node)
	return true
}

func (e *Edges) attach(node, other int32, w float32) {
	k := int(node)*maxDegree + int(e.degree[node])
	e.to[k], e.weights[k] = other, w
	e.degree[node]++
}

func (e *Edges) detach(node, other int32) {
	k, last := e.find(node, other), int(node)*maxDegree+int(e.degree[node])-1
	e.to[k], e.weights[k] = e.to[last], e.weights[last]
	e.to[last], e.weights[last] = 0, 0
	e.degree[node]--
}

// Isolate removes all of a node's edges.
func (e *Edges) Isolate(node int32) {
	to, weights := e.Of(node)
	for _, other := range to {
		e.detach(other, node)
	}
	clear(to)
	clear(weights)
	e.degree[node] = 0
}

// Move hands the share of each of from's edges that share gives, by the node at
// its other end, to the node to.
func (e *Edges) Move(from, to int32, share func(other int32) float32) {
	var others [maxDegree]int32
	var weights [maxDegree]float32
	o, w := e.Of(from)
	n := copy(others[:], o)
	copy(weights[:], w)
	for k, other := range others[:n] {
		moved := weights[k] * share(other)
		if e.find(from, other) >= 0 {
			e.Add(from, other, -moved)
		}
		e.Add(to, other, moved)
	}
}

// Decay multiplies every weight by factor.
func (e *Edges) Decay(factor float32) {
	vec.Scale(e.weights, factor)
	vec.FlushTo(e.weights, 1e-9) // so that no weight's cube is denormal
}

// Clone returns a copy of e.
func (e *Edges) Clone() *Edges {
	return &Edges{slices.Clone(e.degree), slices.Clone(e.to), slices.Clone(e.weights)}
}

// Code stores or restores the edges of the given number of nodes.
func (e *Edges) Code(c *codec.Coder, nodes int) {
	codec.Numbers(c, &e.degree)
	codec.Numbers(c, &e.to)
	codec.Numbers(c, &e.weights)
	c.Check(e.Len() == nodes && len(e.to) == nodes*maxDegree && len(e.weights) == len(e.to), "the edges have the wrong size")
	c.Check(!slices.ContainsFunc(e.degree, func(d int32) bool { return d < 0 || d > maxDegree }), "a node has too many edges")
	for node := int32(0); c.Reading() && int(node) < nodes; node++ {
		to, _ := e.Of(node)
		for k, other := range to {
			c.Check(other >= 0 && int(other) < nodes && other != node && slices.Index(to, other) == k, "an edge leaves the graph")
			if c.Reading() {
				back, _ := e.Of(other)
				c.Check(slices.Contains(back, node), "an edge has only one end")
			}
		}
	}
}

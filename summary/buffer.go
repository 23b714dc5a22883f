package summary

import (
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/math/knn"
)

// NewBuffer returns an empty graph whose nodes are the last limit points, of the
// given dimensions. Labelled points leave only to make room for other labelled
// ones, but fill at most a quarter of it, so that a graph is left.
func NewBuffer(dims, limit int) *Graph {
	return &Graph{set: &buffer{points: Matrix{Cols: dims}}, edges: new(Edges), limit: max(limit, 2)}
}

type buffer struct {
	points Matrix
	copies []float32 // how many points each node stands for
	gaps   []float32 // from each to the nearest node when it came, squared
	plain  []int32   // unlabelled nodes, oldest first
	kept   []int32   // labelled nodes, oldest first
}

func (s *buffer) means() Matrix            { return s.points }
func (s *buffer) count(node int32) float32 { return s.copies[node] }
func (s *buffer) variance(int32) float32   { return 0 }

func (s *buffer) arrival(node int32) float32 { return s.gaps[node] }

func (s *buffer) absorb(g *Graph, b Block, rows []int) []Change {
	changes := make([]Change, 0, len(rows))
	before := s.points.Rows
	replaced := make([]bool, g.limit)
	for _, i := range rows {
		labelled := i < len(b.Labelled) && b.Labelled[i]
		var link Link
		if before > 0 {
			link = b.Links[i]
			if nearest := link.Nodes[0]; link.Dist <= 1e-3*g.scale.Usual && !labelled && !replaced[nearest] {
				s.copies[nearest]++
				continue
			}
		}
		node := s.place(g, b.Points.Row(i), labelled)
		replaced[node], s.gaps[node] = true, link.Dist
		change := Change{node, node}
		for k, near := range slices.Backward(link.Nodes[:]) {
			if w := link.Weights[k]; w > 1e-3 && !replaced[near] {
				change.From = near
				if link.Dist <= g.scale.stray() {
					g.edges.Add(node, near, 0.125*(1+w/link.Weights[0]))
				}
			}
		}
		changes = append(changes, change)
	}
	// A kept point outlives its neighbours, and new points may never pick it.
	var bare []int32
	for _, node := range s.kept {
		if near, _ := g.edges.Of(node); len(near) < diffuse.Fan {
			bare = append(bare, node)
		}
	}
	if len(bare) > 0 {
		g.edges.Tie(bare, s.points, knn.New(s.points), g.scale.stray())
	}
	return changes
}

// place stores x as a node with no edges, evicting the oldest if need be.
func (s *buffer) place(g *Graph, x []float32, labelled bool) int32 {
	node := int32(s.points.Rows)
	if s.points.Rows < g.limit {
		s.points.Append(x)
		s.copies, s.gaps = append(s.copies, 1), append(s.gaps, 0)
		g.edges.Grow(s.points.Rows)
	} else {
		queue := &s.plain
		if len(s.kept) > g.limit/4 {
			queue = &s.kept
		}
		node, *queue = (*queue)[0], (*queue)[1:]
		copy(s.points.Row(int(node)), x)
		s.copies[node] = 1
		g.edges.Isolate(node)
	}
	if labelled {
		s.kept = append(s.kept, node)
	} else {
		s.plain = append(s.plain, node)
	}
	return node
}

func (s *buffer) code(c *codec.Coder) {
	c.Matrix(&s.points)
	codec.Numbers(c, &s.copies)
	codec.Numbers(c, &s.gaps)
	codec.Numbers(c, &s.plain)
	codec.Numbers(c, &s.kept)
	queued := slices.Concat(s.plain, s.kept)
	c.Check(len(s.copies) == s.points.Rows && len(s.gaps) == s.points.Rows && len(queued) == s.points.Rows &&
		!slices.ContainsFunc(queued, func(node int32) bool { return node < 0 || int(node) >= s.points.Rows }),
		"the buffer's queues do not match its points")
}

package summary

import (
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/rptree"
)

// NodesFor returns the number of nodes that suits the given number of points.
// With fewer than eight points for each node a large graph
// breaks into islands, but a small one needs the detail.
func NodesFor(points int) int {
	return min(points, 8+points/8+min(points*3/8, 32))
}

// NewTree returns an empty graph whose nodes are the leaves of a random-projection
// tree, at most limit of them, for points of the given dimensions.
func NewTree(dims, limit int, seed uint64) *Graph {
	return &Graph{set: &leaves{*rptree.New(dims, seed)}, edges: new(Edges), limit: max(limit, 2)}
}

// TreeOver returns a tree graph that goes on from a snapshot's anchors.
func TreeOver(a *Anchors, limit int, seed uint64) *Graph {
	return &Graph{
		set:   &leaves{*rptree.Build(a.Nodes, a.counts, a.variances, seed)},
		edges: a.edges.Clone(), limit: max(limit, a.Nodes.Rows, 2), seen: int(vec.Sum(a.counts)), scale: a.Scale,
	}
}

type leaves struct{ tree rptree.Tree }

func (s *leaves) means() Matrix               { return s.tree.Means() }
func (s *leaves) count(node int32) float32    { return s.tree.Count(node) }
func (s *leaves) variance(node int32) float32 { return s.tree.Variance(node) }

func (s *leaves) arrival(node int32) float32 { return arrival(s.count(node), s.variance(node)) }

// mostSprouts bounds the far points of one block that get leaves of their own.
const mostSprouts = 32

func (s *leaves) absorb(g *Graph, b Block, rows []int) []Change {
	// A far point would drag its leaf away and tie unrelated leaves together.
	far := g.scale.stray()
	var strays, near []int
	for _, i := range rows {
		if s.tree.Len() == 0 || b.Links[i].Dist > far || g.seen < 8 && b.Links[i].Dist > 0 {
			strays = append(strays, i)
		} else {
			near = append(near, i)
		}
	}
	vec.Together(func() {
		for _, i := range near {
			g.edges.Observe(&b.Links[i])
		}
	}, func() {
		for _, i := range near {
			s.tree.Add(b.Links[i].Nodes[0], b.Points.Row(i))
		}
	})
	var changes []Change
	var sprouts []int32
	for _, i := range strays {
		x := b.Points.Row(i)
		nearest, least := int32(-1), far
		for _, sprout := range sprouts {
			if d := vec.SqDist(x, s.means().Row(int(sprout))); d <= least {
				nearest, least = sprout, d
			}
		}
		if nearest >= 0 {
			s.tree.Add(nearest, x)
		} else if len(sprouts) < mostSprouts {
			changes = s.follow(changes, g.edges, s.tree.Sprout(x, g.limit))
			sprouts = append(sprouts, changes[len(changes)-1].Node)
		}
	}
	swaps := 0
	if s.tree.Len() >= g.limit {
		swaps = min((len(rows)+63)/64, g.limit/16+1)
	}
	changes = s.follow(changes, g.edges, s.tree.Grow(min(g.limit, NodesFor(g.seen+len(rows))), swaps))
	s.tree.Decay(forgetting(len(rows), horizon*g.limit))
	// The coarse leaves of a young tree are tied across gaps that finer ones are not.
	g.edges.Decay(forgetting(len(rows), min(horizon*g.limit, 64+g.seen*7/10)))
	return changes
}

// follow makes the edges match changes in the tree, and appends those to dst.
func (s *leaves) follow(dst []Change, edges *Edges, changes []rptree.Change) []Change {
	edges.Grow(s.tree.Len())
	means := s.means()
	for _, c := range changes {
		switch c.Kind {
		case rptree.Merged:
			// A starved leaf can merge into a distant one, which must not get its edges.
			if near, _ := edges.Of(c.Leaf); slices.Contains(near, c.Other) {
				edges.Move(c.Leaf, c.Other, func(int32) float32 { return 1 })
			}
			edges.Isolate(c.Leaf)
			continue
		case rptree.Split:
			// Each neighbour keeps most of its edge with the nearer half.
			edges.Move(c.Other, c.Leaf, func(node int32) float32 {
				x := means.Row(int(node))
				if vec.SqDist(x, means.Row(int(c.Leaf))) < vec.SqDist(x, means.Row(int(c.Other))) {
					return 0.8
				}
				return 0.2
			})
			edges.Add(c.Leaf, c.Other, s.count(c.Leaf)/(diffuse.Fan*diffuse.Fan))
		}
		dst = append(dst, Change{c.Leaf, c.Other})
	}
	return dst
}

func (s *leaves) code(c *codec.Coder) {
	state, _ := s.tree.MarshalBinary() // writing to memory cannot fail
	if c.Frozen(&state); c.Reading() {
		sound := s.tree.UnmarshalBinary(state) == nil
		c.Check(sound, "the tree is unreadable")
	}
}

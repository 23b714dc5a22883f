package evidence

import (
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/summary"
)

// Graph is manifold regularization: it spreads the labels over the summary graph, and
// scores a point by each class's share of that spread at its nodes.
type Graph struct {
	field  vec.Matrix // the diffusion's solution, a row a node
	shares vec.Matrix // each class's part of it
	hops   []int32    // from each node to a label; -1 where no path leads to one
	far    float32

	// The sources that a job fits do not see later labels, so they give way to the
	// shares at the nodes where those have moved since.
	then   vec.Matrix
	known  int       // classes, then
	moved  []float32 // by node, from 0 to 1
	taught bool      // a network is among them

	replaced bool // by the gradient update, so it only tells where labels reach

	operator diffuse.Operator // scratch
	sources  vec.Matrix       // scratch
}

// Variants is part of [Source].
func (g *Graph) Variants() []pool.Variant {
	share := float32(graphShare)
	if !g.taught { // it stands in for the network, which it would teach
		share += networkShare
	}
	return []pool.Variant{{Name: "graph", Share: share, Unlabelled: true, Asleep: g.replaced}}
}

const graphShare = 3

// Score is part of [Source].
func (g *Graph) Score(dst []vec.Matrix, p *Points) {
	mixNodes(dst[0], g.shares, p.Links, g.far)
	for i := range dst[0].Rows {
		sharpen(dst[0].Row(i))
	}
}

// mixNodes sets each row of dst to the mean of scores at a link's nodes, unless they are far.
func mixNodes(dst, scores vec.Matrix, links []diffuse.Link, far float32) {
	for i := range links {
		if links[i].Dist <= far {
			links[i].Mix(dst.Row(i)[:scores.Cols], scores)
		}
	}
}

// Fit is part of [Source].
func (g *Graph) Fit(l *Lesson) {
	g.far, g.replaced = l.Far, l.Block != nil
	follow(l, &g.field, &g.shares)
	sizes := l.SpreadSizes()
	scale, boost := sizes.Scale(), Newcomers(l.Spread, sizes)
	for class, factor := range boost {
		scale[class] *= num.Pow(factor, boostPower)
	}
	g.operator.Reset(l.Graph.Edges(), l.Tuning.Tau)
	g.hops = Hops(&g.operator, l.Spread, l.Nodes.Rows, l.Far)
	g.solve(l, scale)
	if g.then.Rows > 0 {
		follow(l, &g.then)
		g.noteMoves(boost)
	}
}

func (g *Graph) solve(l *Lesson, scale []float32) {
	g.operator.Sources(&g.sources, g.field.Cols)
	for _, label := range l.Spread {
		if label.OnGraph(l.Far) {
			g.operator.Add(g.sources, &label.Link, int(label.Class), label.Mass())
		}
	}
	sweeps := diffuse.Sweeps(l.Tuning.Tau)
	switch l.Effort {
	case Step:
		sweeps /= 4
	case Afresh:
		clear(g.field.Data)
	}
	g.operator.Solve(g.field, g.sources, sweeps)
	vec.Parallel(g.field.Rows, 1+1<<16/g.field.Cols, func(from, to int) {
		shares := g.shares.Slice(from, to)
		copy(shares.Data, g.field.Slice(from, to).Data)
		vec.Relu(shares.Data)
		ToShares(shares, scale)
	})
}

// boostPower makes up half of a late class's lack of edges. All of it would let the class flood its neighbours.
const boostPower = 0.5

// follow fits matrices of scores by node to the lesson's graph and classes. A node that
// is new or has moved starts from the scores of one near it.
func follow(l *Lesson, matrices ...*vec.Matrix) {
	for _, m := range matrices {
		if cols := num.Padded(l.Classes); cols != m.Cols {
			wider := vec.NewMatrix(m.Rows, cols)
			copyRows(wider, *m)
			*m = wider
		}
		more := (l.Nodes.Rows - m.Rows) * m.Cols
		if len(m.Data)+more > cap(m.Data) { // append alone would copy it at nearly every block
			m.Data = slices.Grow(m.Data, max(more, len(m.Data)/2))
		}
		m.Data = append(m.Data, make([]float32, more)...)
		m.Rows = l.Nodes.Rows
		inherit(*m, l.Moves)
	}
}

func inherit(m vec.Matrix, moves []summary.Change) {
	for _, c := range moves {
		copy(m.Row(int(c.Node)), m.Row(int(c.From)))
	}
}

// Hops returns the number of edges from each node to a label, or -1.
func Hops(o *diffuse.Operator, labels []*Label, nodes int, far float32) []int32 {
	hops := slices.Repeat([]int32{-1}, nodes)
	for _, l := range labels {
		if l.OnGraph(far) {
			hops[l.Link.Nodes[0]] = 0
		}
	}
	o.Hops(hops)
	return hops
}

// ToShares scales each row of scores by class and then to a sum of 1. Where no
// label has spread, it leaves zeros.
func ToShares(scores vec.Matrix, scale []float32) {
	vec.FlushTo(scores.Data, 1e-24)
	for i := range scores.Rows {
		vec.MulElems(scores.Row(i), scale)
	}
	vec.Shares(scores)
}

// Shares returns each class's part of the labels' spread at each node.
func (g *Graph) Shares() vec.Matrix { return g.shares }

// Reached reports whether a path of edges leads from a node to a label.
func (g *Graph) Reached(node int32) bool { return g.hops[node] >= 0 }

// Moved reports whether labels have changed the shares at a node since the last job.
func (g *Graph) Moved(node int) bool { return g.moved != nil && g.moved[node] > 0 }

// Mark notes that the sources of a job agree with the shares as they are.
func (g *Graph) Mark(classes int, network *Network) {
	g.taught = network.net != nil
	g.then, g.known, g.moved = g.shares.Clone(), classes, make([]float32, g.shares.Rows)
}

// Unmark notes that no source of a job is left.
func (g *Graph) Unmark() { g.then, g.known, g.moved, g.taught = vec.Matrix{}, 0, nil, false }

// A node has not moved while no class has gained or lost the first of these parts of
// it, and has wholly moved at the second.
const (
	leastMove = 0.15
	wholeMove = 0.4
)

func (g *Graph) noteMoves(boost []float32) {
	// A job knows little or nothing of a class that came late, so any share of that is a move.
	late := make([]float32, g.shares.Cols)
	for class, factor := range boost {
		if late[class] = 2 * (1 - 1/factor); class >= g.known {
			late[class] = 3
		}
	}
	g.moved = num.Resized(g.moved, g.shares.Rows)
	for node := range g.moved {
		distance := num.Sqrt(vec.SqDist(g.shares.Row(node), g.then.Row(node)) / 2)
		distance = max(distance, vec.Dot(g.shares.Row(node), late))
		g.moved[node] = num.Clamp((distance-leastMove)/(wholeMove-leastMove), 0, 1)
	}
}

// Overrule moves scores that a job fitted towards the shares, as far as later labels have moved those.
func (g *Graph) Overrule(scores vec.Matrix, links []diffuse.Link) {
	for i := 0; i < len(links) && g.moved != nil; i++ {
		if moved := min(links[i].Mean(g.moved), 1); moved > 0 && links[i].Dist <= g.far {
			link, row := links[i], scores.Row(i)
			vec.Scale(row, 1-moved)
			vec.Scale(link.Weights[:], moved)
			link.Mix(row[:g.shares.Cols], g.shares)
		}
	}
}

// Clone is part of [Source].
func (g *Graph) Clone() Source {
	return &Graph{
		field: g.field.Clone(), shares: g.shares.Clone(), hops: g.hops, far: g.far,
		then: g.then.Clone(), known: g.known, moved: slices.Clone(g.moved), taught: g.taught, replaced: g.replaced,
	}
}

// Code is part of [Source].
func (g *Graph) Code(c *codec.Coder, s Shape) {
	c.Matrix(&g.field)
	c.Matrix(&g.shares)
	c.Matrix(&g.then)
	codec.Numbers(c, &g.hops)
	codec.Numbers(c, &g.moved)
	c.Float(&g.far)
	c.Count(&g.known)
	c.Bool(&g.taught, &g.replaced)
	g.check(c, s)
}

func (g *Graph) check(c *codec.Coder, s Shape) {
	c.Check(s.byNode(g.field) && s.byNode(g.shares) && (g.then.Rows == 0 || s.byNode(g.then)) &&
		len(g.hops) == s.Nodes.Rows && len(g.moved) == g.then.Rows, "the graph's scores have the wrong shape")
}

// byNode reports whether m has a row for each node, and a column for each class.
func (s Shape) byNode(m vec.Matrix) bool {
	return m.Rows == s.Nodes.Rows && m.Cols == num.Padded(s.Classes)
}

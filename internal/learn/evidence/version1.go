package evidence

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/num"
)

// Version1 is what a model of format version 1 holds after its space.
type Version1 struct {
	Classes          int
	Far, PruneWithin float32
	Tuning           Tuning

	Graph   Graph
	Kernel  Kernel
	Network Network
	Forest  Forest
}

// Read reads a model whose shape is s, but for its classes.
func (v *Version1) Read(c *codec.Coder, s Shape) {
	g, t := &v.Graph, &v.Tuning
	c.Count(&v.Classes, &g.known, new(int), new(int))
	c.Float(&v.Far, &v.PruneWithin, &v.Kernel.gap, &t.Tau, &t.Gamma, new(float32), &t.Noise, &t.Error, new(float32))
	var weights [10]float32 // of five sources in a blend of logits, with and without a job's
	for i := range weights {
		c.Float(&weights[i])
	}
	c.Matrix(&g.field)
	c.Matrix(&g.shares)
	c.Matrix(&g.then)
	codec.Slice(c, &g.hops, func(hops *int32, c *codec.Coder) {
		const reached = 2
		if codec.Int(c, hops); *hops != reached {
			*hops = -1
		}
	})
	c.Bool(new(bool))
	codec.Numbers(c, &g.moved)
	codec.Numbers(c, new([]float32))
	codec.Numbers(c, &v.Kernel.bias)
	if g.far = v.Far; g.then.Rows == 0 {
		g.moved = nil
	}
	s.Classes, t.Sharpness = v.Classes, max(weights[0]+weights[2], 1)
	g.check(c, s)
	c.Check(t.Tau > 0 && num.Padded(g.known) <= g.shares.Cols, "the model's parts do not fit together")

	v.Kernel.sharpness, v.Network.classes = t.Sharpness, g.known
	v.Kernel.codeModel(c, s)
	v.Network.codeNet(c, s)
	g.taught = v.Network.net != nil
	v.Forest.codeTrees(c, s)
}

// Package boost is gradient boosting of shallow trees under the softmax loss (Friedman,
// 2001). Each round grows one tree, whose leaves hold a step for every class.
package boost

import (
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/vec"
)

// Every tree is complete to this depth. A node that has no cut sends all points to its first side.
const (
	depth  = 3
	leaves = 1 << depth
	cuts   = leaves - 1
)

// Model is a sum of trees. It never changes once fitted.
type Model struct {
	features   []int32 // by tree and node; node k has the sides 2k+1 and 2k+2
	thresholds []float32
	steps      vec.Matrix // a row for each leaf of each tree, a column a class
}

// Classes returns the number of classes that the model scores.
func (m *Model) Classes() int { return m.steps.Cols }

// Logits adds the logits of x to dst.
func (m *Model) Logits(dst, x []float32) {
	var rows [mostRounds]int32
	trees := len(m.features) / cuts
	for tree := range trees {
		rows[tree] = int32(m.leaf(tree, x))
	}
	vec.Combine(dst[:m.steps.Cols], m.steps, rows[:trees], ones[:trees])
}

// leaf returns the row of steps at which x ends in a tree.
func (m *Model) leaf(tree int, x []float32) int {
	features, thresholds, node := m.features[tree*cuts:][:cuts], m.thresholds[tree*cuts:][:cuts], 0
	for range depth {
		side := 1
		if x[features[node]] > thresholds[node] {
			side = 2
		}
		node = 2*node + side
	}
	return tree*leaves + node - cuts
}

var ones = slices.Repeat([]float32{1}, mostRounds)

// Code stores or restores a model over vectors of the given width, and at most the given classes.
func (m *Model) Code(c *codec.Coder, width, classes int) {
	codec.Numbers(c, &m.features)
	codec.Numbers(c, &m.thresholds)
	c.Matrix(&m.steps)
	trees := len(m.features) / cuts
	c.Check(trees <= mostRounds && len(m.thresholds) == len(m.features) && m.steps.Rows == trees*leaves && m.steps.Cols <= classes &&
		!slices.ContainsFunc(m.features, func(f int32) bool { return f < 0 || int(f) >= width }), "the boosted trees have the wrong shape")
}

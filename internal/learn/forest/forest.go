// Package forest classifies by extremely randomised trees on the labels alone.
// Trees cut one feature at a time, so they suit tables: units, heavy tails and
// useless columns do not trouble them.
//
// The method is due to Geurts, Ernst and Wehenkel.
package forest

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/vec"
)

// Folds is the number of groups of labels. Each tree is grown without one group.
const Folds = 8

// Forest is a set of trees. It never changes once grown.
type Forest struct {
	nodes []node
	roots []int32
}

// node is a cut, whose second side follows its first, or a leaf.
type node struct {
	feature   int32 // negative in a leaf
	threshold float32
	next      int32 // the first side; in a leaf, the class
}

// Vote sets dst, which must be zero, to the share of the trees that give x each
// class. It asks them by groups, and no more once one class leads by clearLead votes.
func (f *Forest) Vote(dst, x []float32) {
	const clearLead = 8
	asked := 0
	for lead := float32(0); asked < len(f.roots) && lead < clearLead; asked += Folds {
		leaves := [Folds]int32(f.roots[asked:])
		f.descend(&leaves, x)
		var most float32
		for _, leaf := range leaves {
			class := f.nodes[leaf].next
			dst[class]++
			most = max(most, dst[class])
		}
		lead = 2*most - float32(asked+Folds)
	}
	vec.Scale(dst, 1/float32(asked))
}

// VoteHeldOut sets dst likewise for the labelled point at the given place, by all the
// trees that were grown without it.
func (f *Forest) VoteHeldOut(dst, x []float32, place int) {
	for tree := place % Folds; tree < len(f.roots); tree += Folds {
		at := f.roots[tree]
		for f.nodes[at].feature >= 0 {
			at = f.nodes[at].child(x)
		}
		dst[f.nodes[at].next] += Folds / float32(len(f.roots))
	}
}

// above returns 1 if x is above the threshold, and otherwise 0, with no branch.
func above(x, threshold float32) (side int) {
	if x > threshold {
		side = 1
	}
	return side
}

func (n *node) child(x []float32) int32 { return n.next + int32(above(x[n.feature], n.threshold)) }

// descend takes x down several trees side by side, so that no step waits for the one before.
func (f *Forest) descend(at *[Folds]int32, x []float32) {
	for moving := true; moving; {
		moving = false
		for k, place := range at {
			if n := &f.nodes[place]; n.feature >= 0 {
				at[k], moving = n.child(x), true
			}
		}
	}
}

// Len returns the number of trees.
func (f *Forest) Len() int { return len(f.roots) }

// Nodes returns the number of nodes in all the trees.
func (f *Forest) Nodes() int { return len(f.nodes) }

// Leaves sets dst to the node at which x ends in each tree.
func (f *Forest) Leaves(dst []int32, x []float32) {
	copy(dst, f.roots)
	for first := 0; first < len(f.roots); first += Folds {
		f.descend((*[Folds]int32)(dst[first:]), x)
	}
}

// Code stores or restores a forest over vectors of the given width.
func (f *Forest) Code(c *codec.Coder, width, classes int) {
	codec.Slice(c, &f.nodes, func(n *node, c *codec.Coder) {
		codec.Int(c, &n.feature)
		codec.Int(c, &n.next)
		if n.feature >= 0 {
			c.Float(&n.threshold)
		}
	})
	codec.Numbers(c, &f.roots)
	for i, n := range f.nodes {
		leaf := n.feature < 0 && n.next >= 0 && int(n.next) < classes
		cut := n.feature >= 0 && int(n.feature) < width && int(n.next) > i && int(n.next) < len(f.nodes)-1
		c.Check(leaf || cut, "a tree leads nowhere")
	}
	c.Check(len(f.roots) >= Folds && len(f.roots)%Folds == 0, "the forest has too few trees")
	for _, root := range f.roots {
		c.Check(root >= 0 && int(root) < len(f.nodes), "a tree has no root")
	}
}

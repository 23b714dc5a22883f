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
// class. If the first quarter of them agree, the rest are not asked.
func (f *Forest) Vote(dst, x []float32) {
	quarter := len(f.roots) / 4
	if last := f.vote(dst, x, f.roots[:quarter], 1); dst[last] == float32(quarter) {
		dst[last] = 1
		return
	}
	f.vote(dst, x, f.roots[quarter:], 1)
	vec.Scale(dst, 1/float32(len(f.roots)))
}

// VoteHeldOut is Vote for the labelled point at the given place, by the trees that
// were grown without it.
func (f *Forest) VoteHeldOut(dst, x []float32, place int) {
	f.vote(dst, x, f.roots[place%Folds:], Folds)
	vec.Scale(dst, Folds/float32(len(f.roots)))
}

// vote counts the votes of every stride-th tree in dst, and returns the last.
func (f *Forest) vote(dst, x []float32, roots []int32, stride int) (class int32) {
	for tree := 0; tree < len(roots); tree += stride {
		n := f.nodes[roots[tree]]
		for n.feature >= 0 {
			var side int32
			if x[n.feature] > n.threshold {
				side = 1
			}
			n = f.nodes[n.next+side]
		}
		class = n.next
		dst[class]++
	}
	return class
}

// Len returns the number of trees.
func (f *Forest) Len() int { return len(f.roots) }

// Nodes returns the number of nodes in all the trees.
func (f *Forest) Nodes() int { return len(f.nodes) }

// Leaves sets dst to the node at which x ends in each tree.
func (f *Forest) Leaves(dst []int32, x []float32) {
	// Several trees go down side by side, so that no step waits for the one before.
	for first := 0; first < len(f.roots); first += Folds {
		at := (*[Folds]int32)(dst[first:])
		*at = [Folds]int32(f.roots[first:])
		for moving := true; moving; {
			moving = false
			for k, place := range at {
				if n := &f.nodes[place]; n.feature >= 0 {
					var side int32
					if x[n.feature] > n.threshold {
						side = 1
					}
					at[k], moving = n.next+side, true
				}
			}
		}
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

package rptree

import (
	"bytes"

	"github.com/wickml/wick/internal/codec"
)

var format = codec.Format{Name: "tree", Magic: "wicktree", Version: 1}

// MarshalBinary returns the tree's whole state.
func (t *Tree) MarshalBinary() ([]byte, error) { return format.Marshal(t.code) }

// UnmarshalBinary makes t the tree that data was marshalled from.
func (t *Tree) UnmarshalBinary(data []byte) error {
	*t = Tree{}
	return format.Decode(bytes.NewReader(data), t.code)
}

func (t *Tree) code(c *codec.Coder) {
	c.Matrix(&t.means)
	c.Matrix(&t.axes)
	c.Matrix(&t.normals)
	codec.Slice(c, &t.leaves, func(l *leaf, c *codec.Coder) {
		codec.Int(c, &l.parent)
		c.Float(&l.count, &l.variance, &l.turns)
	})
	codec.Slice(c, &t.cuts, func(k *cut, c *codec.Coder) {
		codec.Int(c, &k.parent)
		codec.Int(c, &k.sides[0])
		codec.Int(c, &k.sides[1])
		c.Float(&k.threshold)
	})
	codec.Int(c, &t.root)
	c.Random(&t.random)
	if c.Reading() {
		c.Check(t.sound(), "the tree does not hang together")
	}
}

// sound reports whether every leaf and cut hangs from the root exactly once.
func (t *Tree) sound() bool {
	n := t.Len()
	if t.means.Rows != n || t.axes.Rows != n || len(t.cuts) != max(n-1, 0) || t.normals.Rows != len(t.cuts) ||
		t.axes.Cols != t.means.Cols || t.normals.Cols != t.means.Cols {
		return false
	}
	var leavesUnder func(r ref, parent int32) int
	leavesUnder = func(r ref, parent int32) int {
		switch {
		case r.isLeaf() && int(^r) < n && t.leaves[^r].parent == parent:
			return 1
		case !r.isLeaf() && int(r) < len(t.cuts) && t.cuts[r].parent == parent && t.cuts[r].sides[0] != t.cuts[r].sides[1]:
			return leavesUnder(t.cuts[r].sides[0], int32(r)) + leavesUnder(t.cuts[r].sides[1], int32(r))
		}
		return 0
	}
	return n == 0 || leavesUnder(t.root, -1) == n
}

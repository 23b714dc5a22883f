package rptree

import (
	"math/rand/v2"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// Matrix is a dense, row-major float32 matrix.
type Matrix = vec.Matrix

// memory is the most points that a leaf's mean averages, so that it can move.
const memory = 128

// Tree is a streaming random-projection tree. Leaves are numbered from 0 with
// no gaps. It is not safe for concurrent use, unless only read.
type Tree struct {
	means  Matrix
	axes   Matrix // each the sum of a leaf's deviations, turned to one side
	leaves []leaf

	normals Matrix
	cuts    []cut
	root    ref

	random rand.PCG
}

type leaf struct {
	parent   int32 // a cut, or -1 at the root
	count    float32
	variance float32 // mean squared distance from the mean
	turns    float32 // points summed in the axis
}

// cut sends x to its second side if normal·x > threshold.
type cut struct {
	parent    int32
	sides     [2]ref
	threshold float32
}

// ref is a cut's number, or the complement of a leaf's.
type ref int32

func (r ref) isLeaf() bool { return r < 0 }

// New returns an empty tree for points of the given dimensions.
func New(dims int, seed uint64) *Tree {
	t := &Tree{random: *rand.NewPCG(seed, 0)}
	t.means.Cols, t.axes.Cols, t.normals.Cols = dims, dims, dims
	return t
}

// Len returns the number of leaves.
func (t *Tree) Len() int { return len(t.leaves) }

// Means returns the leaves' means, a row each. They are the tree's own memory.
func (t *Tree) Means() Matrix { return t.means }

// Count returns the number of points in a leaf, as lessened by [Tree.Decay].
func (t *Tree) Count(leaf int32) float32 { return t.leaves[leaf].count }

// Variance returns the mean squared distance of a leaf's points from its mean.
func (t *Tree) Variance(leaf int32) float32 { return t.leaves[leaf].variance }

// Add counts x in the given leaf.
func (t *Tree) Add(leaf int32, x []float32) {
	l, mean, axis := &t.leaves[leaf], t.means.Row(int(leaf)), t.axes.Row(int(leaf))
	side := float32(1)
	if vec.Dot(axis, x) < vec.Dot(axis, mean) {
		side = -1
	}
	vec.Axpy(axis, side, x)
	vec.Axpy(axis, -side, mean)
	l.turns++
	if l.turns >= 2*memory {
		vec.Scale(axis, 0.5)
		l.turns /= 2
	}
	l.count++
	step := 1 / min(l.count, memory)
	l.variance += step * ((1-step)*vec.SqDist(x, mean) - l.variance)
	vec.Scale(mean, 1-step)
	vec.Axpy(mean, step, x)
}

// Insert counts x in the nearest leaf that [Tree.Nearest] finds, and returns it.
// The first point makes the first leaf.
func (t *Tree) Insert(x []float32) int32 {
	if t.Len() == 0 {
		return t.Sprout(x, 1)[0].Leaf
	}
	leaf := t.Nearest(x, 32)
	t.Add(leaf, x)
	return leaf
}

// Decay multiplies every leaf's count by factor, so that leaves which get no
// more points become cheap to merge.
func (t *Tree) Decay(factor float32) {
	for i := range t.leaves {
		t.leaves[i].count = max(t.leaves[i].count*factor, 1e-6)
	}
}

// resetAxis gives a leaf a random axis, short enough for points to turn.
func (t *Tree) resetAxis(leaf int32) {
	axis := t.axes.Row(int(leaf))
	randomDirection(axis, &t.random)
	vec.Scale(axis, 1e-6)
	t.leaves[leaf].turns = 0
}

// randomDirection fills dst with values spread evenly between -1 and 1.
func randomDirection(dst []float32, random *rand.PCG) {
	var bits uint64
	for i := range dst {
		if i%8 == 0 {
			bits = random.Uint64()
		}
		dst[i] = (float32(int8(bits)) + 0.5) / 128
		bits >>= 8
	}
}

func (t *Tree) setParent(r ref, parent int32) {
	if r.isLeaf() {
		t.leaves[^r].parent = parent
	} else {
		t.cuts[r].parent = parent
	}
}

// replace hangs next from parent in the place of old.
func (t *Tree) replace(parent int32, old, next ref) {
	t.setParent(next, parent)
	switch {
	case parent < 0:
		t.root = next
	case t.cuts[parent].sides[0] == old:
		t.cuts[parent].sides[0] = next
	default:
		t.cuts[parent].sides[1] = next
	}
}

// margin returns how far x lies on the second side of a cut.
func (t *Tree) margin(r ref, x []float32) float32 {
	return vec.Dot(t.normals.Row(int(r)), x) - t.cuts[r].threshold
}

func unit(x []float32) {
	if length := vec.Dot(x, x); length > 1e-30 {
		vec.Scale(x, 1/num.Sqrt(length))
	}
}

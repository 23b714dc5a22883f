package rptree

import (
	"cmp"
	"math"
	"slices"

	"github.com/wickml/wick/internal/math/vec"
)

// Nearest returns the leaf whose mean is nearest to x among the given number of
// leaves that it visits: first the one whose cell holds x, then those across the
// cuts that x comes closest to. The tree must have a leaf.
func (t *Tree) Nearest(x []float32, visits int) int32 {
	return t.nearestUnder(t.root, x, visits)
}

func (t *Tree) nearestUnder(top ref, x []float32, visits int) int32 {
	type branch struct {
		to  ref
		gap float32 // the sum of the squared margins crossed to get there
	}
	untried := append(make([]branch, 0, 64), branch{to: top}) // widest gap first
	best, least := int32(-1), float32(math.MaxFloat32)
	for visit := 0; visit < max(visits, 1) && len(untried) > 0; visit++ {
		at := untried[len(untried)-1]
		untried = untried[:len(untried)-1]
		for !at.to.isLeaf() {
			margin, sides := t.margin(at.to, x), t.cuts[at.to].sides
			if margin > 0 {
				sides[0], sides[1] = sides[1], sides[0]
			}
			other := branch{sides[1], at.gap + margin*margin}
			place, _ := slices.BinarySearchFunc(untried, other, func(a, b branch) int { return cmp.Compare(b.gap, a.gap) })
			untried = slices.Insert(untried, place, other)
			at.to = sides[0]
		}
		if d := vec.SqDist(x, t.means.Row(int(^at.to))); d < least || best < 0 {
			best, least = int32(^at.to), d
		}
	}
	return best
}

package rptree

import (
	"slices"

	"github.com/wickml/wick/internal/math/vec"
)

// Kind says what happened to a leaf.
type Kind uint8

// The kinds of change.
const (
	Split    Kind = iota // Leaf is new, and took half of Other's points
	Sprouted             // Leaf is new, and holds one point; Other is nearby, or Leaf itself
	Merged               // Leaf went into Other; the next change reuses its number
)

// Change is one change to the set of leaves.
type Change struct {
	Kind        Kind
	Leaf, Other int32
}

const (
	// leastTurns is the number of points that a leaf must see before it splits.
	leastTurns = 4
	// profit is how many times a merge's cost a split must gain to displace it.
	profit = 3
)

// Grow splits the leaves that gain most by it until there are limit leaves, or
// none is ready. With that many already, it merges leaves to make room for up to
// swaps splits that clearly lower the total squared error.
func (t *Tree) Grow(limit, swaps int) []Change {
	if t.Len() >= limit && swaps == 0 {
		return nil
	}
	type candidate struct {
		leaf int32
		gain float32
	}
	wanted := swaps
	if t.Len() < limit {
		wanted, swaps = limit-t.Len(), 0
	}
	ready := make([]candidate, 0, t.Len())
	for i, l := range t.leaves {
		if l.turns >= leastTurns && l.variance > 1e-12 {
			ready = append(ready, candidate{int32(i), t.gain(int32(i))})
		}
	}
	ready = largest(ready, wanted, func(c candidate) float32 { return c.gain })

	var changes []Change
	if swaps == 0 {
		for _, c := range ready {
			changes = append(changes, t.split(c.leaf, t.newPlace()))
		}
		return changes
	}
	touched := make(map[int32]bool)
	for _, c := range ready {
		touched[c.leaf] = true
	}
	for _, m := range t.cheapMerges(len(ready)) {
		if len(ready) == 0 || profit*m.cost > ready[0].gain {
			break
		}
		if !touched[m.leaf] && !touched[m.into] {
			touched[m.leaf], touched[m.into] = true, true
			merged, free := t.merge(m)
			changes = append(changes, merged, t.split(ready[0].leaf, free))
			ready = ready[1:]
		}
	}
	return changes
}

// Sprout makes a leaf of x alone, as suits a point far from every leaf. If there
// are limit leaves already, two merge first. The last change is the new leaf.
func (t *Tree) Sprout(x []float32, limit int) []Change {
	var changes []Change
	var free place
	if t.Len() >= max(limit, 2) {
		var merged Change
		merged, free = t.merge(t.cheapMerges(1)[0])
		changes = append(changes, merged)
	} else {
		free = t.newPlace()
	}
	near := free.leaf
	if free.cut >= 0 {
		near = t.Nearest(x, 1)
	}
	copy(t.means.Row(int(free.leaf)), x)
	t.leaves[free.leaf] = leaf{parent: -1, count: 1}
	t.resetAxis(free.leaf)
	if free.cut < 0 {
		t.root = ^ref(free.leaf)
	} else {
		t.divide(near, free)
	}
	return append(changes, Change{Sprouted, free.leaf, near})
}

// largest returns the n items of greatest value, greatest first, and of equal ones the first.
func largest[T any](items []T, n int, value func(T) float32) []T {
	keys := make([]uint64, len(items))
	for i, item := range items {
		keys[i] = uint64(^vec.SortKey(value(item)))<<32 | uint64(i)
	}
	top := make([]T, min(n, len(items)))
	vec.SelectLeast(keys, len(top))
	slices.Sort(keys[:len(top)])
	for i := range top {
		top[i] = items[uint32(keys[i])]
	}
	return top
}

// gain estimates how far a split would lower a leaf's squared error.
func (t *Tree) gain(i int32) float32 {
	l, axis := t.leaves[i], t.axes.Row(int(i))
	return l.count * min(l.variance, vec.Dot(axis, axis)/(l.turns*l.turns))
}

// place is an unused leaf and an unused cut; the first leaf needs no cut.
type place struct{ leaf, cut int32 }

func (t *Tree) newPlace() place {
	free := place{int32(t.Len()), int32(t.Len() - 1)}
	zero := make([]float32, t.means.Cols)
	t.leaves = append(t.leaves, leaf{})
	t.means.Append(zero)
	t.axes.Append(zero)
	if free.cut >= 0 {
		t.cuts = append(t.cuts, cut{})
		t.normals.Append(zero)
	}
	return free
}

// split moves the two halves of a leaf to the means of their points.
func (t *Tree) split(i int32, free place) Change {
	l, mean, axis := &t.leaves[i], t.means.Row(int(i)), t.axes.Row(int(i))
	l.variance = max(l.variance-t.gain(i)/l.count, l.variance/4)
	l.count /= 2
	t.leaves[free.leaf] = *l
	twin := t.means.Row(int(free.leaf))
	copy(twin, mean)
	vec.Axpy(twin, 1/l.turns, axis)
	vec.Axpy(mean, -1/l.turns, axis)
	t.resetAxis(i)
	t.resetAxis(free.leaf)
	t.divide(i, free)
	return Change{Split, free.leaf, i}
}

// divide shares the cell of leaf i with a new leaf, halfway between their means.
func (t *Tree) divide(i int32, free place) {
	old, added, normal := t.means.Row(int(i)), t.means.Row(int(free.leaf)), t.normals.Row(int(free.cut))
	copy(normal, added)
	vec.Axpy(normal, -1, old)
	unit(normal)
	t.cuts[free.cut] = cut{
		sides:     [2]ref{^ref(i), ^ref(free.leaf)},
		threshold: (vec.Dot(normal, old) + vec.Dot(normal, added)) / 2,
	}
	t.replace(t.leaves[i].parent, ^ref(i), ref(free.cut))
	t.leaves[i].parent, t.leaves[free.leaf].parent = free.cut, free.cut
}

type merge struct {
	leaf, into int32
	cost       float32 // the rise in squared error
}

// cheapMerges pairs light leaves with the leaves that would inherit their cells,
// cheapest first. It returns at least n pairs if the tree has that many.
func (t *Tree) cheapMerges(n int) []merge {
	if t.Len() < 2 || n == 0 {
		return nil
	}
	merges := make([]merge, t.Len())
	for i := range merges {
		merges[i].leaf = int32(i)
	}
	merges = largest(merges, 2*n+8, func(m merge) float32 { return -t.Count(m.leaf) })
	for k := range merges {
		m := &merges[k]
		mean := t.means.Row(int(m.leaf))
		m.into = t.nearestUnder(t.sibling(m.leaf), mean, 4)
		a, b := t.Count(m.leaf), t.Count(m.into)
		m.cost = a * b / (a + b) * vec.SqDist(mean, t.means.Row(int(m.into)))
	}
	return largest(merges, len(merges), func(m merge) float32 { return -m.cost })
}

func (t *Tree) sibling(i int32) ref {
	sides := t.cuts[t.leaves[i].parent].sides
	if sides[0] == ^ref(i) {
		return sides[1]
	}
	return sides[0]
}

func (t *Tree) merge(m merge) (Change, place) {
	gone, kept := t.leaves[m.leaf], &t.leaves[m.into]
	share := gone.count / (gone.count + kept.count)
	mean := t.means.Row(int(m.into))
	vec.Scale(mean, 1-share)
	vec.Axpy(mean, share, t.means.Row(int(m.leaf)))
	kept.count += gone.count
	kept.variance += share*(gone.variance-kept.variance) + m.cost/kept.count
	t.replace(t.cuts[gone.parent].parent, ref(gone.parent), t.sibling(m.leaf))
	return Change{Merged, m.leaf, m.into}, place{m.leaf, gone.parent}
}

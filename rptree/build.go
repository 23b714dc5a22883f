package rptree

import (
	"slices"

	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/vec"
)

// Build returns a balanced tree whose leaves are the given clusters, in order.
// Each cut is at the median along a random direction. There must be a cluster,
// and a count and a variance for each.
func Build(means Matrix, counts, variances []float32, seed uint64) *Tree {
	t := New(means.Cols, seed)
	t.means, t.axes = means.Clone(), vec.NewMatrix(means.Rows, means.Cols)
	t.normals = vec.NewMatrix(means.Rows-1, means.Cols)
	for i := range int32(means.Rows) {
		t.leaves = append(t.leaves, leaf{count: max(counts[i], 1e-6), variance: variances[i]})
		t.resetAxis(i)
	}
	t.root = t.build(knn.AllRows(means.Rows), -1)
	return t
}

func (t *Tree) build(members knn.Members, parent int32) ref {
	if len(members) == 1 {
		t.leaves[int32(members[0])].parent = parent
		return ^ref(int32(members[0]))
	}
	// The line through two random members is a direction that the data takes.
	at := int32(len(t.cuts))
	normal := t.normals.Row(int(at))
	a := int(t.random.Uint64() % uint64(len(members)))
	b := (a + 1 + int(t.random.Uint64()%uint64(len(members)-1))) % len(members)
	copy(normal, t.means.Row(members.Row(a)))
	vec.Axpy(normal, -1, t.means.Row(members.Row(b)))
	unit(normal)
	position := func(member uint64) float32 { return vec.Dot(normal, t.means.Row(int(uint32(member)))) }
	members.Project(t.means, normal)
	below, above := members.Cut(len(members) / 2)
	t.cuts = append(t.cuts, cut{parent: parent, threshold: (position(slices.Max(below)) + position(slices.Min(above))) / 2})
	sides := [2]ref{t.build(below, at), t.build(above, at)}
	t.cuts[at].sides = sides
	return ref(at)
}

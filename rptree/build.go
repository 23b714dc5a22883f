package rptree

import (
	"cmp"
	"slices"

	"github.com/wickml/wick/internal/vec"
)

// Build returns a balanced tree whose leaves are the given clusters, in order.
// Each cut is at the median along a random direction. There must be a cluster,
// and a count and a variance for each.
func Build(means Matrix, counts, variances []float32, seed uint64) *Tree {
	t := New(means.Cols, seed)
	t.means, t.axes = means.Clone(), vec.NewMatrix(means.Rows, means.Cols)
	t.normals = vec.NewMatrix(means.Rows-1, means.Cols)
	members := make([]member, means.Rows)
	for i := range int32(means.Rows) {
		t.leaves = append(t.leaves, leaf{count: max(counts[i], 1e-6), variance: variances[i]})
		t.resetAxis(i)
		members[i].leaf = i
	}
	t.root = t.build(members, -1)
	return t
}

type member struct {
	leaf     int32
	position float32
}

func (t *Tree) build(members []member, parent int32) ref {
	if len(members) == 1 {
		t.leaves[members[0].leaf].parent = parent
		return ^ref(members[0].leaf)
	}
	// The line through two random members is a direction that the data takes.
	at := int32(len(t.cuts))
	normal := t.normals.Row(int(at))
	a := int(t.random.Uint64() % uint64(len(members)))
	b := (a + 1 + int(t.random.Uint64()%uint64(len(members)-1))) % len(members)
	copy(normal, t.means.Row(int(members[a].leaf)))
	vec.Axpy(normal, -1, t.means.Row(int(members[b].leaf)))
	unit(normal)
	for i, m := range members {
		members[i].position = vec.Dot(normal, t.means.Row(int(m.leaf)))
	}
	slices.SortFunc(members, func(a, b member) int { return cmp.Compare(a.position, b.position) })
	half := len(members) / 2
	t.cuts = append(t.cuts, cut{parent: parent, threshold: (members[half-1].position + members[half].position) / 2})
	sides := [2]ref{t.build(members[:half], at), t.build(members[half:], at)}
	t.cuts[at].sides = sides
	return ref(at)
}

package knn

import "github.com/wickml/wick/internal/math/vec"

// Members is a set of rows for a tree of median cuts to divide. Each has its number
// in the low half, and in the high half a key by which it sorts.
type Members []uint64

// AllRows returns the rows below n.
func AllRows(n int) Members {
	m := make(Members, n)
	for i := range m {
		m[i] = uint64(i)
	}
	return m
}

// Row returns the number of the ith member.
func (m Members) Row(i int) int { return int(uint32(m[i])) }

// Project keys each member by its position along a direction.
func (m Members) Project(rows vec.Matrix, direction []float32) {
	for i := range m {
		m[i] = uint64(vec.SortKey(vec.Dot(direction, rows.Row(m.Row(i)))))<<32 | uint64(m.Row(i))
	}
}

// Cut parts the n members of least key from the rest.
func (m Members) Cut(n int) (below, above Members) {
	vec.SelectLeast(m, n)
	return m[:n], m[n:]
}

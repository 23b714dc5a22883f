package gradient

import (
	"slices"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// basis is the Gaussian kernel K(x, c) = exp(-gamma |x-c|²) around each centre c.
type basis struct {
	centers vec.Matrix
	gamma   float32

	// These follow from the above to the bit, however that was arrived at.
	columns vec.Matrix // the centres, transposed
	gram    vec.Matrix // the kernel between each pair of centres
	ones    []float32
}

// kernel sets dst to the kernel between x and each centre, over the largest such
// value, so that they never all vanish. It returns the least squared distance.
func (b *basis) kernel(dst, x []float32) (nearest float32) {
	// Unlike a matrix product, this is exact near zero and the same from either end.
	clear(dst)
	for j, v := range x {
		vec.AddSqDiff(dst, b.columns.Row(j), v)
	}
	vec.Scale(dst, -1)
	nearest = -vec.Max(dst)
	vec.Axpy(dst, nearest, b.ones)
	vec.Scale(dst, b.gamma)
	vec.Exp(dst)
	return nearest
}

// rebuild derives everything from the centres and gamma.
func (b *basis) rebuild() {
	n := b.centers.Rows
	b.columns, b.ones = b.centers.T(), slices.Repeat([]float32{1}, n)
	b.gram.Resize(n, n)
	vec.Parallel(n, 128, func(from, to int) {
		for i := from; i < to; i++ {
			b.kernel(b.gram.Row(i), b.centers.Row(i))
		}
	})
}

// refresh is rebuild, for when only the given centres have moved.
func (b *basis) refresh(moved []int) {
	n, gram := b.centers.Rows, b.gram.Data
	for _, i := range moved {
		for j, v := range b.centers.Row(i) {
			b.columns.Data[j*n+i] = v
		}
	}
	for _, i := range moved {
		b.kernel(b.gram.Row(i), b.centers.Row(i))
	}
	for part := range slices.Chunk(moved, 8) { // rows that stay in the cache together
		for j := range n {
			row := gram[j*n:][:n]
			for _, i := range part {
				row[i] = gram[i*n+j]
			}
		}
	}
}

// pursuitRounds is the most centres that one term is projected on.
const pursuitRounds = 3

// project adds a term to coefficients, given its kernel with each centre, which it
// spoils. Matching pursuit shares the term among the centres that best stand for
// it. The shares are positive and sum to 1, so nothing is lost or magnified.
func (b *basis) project(coefficients vec.Matrix, term, kernel []float32) {
	var centers [pursuitRounds]int
	var shares [pursuitRounds]float32
	var total float32
	n := 0
	for ; n < pursuitRounds && vec.Max(kernel) > 0.01; n++ {
		best := num.ArgMax(kernel)
		centers[n], shares[n] = best, kernel[best]
		total += shares[n]
		vec.Axpy(kernel, -shares[n], b.gram.Row(best))
	}
	for k, center := range centers[:n] {
		vec.Axpy(coefficients.Row(center), shares[k]/total, term)
	}
}

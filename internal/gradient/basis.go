package gradient

import (
	"github.com/wickml/wick/internal/num"
	"github.com/wickml/wick/internal/vec"
)

// basis is the Gaussian kernel K(x, c) = exp(-gamma |x-c|²) around each centre c.
type basis struct {
	centers vec.Matrix
	gamma   float32

	// These follow from the above, to the bit, however they were arrived at.
	columns vec.Matrix // the centres, transposed
	gram    vec.Matrix // the kernel between each pair of centres
}

// distances sets dst to the squared distance from x to each centre. Unlike a
// matrix product it is exact near zero, and gives the same bits from either end.
func (b *basis) distances(dst, x []float32) {
	clear(dst)
	for j, v := range x {
		vec.AddSqDiff(dst, b.columns.Row(j), v)
	}
}

// kernel sets dst to the kernel between x and each centre.
func (b *basis) kernel(dst, x []float32) {
	b.distances(dst, x)
	vec.Scale(dst, -b.gamma)
	vec.Exp(dst)
}

// rebuild derives everything from the centres and gamma.
func (b *basis) rebuild() {
	n := b.centers.Rows
	b.columns = b.centers.T()
	b.gram.Resize(n, n)
	vec.Parallel(n, 128, func(from, to int) {
		for i := from; i < to; i++ {
			b.kernel(b.gram.Row(i), b.centers.Row(i))
		}
	})
}

// refresh is rebuild, for when only the given centres have moved.
func (b *basis) refresh(moved []int32) {
	n := b.centers.Rows
	for _, i := range moved {
		for j, v := range b.centers.Row(int(i)) {
			b.columns.Data[j*n+int(i)] = v
		}
	}
	for _, i := range moved {
		b.kernel(b.gram.Row(int(i)), b.centers.Row(int(i)))
	}
	for j := range n {
		row := b.gram.Row(j)
		for _, i := range moved {
			row[i] = b.gram.Data[int(i)*n+j]
		}
	}
}

const mostRounds = 16

var pursuitRounds = 4

// projection stands for the kernel around some point by a few around centres.
type projection struct {
	centers [mostRounds]int32
	weights [mostRounds]float32
}

// project approximates the kernel around a point, in the kernel's own norm, by
// matching pursuit. It takes the point's kernel with each centre, and spoils it.
func (b *basis) project(residual []float32) (p projection) {
	for round := range pursuitRounds {
		size := vec.MaxAbs(residual)
		if size < 1e-3 {
			break
		}
		best := 0
		for num.Abs(residual[best]) != size {
			best++
		}
		p.centers[round], p.weights[round] = int32(best), residual[best]
		vec.Axpy(residual, -residual[best], b.gram.Row(best))
	}
	return p
}

// add adds a projected term, with the given coefficient for each class, to a function's.
func (p *projection) add(coefficients vec.Matrix, term []float32) {
	for k, weight := range p.weights {
		if weight != 0 {
			vec.Axpy(coefficients.Row(int(p.centers[k])), weight, term)
		}
	}
}

package batch

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/vec"
)

// symmetricEigen returns the eigenvalues of the finite matrix a, largest first. With lapack.EVCompute, which
// costs ten times as much as lapack.EVNone, it also returns the eigenvectors as rows.
func symmetricEigen(a Matrix, job lapack.EVJob) (values []float32, vectors Matrix) {
	n, wide := a.Rows, linalg.Widen(a)
	values = make([]float32, n)
	if job == lapack.EVCompute {
		vectors = vec.NewMatrix(n, n)
	}
	ascending, work := make([]float64, n), make([]float64, 66*n)
	if lapack64.Syev(job, wide, ascending, work, len(work)) {
		for k := range n {
			values[k] = float32(ascending[n-1-k])
			for i := range vectors.Cols {
				vectors.Row(k)[i] = float32(wide.Data[i*wide.Stride+n-1-k])
			}
		}
	}
	return values, vectors
}

// orthonormalize returns x U⁻¹, where U'U = x'x, whose columns span the same space. Columns that are nearly
// dependent, and need a ridge to be factored, come out short.
func orthonormalize(x Matrix) Matrix { return linalg.Product(x, linalg.InverseFactor(linalg.Gram(x))) }

// iterateSubspace returns size eigenpairs of an n × n operator with a spectrum in [-1, 1], of which
// the count largest are accurate.
func iterateSubspace(apply func(Matrix) Matrix, n, size, count int) (values []float32, basis Matrix) {
	basis = vec.NewMatrix(n, size)
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range basis.Data {
		basis.Data[i] = rng.Float32() - 0.5
	}
	for round := 1; ; round++ {
		basis = orthonormalize(orthonormalize(basis)) // the second mends the first one's rounding
		small := vec.NewMatrix(size, size)
		vec.MulAddT(small, basis, apply(basis))
		previous := values
		values, _ = symmetricEigen(small, lapack.EVNone)
		if round == 30 || round > 1 && values[count-1]-previous[count-1] < 1e-3*(1-values[count-1])+1e-6 {
			_, axes := symmetricEigen(small, lapack.EVCompute)
			return values, linalg.Product(basis, axes.T())
		}
		basis = chebyshev(apply, basis, min(values[size-1], 0.9999))
	}
}

// chebyshev applies a polynomial of the operator that stays within ±1 on [-1, cut] and grows to about 100 at 1,
// which is as much as a float32 basis can bear.
func chebyshev(apply func(Matrix) Matrix, x Matrix, cut float32) Matrix {
	half, middle := (cut+1)/2, (cut-1)/2
	degree := min(200, 1+int(math.Acosh(100)/math.Acosh(float64((1-middle)/half))))
	var before Matrix
	for step := range degree {
		next := apply(x)
		vec.Axpy(next.Data, -middle, x.Data)
		vec.Scale(next.Data, min(float32(step+1), 2)/half)
		if step > 0 {
			vec.Axpy(next.Data, -1, before.Data)
		}
		before, x = x, next
	}
	return x
}

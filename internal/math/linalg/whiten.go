package linalg

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/wickml/wick/internal/math/vec"
)

// Product returns a b.
func Product(a, b vec.Matrix) vec.Matrix {
	p := vec.NewMatrix(a.Rows, b.Cols)
	vec.Parallel(a.Rows, 1024, func(from, to int) { vec.Mul(p.Slice(from, to), a.Slice(from, to), b) })
	return p
}

// Widen returns the symmetric matrix a in float64.
func Widen(a vec.Matrix) blas64.Symmetric {
	n := a.Rows
	// LAPACK walks down columns, which thrashes the cache when the stride is a power of two.
	stride := n&^15 + 24
	wide := blas64.Symmetric{Uplo: blas.Upper, N: n, Stride: stride, Data: make([]float64, n*stride)}
	for i, v := range a.Data {
		wide.Data[i/n*stride+i%n] = float64(v)
	}
	return wide
}

// InverseFactor returns U⁻¹, where U'U = gram. If gram is x'x, the columns of x U⁻¹ are
// orthonormal, but that those which need a ridge to be factored come out short.
func InverseFactor(gram vec.Matrix) vec.Matrix {
	inverse := vec.NewMatrix(gram.Rows, gram.Rows)
	for ridge := 0.0; ridge < 1; ridge = max(10*ridge, 1e-6) {
		wide := Widen(gram)
		for k := range wide.N {
			wide.Data[k*wide.Stride+k] *= 1 + ridge
		}
		if u, ok := lapack64.Potrf(wide); ok && lapack64.Trtri(u) {
			for i := range u.N {
				for j := i; j < u.N; j++ {
					inverse.Row(i)[j] = float32(u.Data[i*u.Stride+j])
				}
			}
			return inverse
		}
	}
	for i := range inverse.Rows {
		inverse.Row(i)[i] = 1
	}
	return inverse
}

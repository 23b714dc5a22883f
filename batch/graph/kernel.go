package graph

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/vec"
)

// Kernel is the Nyström approximation of a Gaussian kernel K on a set of centres U:
//
//	K(x, y) ≈ φ(x)'φ(y),   φ(x)' = K(x, U) R,   R R' = (K(U, U) + 0.001 I)⁻¹.
type Kernel struct {
	// Gamma is the kernel's rate: K(x, y) = exp(-Gamma |x - y|²).
	Gamma float32

	centers *linalg.Centers
	root    Matrix // R
}

// Narrow is the width for a kernel that is to serve as a graph. A wider one joins everything to everything.
const Narrow = 0.45

// NewKernel returns the kernel that falls to 1/e at width times the usual distance from a centre to its
// tenth nearest. A width of 0 means 2.
func NewKernel(centers Matrix, width float32) (*Kernel, error) {
	m, spacing := centers.Rows, float32(1)
	if m == 0 {
		return nil, errors.New("a kernel needs at least one centre")
	}
	if rank := min(10, m-1); rank > 0 {
		spacing = cmp.Or(quantile(Options{}.others(centers, rank), rank, rank-1, 0.5), 1)
	}
	width = cmp.Or(width, 2)
	k := &Kernel{Gamma: 1 / (width * width * spacing), root: vec.NewMatrix(m, m)}
	k.centers = linalg.NewCenters(centers, k.Gamma)

	gram := mat.NewSymDense(m, nil)
	for i := range m {
		for j := range i {
			exponent := k.Gamma * vec.SqDist(centers.Row(i), centers.Row(j))
			gram.SetSym(i, j, math.Exp(-float64(min(exponent, 40))))
		}
		gram.SetSym(i, i, 1.001)
	}
	var factor mat.Cholesky
	var root mat.TriDense
	if !factor.Factorize(gram) || root.InverseTri(factor.RawU()) != nil {
		return nil, errors.New("the kernel matrix of the centres is singular")
	}
	for i := range m {
		for j := i; j < m; j++ {
			k.root.Row(i)[j] = float32(root.At(i, j))
		}
	}
	vec.Flush(k.root.Data)
	return k, nil
}

// Features returns φ(x)' for each row of x, or an error if that would take more than 2 GiB.
func (k *Kernel) Features(x Matrix) (Matrix, error) {
	if x.Rows*k.root.Rows > 1<<29 {
		return Matrix{}, fmt.Errorf("%d points by %d kernel centres do not fit in 2 GiB: use fewer of either, or AGR", x.Rows, k.root.Rows)
	}
	return k.expand(x, k.root), nil
}

// Function returns f(x) = φ(x)'w, which costs far less than Features when w has few columns.
func (k *Kernel) Function(w Matrix) func(x Matrix) Matrix {
	coefficients := vec.NewMatrix(w.Rows, w.Cols)
	vec.Mul(coefficients, k.root, w)
	return func(x Matrix) Matrix { return k.expand(x, coefficients) }
}

// expand returns K(x, U) coefficients.
func (k *Kernel) expand(x, coefficients Matrix) Matrix {
	f := vec.NewMatrix(x.Rows, coefficients.Cols)
	vec.Parallel(x.Rows, 256, func(from, to int) {
		h := vec.NewMatrix(to-from, coefficients.Rows)
		linalg.Gaussian(h, x.Slice(from, to), k.centers)
		vec.Flush(h.Data)
		vec.Mul(f.Slice(from, to), h, coefficients)
		vec.Flush(f.Slice(from, to).Data)
	})
	return f
}

// Package linalg holds the dense linear algebra that is built on package vec.
package linalg

import (
	"gonum.org/v1/gonum/mat"

	"github.com/wickml/wick/internal/vec"
)

func dense(m vec.Matrix) *mat.Dense {
	d := make([]float64, len(m.Data))
	for i, v := range m.Data {
		d[i] = float64(v)
	}
	return mat.NewDense(m.Rows, m.Cols, d)
}

func store(dst vec.Matrix, m mat.Matrix) {
	for i := range dst.Rows {
		for j := range dst.Cols {
			dst.Row(i)[j] = float32(m.At(i, j))
		}
	}
}

// PCA returns the mean of x's rows, its leading principal directions as columns, and their variances.
func PCA(x vec.Matrix, dims int, _ uint64) (mean []float32, basis vec.Matrix, variances []float32) {
	mean = make([]float32, x.Cols)
	for i := range x.Rows {
		vec.Axpy(mean, 1/float32(x.Rows), x.Row(i))
	}
	x = x.Clone()
	for i := range x.Rows {
		vec.Axpy(x.Row(i), -1, mean)
	}
	var eig mat.EigenSym
	eig.Factorize(mat.NewSymDense(x.Cols, dense(Gram(x)).RawMatrix().Data), true)
	values := eig.RawValues()
	var columns vec.Matrix
	columns.Cols = x.Cols
	for j := x.Cols - 1; j >= max(0, x.Cols-dims) && values[j] > 1e-6*values[x.Cols-1]; j-- {
		column := make([]float32, x.Cols)
		for i := range column {
			column[i] = float32(eig.RawQ().At(i, j))
		}
		columns.Append(column)
		variances = append(variances, float32(values[j])/float32(x.Rows))
	}
	return mean, columns.T(), variances
}

// Gram returns x'x.
func Gram(x vec.Matrix) vec.Matrix {
	g := vec.NewMatrix(x.Cols, x.Cols)
	vec.MulAddT(g, x, x)
	return g
}

// Factor is the Cholesky factor of a matrix.
type Factor struct{ chol mat.Cholesky }

// Cholesky factors the symmetric matrix a, and reports whether it is positive definite.
func Cholesky(a vec.Matrix) (*Factor, bool) {
	f := new(Factor)
	return f, f.chol.Factorize(mat.NewSymDense(a.Rows, dense(a).RawMatrix().Data))
}

// Solve replaces b by the solution x of a x = b.
func (f *Factor) Solve(b vec.Matrix) {
	var x mat.Dense
	_ = f.chol.SolveTo(&x, dense(b)) // only warns of a poor condition number
	store(b, &x)
}

// Inverse returns the inverse of the factored matrix.
func (f *Factor) Inverse() vec.Matrix {
	n := f.chol.SymmetricDim()
	inv := vec.NewMatrix(n, n)
	for i := range n {
		inv.Row(i)[i] = 1
	}
	f.Solve(inv)
	return inv
}

// Centers are the centres of a Gaussian kernel.
type Centers struct {
	rows  vec.Matrix
	gamma float32
}

// NewCenters prepares a copy of centers for Gaussian.
func NewCenters(centers vec.Matrix, gamma float32) *Centers { return &Centers{centers.Clone(), gamma} }

// Gaussian sets dst[i][j] = exp(-gamma |x_i - c_j|²).
func Gaussian(dst, x vec.Matrix, c *Centers) {
	for i := range x.Rows {
		for j := range c.rows.Rows {
			dst.Row(i)[j] = -c.gamma * vec.SqDist(x.Row(i), c.rows.Row(j))
		}
	}
	vec.Exp(dst.Data)
}

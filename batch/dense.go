package batch

import (
	"errors"
	"slices"

	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/vec"
)

// leastSquares returns the w that minimises |x w - y|² + w' penalty w.
func leastSquares(x, y, penalty Matrix) (Matrix, error) {
	w := vec.NewMatrix(x.Cols, y.Cols)
	if x.Cols == 0 {
		return w, nil
	}
	normal := linalg.Gram(x)
	vec.Axpy(normal.Data, 1, penalty.Data)
	vec.MulAddT(w, x, y)
	return w, solveDense(normal, w)
}

// ridge is leastSquares after taking the mean row, center, from x, and y's own from y. It overwrites x.
func ridge(x, y, penalty Matrix) (w Matrix, center []float32, err error) {
	center, y = linalg.ColumnMeans(x), y.Clone()
	addToRows(x, -1, center)
	addToRows(y, -1, linalg.ColumnMeans(y))
	w, err = leastSquares(x, y, penalty)
	return w, center, err
}

// withIntercept turns f(x) = φ(x)'w into (φ(x) - center)'w + offset.
func withIntercept(f Model, w Matrix, center, offset []float32) Model {
	intercept := slices.Clone(offset)
	for k, c := range center {
		vec.Axpy(intercept, -c, w.Row(k))
	}
	return func(x Matrix) Matrix {
		scores := f(x)
		addToRows(scores, 1, intercept)
		return scores
	}
}

// solveDense replaces b by a⁻¹b. Where rounding or a Nyström graph has left a indefinite, it adds a growing
// ridge to a's diagonal.
func solveDense(a, b Matrix) error {
	for ridge := float32(1e-6); ridge < 1; ridge *= 10 {
		if factor, ok := linalg.Cholesky(a.Clone()); ok {
			factor.Solve(b)
			return nil
		}
		largest := vec.Max(a.Data)
		for k := range a.Rows {
			a.Row(k)[k] += ridge * largest
		}
	}
	return errors.New("the regulariser is not positive definite")
}

func addToRows(m Matrix, scale float32, row []float32) {
	for i := range m.Rows {
		vec.Axpy(m.Row(i), scale, row)
	}
}

func scaleColumns(m Matrix, scale []float32) {
	for i := range m.Rows {
		vec.MulElems(m.Row(i), scale)
	}
}

// scaleRows multiplies row i of m by scale[i], and returns m.
func scaleRows(m Matrix, scale []float32) Matrix {
	for i := range m.Rows {
		vec.Scale(m.Row(i), scale[i])
	}
	return m
}

func ones(n int) []float32 { return slices.Repeat([]float32{1}, n) }

func indexes(n int) []int {
	v := make([]int, n)
	for i := range v {
		v[i] = i
	}
	return v
}

func indicator(b bool) float32 {
	if b {
		return 1
	}
	return 0
}

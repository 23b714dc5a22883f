package linalg

import (
	"math"

	"github.com/wickml/wick/internal/math/vec"
)

// leaf is the size of triangle below which recursion gives way to row operations.
const leaf = 16

// Factor is the upper triangular U for which a symmetric matrix is U'U.
type Factor struct {
	u vec.View // undefined below the diagonal
}

// Cholesky factors the symmetric matrix a in place, reading only its upper triangle. It reports
// false if a is not positive definite to the precision of float32.
// The diagonal of a should lie between 1e-20 and 1e20.
func Cholesky(a vec.Matrix) (*Factor, bool) {
	if a.Rows != a.Cols {
		panic("linalg: matrix is not square")
	}
	diagonal := make([]float32, a.Rows)
	for i := range diagonal {
		if diagonal[i] = a.Row(i)[i]; !vec.Finite(a.Row(i)[i:]) {
			return nil, false
		}
	}
	if !factor(a.View(), diagonal) {
		return nil, false
	}
	return &Factor{a.View()}, true
}

// quarter splits a square at about its middle, and returns the parts on and above the diagonal.
func quarter(a vec.View) (first, corner, second vec.View) {
	n, half := a.Rows, (a.Rows/2+leaf-1)/leaf*leaf
	top := a.RowRange(0, half)
	return top.ColRange(0, half), top.ColRange(half, n), a.RowRange(half, n).ColRange(half, n)
}

// factor replaces the upper triangle of a by its factor. diagonal is the same part
// of the matrix's diagonal as it was given.
func factor(a vec.View, diagonal []float32) bool {
	if a.Rows <= leaf {
		return factorLeaf(a, diagonal)
	}
	first, corner, second := quarter(a)
	if !factor(first, diagonal) {
		return false
	}
	inBands(corner, func(b vec.View) { forward(first, b, true) })
	upperBands(second.Cols, func(from, to int) {
		second.RowRange(0, to).ColRange(from, to).MulSub(corner.ColRange(0, to).T(), corner.ColRange(from, to))
	})
	return factor(second, diagonal[first.Rows:])
}

func factorLeaf(a vec.View, diagonal []float32) bool {
	// A pivot that has lost this much is rounding noise.
	const noise = 1e-6
	for i := range a.Rows {
		row := a.Row(i)
		if !(row[i] > 0 && row[i] > noise*diagonal[i]) {
			return false
		}
		vec.Scale(row[i:], float32(1/math.Sqrt(float64(row[i]))))
		vec.Flush(row[i+1:])
		for j := i + 1; j < a.Rows; j++ {
			vec.Axpy(a.Row(j)[j:], -row[j], row[j:])
		}
	}
	return true
}

// inBands calls work in parallel on contiguous copies of bands of b's columns, and copies them back.
func inBands(b vec.View, work func(vec.View)) {
	vec.Parallel(b.Cols, band, func(from, to int) {
		scratch := scratchPool.Get().(*vec.Matrix)
		defer scratchPool.Put(scratch)
		scratch.Resize(b.Rows, to-from)
		part := scratch.View()
		part.Copy(b.ColRange(from, to))
		work(part)
		b.ColRange(from, to).Copy(part)
	})
}

// forward replaces b by the solution x of u'x = b. Where x goes on into further
// products, flush keeps them from being slowed by denormals.
func forward(u, b vec.View, flush bool) {
	if u.Rows > leaf {
		first, corner, second := quarter(u)
		top, bottom := b.RowRange(0, first.Rows), b.RowRange(first.Rows, b.Rows)
		forward(first, top, flush)
		bottom.MulSub(corner.T(), top)
		forward(second, bottom, flush)
		return
	}
	for i := range u.Rows {
		row, x := u.Row(i), b.Row(i)
		vec.Scale(x, 1/row[i])
		if flush {
			vec.Flush(x)
		}
		for j := i + 1; j < u.Rows; j++ {
			vec.Axpy(b.Row(j), -row[j], x)
		}
	}
}

// backward replaces b by the solution x of u x = b.
func backward(u, b vec.View) {
	if u.Rows > leaf {
		first, corner, second := quarter(u)
		top, bottom := b.RowRange(0, first.Rows), b.RowRange(first.Rows, b.Rows)
		backward(second, bottom)
		top.MulSub(corner, bottom)
		backward(first, top)
		return
	}
	for i := u.Rows - 1; i >= 0; i-- {
		row, x := u.Row(i), b.Row(i)
		for j := i + 1; j < u.Rows; j++ {
			vec.Axpy(x, -row[j], b.Row(j))
		}
		vec.Scale(x, 1/row[i])
	}
}

// Solve replaces b by the solution x of a x = b, where a is the factored matrix.
func (f *Factor) Solve(b vec.Matrix) {
	if b.Rows != f.u.Rows {
		panic("linalg: shapes do not match")
	}
	inBands(b.View(), func(part vec.View) {
		forward(f.u, part, false)
		backward(f.u, part)
	})
}

// InverseDiagonal returns the diagonal of the inverse of the factored matrix.
func (f *Factor) InverseDiagonal() []float32 {
	// The inverse is W'W, where W, the inverse of U', is lower triangular.
	n := f.u.Rows
	diagonal := make([]float32, n)
	vec.Parallel(n, band, func(from, to int) {
		columns := scratchPool.Get().(*vec.Matrix)
		defer scratchPool.Put(columns)
		columns.Resize(n-from, to-from)
		clear(columns.Data)
		for i := range columns.Cols {
			columns.Row(i)[i] = 1
		}
		forward(f.u.RowRange(from, n).ColRange(from, n), columns.View(), true)
		for i := range columns.Rows {
			vec.AddSqDiff(diagonal[from:to], columns.Row(i), 0)
		}
	})
	return diagonal
}

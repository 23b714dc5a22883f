package linalg

import (
	"sync"

	"github.com/wickml/wick/internal/math/vec"
)

// Centers are the centres of a Gaussian kernel. They are safe for concurrent use.
type Centers struct {
	gamma float32
	mean  []float32
	count int
	// expanded has a column for each centre c: 2 gamma c, then 1, then -gamma |c|²,
	// with the mean taken from c. Where that would be inexact, plain has c itself.
	expanded vec.Panels
	plain    vec.Matrix
}

// NewCenters prepares a copy of centers for Gaussian.
func NewCenters(centers vec.Matrix, gamma float32) *Centers {
	// Expanding |x-c|² makes it a matrix product, but leaves an error in proportion
	// to |c|². Up to this exponent, that is within about 1e-4 of the kernel's value.
	const maxExponent = 128

	c := &Centers{gamma: gamma, mean: ColumnMeans(centers), count: centers.Rows}
	column := make([]float32, centers.Cols+2)
	c.expanded.Reset(len(column))
	for i := range centers.Rows {
		exponent := c.center(column, centers.Row(i))
		if !(exponent >= -maxExponent) {
			c.expanded, c.plain = vec.Panels{}, centers.T()
			break
		}
		vec.Scale(column, 2*gamma)
		column[centers.Cols], column[centers.Cols+1] = 1, exponent
		c.expanded.Append(column)
	}
	return c
}

// center writes x less the mean to the start of dst, and returns -gamma times its squared length.
func (c *Centers) center(dst, x []float32) float32 {
	dst = dst[:len(c.mean)]
	copy(dst, x)
	vec.Axpy(dst, -1, c.mean)
	return -c.gamma * vec.SqDist(x, c.mean)
}

var scratchPool = sync.Pool{New: func() any { return new(vec.Matrix) }}

// Gaussian sets dst[i][j] = exp(-gamma |x_i - c_j|²). It uses one core.
func Gaussian(dst, x vec.Matrix, c *Centers) {
	if dst.Rows != x.Rows || dst.Cols != c.count || dst.Cols > 0 && x.Cols != len(c.mean) {
		panic("linalg: shapes do not match")
	}
	if dst.Cols == 0 {
		return
	}
	if c.expanded.Cols == 0 {
		for i := range x.Rows {
			c.direct(dst.Row(i), x.Row(i))
		}
		return
	}
	const chunk = 96 // rows whose results stay in the cache between the two steps
	points := scratchPool.Get().(*vec.Matrix)
	defer scratchPool.Put(points)
	for from := 0; from < x.Rows; from += chunk {
		out := dst.Slice(from, min(from+chunk, x.Rows))
		points.Resize(out.Rows, x.Cols+2)
		for i := range out.Rows {
			row := points.Row(i)
			row[x.Cols], row[x.Cols+1] = c.center(row, x.Row(from+i)), 1
		}
		c.expanded.Mul(out, *points)
		vec.Exp(out.Data)
	}
}

func (c *Centers) direct(dst, x []float32) {
	clear(dst)
	for j, v := range x {
		vec.AddSqDiff(dst, c.plain.Row(j), v)
	}
	vec.Scale(dst, -c.gamma)
	vec.Exp(dst)
}

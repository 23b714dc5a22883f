package linalg

import (
	"sync"

	"github.com/wickml/wick/internal/math/vec"
)

// Centers are the centres of a Gaussian kernel. They are safe for concurrent use.
type Centers struct {
	gamma float32
	mean  []float32
	// columns has a column for each centre c. If expanded, it is 2 gamma c, then 1,
	// then -gamma |c|², with the mean taken from c. Otherwise it is c itself.
	columns  vec.Matrix
	expanded bool
}

// NewCenters prepares a copy of centers for Gaussian.
func NewCenters(centers vec.Matrix, gamma float32) *Centers {
	// Expanding |x-c|² makes it a matrix product, but leaves an error in proportion
	// to |c|². Up to this exponent, that is within about 1e-4 of the kernel's value.
	const maxExponent = 128

	c := &Centers{gamma: gamma, mean: ColumnMeans(centers), expanded: true}
	rows := vec.NewMatrix(centers.Rows, centers.Cols+2)
	for i := range centers.Rows {
		row := rows.Row(i)
		exponent := c.center(row, centers.Row(i))
		if !(exponent >= -maxExponent) {
			return &Centers{gamma: gamma, mean: c.mean, columns: centers.T()}
		}
		vec.Scale(row, 2*gamma)
		row[centers.Cols], row[centers.Cols+1] = 1, exponent
	}
	c.columns = rows.T()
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
	if dst.Rows != x.Rows || dst.Cols != c.columns.Cols || dst.Cols > 0 && x.Cols != len(c.mean) {
		panic("linalg: shapes do not match")
	}
	if dst.Cols == 0 {
		return
	}
	if !c.expanded {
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
		vec.Mul(out, *points, c.columns)
		vec.Exp(out.Data)
	}
}

func (c *Centers) direct(dst, x []float32) {
	clear(dst)
	for j, v := range x {
		vec.AddSqDiff(dst, c.columns.Row(j), v)
	}
	vec.Scale(dst, -c.gamma)
	vec.Exp(dst)
}

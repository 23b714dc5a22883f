package gaussian

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// Quadratic is regularised discriminant analysis (Friedman, 1989). It never changes.
type Quadratic struct {
	means      vec.Matrix // a row a class
	precisions vec.Matrix // of each class in turn, over twice the temperature
	bias       []float32
}

// borrowed is the number of points, for each dimension, as which the shared covariance
// counts in that of each class.
const borrowed = 0.2

// Quadratic gives each class a covariance of its own, from the points that c was made of.
// It returns nil if one is singular.
func (c *Classes) Quadratic(x vec.Matrix, class []int32, weight []float32, temperature float32) *Quadratic {
	dims := x.Cols
	q := &Quadratic{c.Means, vec.NewMatrix(len(c.Counts)*dims, dims), logPriors(c.Counts)}
	for k, count := range c.Counts {
		own, lent := c.scatter(x, class, weight, int32(k)), borrowed*float32(dims)+1
		vec.Axpy(own.Data, lent, c.Within.Data)
		vec.Scale(own.Data, 1/(count+lent))
		factor, ok := linalg.Cholesky(own)
		if !ok {
			return nil
		}
		precision := q.precisions.Slice(k*dims, (k+1)*dims)
		for j := range dims {
			precision.Row(j)[j] = 0.5 / temperature
			q.bias[k] -= num.Log(own.Row(j)[j]) // the factor's diagonal gives the determinant
		}
		factor.Solve(precision)
	}
	vec.Scale(q.bias, 1/temperature)
	if !vec.Finite(q.precisions.Data) || !vec.Finite(q.bias) {
		return nil
	}
	return q
}

// Chances makes dst the chance of each class at each row of x. It uses a and b as scratch space.
func (q *Quadratic) Chances(dst *vec.Matrix, x vec.Matrix, a, b *vec.Matrix) {
	dst.Resize(x.Rows, num.Padded(len(q.bias)))
	a.Resize(x.Rows, x.Cols)
	b.Resize(x.Rows, x.Cols)
	for k, bias := range q.bias {
		copy(a.Data, x.Data)
		for i := range x.Rows {
			vec.Axpy(a.Row(i), -1, q.means.Row(k))
		}
		vec.Mul(*b, *a, q.precisions.Slice(k*x.Cols, (k+1)*x.Cols))
		for i := range x.Rows {
			dst.Row(i)[k] = bias - min(vec.Dot(a.Row(i), b.Row(i)), -num.Never/8)
		}
	}
	num.Softmax(*dst, len(q.bias))
}

// Code stores or restores a model of the given dimensions, and at most the given classes.
func (q *Quadratic) Code(c *codec.Coder, dims, classes int) {
	c.Matrix(&q.means)
	c.Matrix(&q.precisions)
	codec.Numbers(c, &q.bias)
	c.Check(len(q.bias) <= classes && q.means.Rows == len(q.bias) && q.means.Cols == dims &&
		q.precisions.Rows == dims*len(q.bias) && q.precisions.Cols == dims, "the quadratic model has the wrong shape")
}

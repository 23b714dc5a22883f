// Package ridge classifies by kernel ridge regression on labelled points alone.
// It is the ambient term of manifold regularization: where classes overlap it
// beats any graph, and its leave-one-out scores come in closed form.
package ridge

import (
	"sync"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

const penalty = 0.08

// Problem is a set of labelled points.
type Problem struct {
	Points  vec.Matrix
	Class   []int32
	Weight  []float32 // in (0, 1]; nil for all ones
	Classes int
}

// Model scores a point by f(x) = sum_i a_i exp(-gamma |x - x_i|²), where a
// solves (K + penalty/weight) a = Y - mean(Y).
type Model struct {
	points  vec.Matrix
	gamma   float32
	coeffs  vec.Matrix // a row a point; a column a class, padded
	centers *linalg.Centers
}

// Unsolved returns a model of some points that has no classes.
func Unsolved(points vec.Matrix, gamma float32) *Model {
	return &Model{points: points, gamma: gamma, centers: linalg.NewCenters(points, gamma)}
}

// Fit solves p, which must have a point. If heldOut is not nil, it is set to the
// scores that each point would get from the others alone.
func Fit(p Problem, gamma float32, heldOut *vec.Matrix) *Model {
	n := p.Points.Rows
	m := Unsolved(p.Points, gamma)
	m.coeffs = p.targets()
	if heldOut != nil {
		*heldOut = m.coeffs.Clone()
	}
	kernel := kernels.Get().(*vec.Matrix)
	defer kernels.Put(kernel)
	kernel.Resize(n, n)
	factor := m.factor(p, *kernel)
	factor.Solve(m.coeffs)
	if heldOut != nil {
		for i, inverse := range factor.InverseDiagonal() {
			vec.Axpy(heldOut.Row(i), -1/inverse, m.coeffs.Row(i))
		}
	}
	return m
}

var kernels = sync.Pool{New: func() any { return new(vec.Matrix) }}

// factor returns the factor of p's kernel matrix, in the memory of kernel.
func (m *Model) factor(p Problem, kernel vec.Matrix) *linalg.Factor {
	// Rounding can spoil the kernel matrix of far-flung points. A heavier
	// diagonal mends it, and dominates once it passes the number of points.
	for load := float32(penalty); ; load *= 8 {
		vec.Parallel(kernel.Rows, 192, func(from, to int) { linalg.Gaussian(kernel.Slice(from, to), p.Points.Slice(from, to), m.centers) })
		if load > 8*float32(kernel.Rows) {
			clear(kernel.Data)
		}
		for i := range kernel.Rows {
			kernel.Row(i)[i] = 1 + load/p.weight(i)
		}
		if factor, ok := linalg.Cholesky(kernel); ok {
			return factor
		}
	}
}

func (p Problem) weight(i int) float32 {
	if p.Weight == nil || !(p.Weight[i] <= 1) {
		return 1
	}
	return max(p.Weight[i], 1e-4)
}

// targets returns the one-hot labels less their weighted mean.
func (p Problem) targets() vec.Matrix {
	y := vec.NewMatrix(len(p.Class), num.Padded(p.Classes))
	mean := make([]float32, y.Cols)
	for i, class := range p.Class {
		mean[class] += p.weight(i)
	}
	vec.Scale(mean, -1/vec.Sum(mean))
	for i, class := range p.Class {
		copy(y.Row(i), mean)
		y.Row(i)[class]++
	}
	return y
}

// Points returns the labelled points, which must not be changed.
func (m *Model) Points() vec.Matrix { return m.points }

// Columns returns the width of the model's scores.
func (m *Model) Columns() int { return m.coeffs.Cols }

// Score makes dst the scores of x's rows. It uses kernel as scratch space.
func (m *Model) Score(dst *vec.Matrix, x vec.Matrix, kernel *vec.Matrix) {
	kernel.Resize(x.Rows, m.points.Rows)
	linalg.Gaussian(*kernel, x, m.centers)
	dst.Resize(x.Rows, m.coeffs.Cols)
	vec.Mul(*dst, *kernel, m.coeffs)
}

// Distance returns the squared distance from x to the nearest labelled point.
func (m *Model) Distance(x []float32) float32 {
	nearest := vec.SqDist(x, m.points.Row(0))
	for i := 1; i < m.points.Rows; i++ {
		nearest = min(nearest, vec.SqDist(x, m.points.Row(i)))
	}
	return nearest
}

// Code stores or restores a model of points with the given dimensions.
func (m *Model) Code(c *codec.Coder, dims int) {
	c.Matrix(&m.points)
	c.Matrix(&m.coeffs)
	c.Float(&m.gamma)
	c.Check(m.points.Rows > 0 && m.points.Cols == dims && (m.coeffs.Rows == m.points.Rows || m.coeffs.Cols == 0), "the kernel model has the wrong shape")
	if c.Reading() {
		m.centers = linalg.NewCenters(m.points, m.gamma)
	}
}

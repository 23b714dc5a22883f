// Package gaussian classifies by a normal distribution for each class: discriminant
// analysis on labelled points, and a mixture refined on unlabelled ones.
package gaussian

import (
	"github.com/wickml/wick/internal/learn/logistic"
	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// Classes is some weighted points, summed by class.
type Classes struct {
	Counts []float32
	Means  vec.Matrix // a row a class
	Within vec.Matrix // the covariance about them, shrunk towards a sphere
}

// Labelled returns the classes of the rows of x.
func Labelled(x vec.Matrix, class []int32, weight []float32, classes int) *Classes {
	c := &Classes{Counts: make([]float32, classes), Means: vec.NewMatrix(classes, x.Cols)}
	for i, k := range class {
		c.Counts[k] += weight[i]
		vec.Axpy(c.Means.Row(int(k)), weight[i], x.Row(i))
	}
	c.divide()
	c.Within = c.scatter(x, class, weight, -1)
	freedom := max(vec.Sum(c.Counts)-float32(classes), 1)
	vec.Scale(c.Within.Data, 1/freedom)
	shrink(c.Within, shrinkage(c.Within, freedom))
	return c
}

// divide turns sums into means.
func (c *Classes) divide() {
	for k, count := range c.Counts {
		vec.Scale(c.Means.Row(k), 1/max(count, 1e-6))
	}
}

// scatter returns the weighted sum of squares about their means of one class's rows, or of all for -1.
func (c *Classes) scatter(x vec.Matrix, class []int32, weight []float32, only int32) vec.Matrix {
	deviations := vec.NewMatrix(1, x.Cols)
	for i, k := range class {
		if only < 0 || k == only {
			deviations.Append(x.Row(i))
			row := deviations.Row(deviations.Rows - 1)
			vec.Axpy(row, -1, c.Means.Row(int(k)))
			vec.Scale(row, num.Sqrt(weight[i]))
		}
	}
	return linalg.Gram(deviations)
}

func trace(m vec.Matrix) (sum float32) {
	for j := range m.Rows {
		sum += m.Row(j)[j]
	}
	return sum
}

// shrinkage returns the oracle approximating shrinkage of a covariance of n points (Chen,
// Wiesel, Eldar and Hero, 2010).
func shrinkage(s vec.Matrix, n float32) float32 {
	sum, squares := trace(s), vec.Dot(s.Data, s.Data)
	return min(1, (squares+sum*sum)/max((n+1)*(squares-sum*sum/float32(s.Rows)), 1e-30))
}

// shrink moves a covariance towards the sphere of the same total variance.
func shrink(s vec.Matrix, share float32) {
	sphere := trace(s) / float32(s.Rows)
	vec.Scale(s.Data, 1-share)
	for j := range s.Rows {
		s.Row(j)[j] += max(share, 1e-4)*sphere + 1e-10
	}
}

// logPriors returns the logarithms of the counts, with a few more for each class that has any.
func logPriors(counts []float32) []float32 {
	priors := make([]float32, len(counts))
	for k, count := range counts {
		if priors[k] = num.Log(count + 3); count == 0 {
			priors[k] = num.Never
		}
	}
	return priors
}

// Linear returns the posterior under the shared covariance, with its logits divided by
// temperature; or nil, if the covariance is singular.
func (c *Classes) Linear(temperature float32) *logistic.Model {
	factor, ok := linalg.Cholesky(c.Within.Clone())
	if !ok {
		return nil
	}
	m := &logistic.Model{Weights: vec.NewMatrix(c.Means.Cols, num.Padded(c.Means.Rows)), Bias: logPriors(c.Counts)}
	m.Weights.View().ColRange(0, c.Means.Rows).Copy(c.Means.View().T())
	factor.Solve(m.Weights)
	directions := m.Weights.T()
	for k := range m.Bias {
		m.Bias[k] -= vec.Dot(c.Means.Row(k), directions.Row(k)) / 2
	}
	vec.Scale(m.Weights.Data, 1/temperature)
	vec.Scale(m.Bias, 1/temperature)
	if !vec.Finite(m.Weights.Data) || !vec.Finite(m.Bias) {
		return nil
	}
	return m
}

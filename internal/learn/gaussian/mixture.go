package gaussian

import (
	"slices"

	"github.com/wickml/wick/internal/learn/logistic"
	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

const (
	refinements = 4
	// In each class's mean, all the unlabelled points together count as this many labels.
	// Real classes are not normal, so they must not drown the labels.
	unlabelledPerClass = 12
	// mixtureShrinkage holds the covariance half way to a sphere. Its points are many, but
	// their classes are guesses, which make it look surer than it is.
	mixtureShrinkage = 0.5
	balancings       = 3
)

// Refine fits a mixture with one covariance by expectation maximisation. It starts from
// the labelled classes c and the chances of each class at the unlabelled rows of x, which
// it spoils. It returns the posterior, or nil.
func (c *Classes) Refine(x, chances vec.Matrix, temperature float32) (m *logistic.Model) {
	squares, classes := linalg.Gram(x), len(c.Counts)
	weight := min(1, unlabelledPerClass*float32(classes)/float32(x.Rows))
	for round := range refinements {
		counts := c.balance(chances)
		sums := vec.NewMatrix(chances.Cols, x.Cols)
		vec.Parallel(sums.Rows, 96, func(from, to int) { sums.Slice(from, to).View().Mul(chances.View().ColRange(from, to).T(), x.View()) })
		next := &Classes{Counts: make([]float32, classes), Means: sums.Slice(0, classes).Clone(), Within: squares.Clone()}
		vec.Scale(next.Means.Data, weight)
		for k, count := range c.Counts {
			next.Counts[k] = count + weight*counts[k]
			vec.Axpy(next.Means.Row(k), count, c.Means.Row(k))
			vec.Scale(sums.Row(k), 1/num.Sqrt(max(counts[k], 1e-6)))
		}
		next.divide()
		vec.Axpy(next.Within.Data, -1, linalg.Gram(sums).Data)
		vec.Scale(next.Within.Data, 1/float32(x.Rows))
		shrink(next.Within, mixtureShrinkage)
		if round == refinements-1 {
			return next.Linear(temperature)
		}
		if m = next.Linear(1); m == nil {
			break
		}
		m.AllChances(chances, x)
	}
	return nil
}

// balance scales chances so that each class takes about its share of the labels, and
// returns how many rows it then has. Otherwise a few classes swallow their neighbours.
func (c *Classes) balance(chances vec.Matrix) (counts []float32) {
	priors := vec.Matrix{Rows: 1, Cols: chances.Cols, Data: append(logPriors(c.Counts), make([]float32, chances.Cols-len(c.Counts))...)}
	num.Softmax(priors, len(c.Counts))
	// Rows are scaled only at the end, so that each round reads them once.
	factors := slices.Repeat([]float32{1}, chances.Cols)
	for round := 0; ; round++ {
		counts = make([]float32, chances.Cols)
		for i := range chances.Rows {
			row := chances.Row(i)
			scale := 1 / max(vec.Dot(row, factors), 1e-30)
			if vec.Axpy(counts, scale, row); round == balancings {
				vec.MulElems(row, factors)
				vec.Scale(row, scale)
				vec.Flush(row)
			}
		}
		if vec.MulElems(counts, factors); round == balancings {
			return counts
		}
		for k, count := range counts {
			factors[k] *= priors.Data[k] * float32(chances.Rows) / (count + 1e-3)
		}
	}
}

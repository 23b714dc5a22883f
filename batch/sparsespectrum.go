package batch

import (
	"math"
	"slices"

	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/vec"
)

const pathLength = 18 // penalties on the lasso path, each half the last: down to 4e-6 of the largest

// Regress learns a value for each node by compressive sensing (Zhu, Goldberg and Khot, 2009): it seeks
// f = Ψα with few non-zero α, which need not be smooth, by minimising
//
//	|Ψl α - y|²/2 + t Σ c_k |α_k|.
//
// Cross-validation chooses t, and chooses between c_k = 1 and the smoothing c_k = √λ_k. Where the values are truly
// sparse it takes c_k = 1 and a vanishing t, which is the paper's l1 recovery.
func (s *Spectrum) Regress(targets Targets) (Matrix, error) {
	if err := targets.check(s.Vectors.Rows); err != nil {
		return Matrix{}, err
	}
	bestCosts, bestSteps, least := s.smoothCosts(), pathLength, math.Inf(1)
	if len(targets.Rows) > 1 {
		for _, costs := range [][]float64{s.smoothCosts(), slices.Repeat([]float64{1}, len(s.Values))} {
			for step, miss := range s.crossValidate(targets, costs) {
				if miss < least {
					bestCosts, bestSteps, least = costs, step+1, miss
				}
			}
		}
	}
	alpha := vec.NewMatrix(len(s.Values), 1)
	s.newLasso(targets.Rows, bestCosts).walk(alpha.Data, targets.Values, bestSteps, func(int) {})
	return linalg.Product(s.Vectors, alpha), nil
}

// crossValidate returns, for each step of the path, the median over the folds of the held-out squared error.
func (s *Spectrum) crossValidate(targets Targets, costs []float64) []float64 {
	count := min(folds, len(targets.Rows))
	misses := make([][]float64, pathLength)
	for step := range misses {
		misses[step] = make([]float64, count)
	}
	vec.Parallel(count, 1, func(fold, _ int) {
		train, held := targets.split(fold, count)
		alpha := make([]float32, len(s.Values))
		s.newLasso(train.Rows, costs).walk(alpha, train.Values, pathLength, func(step int) {
			for i, row := range held.Rows {
				miss := float64(vec.Dot(s.Vectors.Row(row), alpha) - held.Values[i])
				misses[step][fold] += miss * miss
			}
		})
	})
	medians := make([]float64, pathLength)
	for step, byFold := range misses {
		slices.Sort(byFold)
		medians[step] = byFold[count/2]
	}
	return medians
}

// Classify returns the nodes' scores by the lasso of [Spectrum.Regress] on each class's indicator. Classes are
// rarely sparse in the spectrum but mostly smooth, so c_k = √λ_k, and t is 1/128 of the least that gives α = 0.
func (s *Spectrum) Classify(labels Labels) (Matrix, error) {
	if err := labels.check(s.Vectors.Rows); err != nil {
		return Matrix{}, err
	}
	l, y := s.newLasso(labels.Rows, s.smoothCosts()), labels.balanced().T()
	alpha := vec.NewMatrix(labels.Classes, len(s.Values))
	vec.Parallel(labels.Classes, 1, func(class, _ int) { l.walk(alpha.Row(class), y.Row(class), 7, func(int) {}) })
	return linalg.Product(s.Vectors, alpha.T()), nil
}

// smoothCosts returns √λ, raised enough that no eigenvector is nearly free.
func (s *Spectrum) smoothCosts() []float64 {
	costs := make([]float64, len(s.Values))
	for k, value := range s.Values {
		costs[k] = math.Sqrt(float64(value+s.Values[min(len(s.Values)-1, 100)]/100) + 1e-9)
	}
	return costs
}

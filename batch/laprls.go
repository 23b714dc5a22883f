package batch

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/vec"
)

// Regress is Laplacian regularized least squares with a free intercept:
//
//	w = (Φl'Φl + R)⁻¹ Φl'y,
//
// where Φl and y are centred on the labelled rows and w'Rw is the regulariser. How far a regression should be
// shrunk depends on its noise, so unless the options set a weight, cross-validation scales R by a power of ten.
func (m *Manifold) Regress(targets Targets) (Model, error) {
	if err := targets.check(m.features.Rows); err != nil {
		return nil, err
	}
	scale := float32(1)
	if !m.pinned && len(targets.Rows) >= folds {
		scale = m.bestScale(targets)
	}
	w, center, err := m.regress(targets, scale)
	if err != nil {
		return nil, err
	}
	return withIntercept(m.kernel.Function(w), w, center, linalg.ColumnMeans(targets.column())), nil
}

func (m *Manifold) regress(targets Targets, scale float32) (w Matrix, center []float32, err error) {
	penalty := m.penalty.Clone()
	vec.Scale(penalty.Data, scale)
	return ridge(vec.Select(m.features, targets.Rows), targets.column(), penalty)
}

// bestScale stands for the ratio of noise to signal, which a few thousand labels tell well enough.
func (m *Manifold) bestScale(targets Targets) float32 {
	_, targets = targets.split(0, 1+len(targets.Rows)/2000)
	scales := []float32{10, 1, 0.1, 0.01, 0.001}
	misses := make([]float64, len(scales))
	vec.Parallel(len(scales), 1, func(s, _ int) {
		for fold := range folds {
			train, held := targets.split(fold, folds)
			w, center, err := m.regress(train, scales[s])
			if err != nil {
				misses[s] = math.Inf(1)
				return
			}
			f := withIntercept(func(x Matrix) Matrix { return linalg.Product(x, w) }, w, center, linalg.ColumnMeans(train.column()))
			misses[s] += float64(vec.SqDist(f(vec.Select(m.features, held.Rows)).Data, held.Values))
		}
	})
	return scales[floats.MinIdx(misses)]
}

// LapRLS is [Manifold.Regress] on each class's indicator, divided by the class's share of the labels and
// multiplied by its prior. The intercepts are then moved so that each class's mean score over all points is
// its prior; otherwise the class with the most labels would win wherever the scores are flat.
func (m *Manifold) LapRLS(labels Labels) (Model, error) {
	if err := labels.check(m.features.Rows); err != nil {
		return nil, err
	}
	y := labels.balanced()
	w, _, err := ridge(vec.Select(m.features, labels.Rows), y, m.penalty)
	if err != nil {
		return nil, err
	}
	return withIntercept(m.kernel.Function(w), w, m.mean, linalg.ColumnMeans(y)), nil
}

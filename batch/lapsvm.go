package batch

import (
	"math/rand/v2"

	"github.com/wickml/wick/internal/vec"
)

const svmEpochs = 200

// LapSVM is the Laplacian support vector machine, one class against the rest, with the loss
// max(0, 1 - y f)² for y = ±1. As in a transductive SVM, each intercept is fixed so that the mean of f over
// all points is the mean of y under the prior. The scores are (f + 1)/2.
func (m *Manifold) LapSVM(labels Labels) (Model, error) {
	if err := labels.check(m.features.Rows); err != nil {
		return nil, err
	}
	labelled := vec.Select(m.features, labels.Rows)
	addToRows(labelled, -1, m.mean)
	directions := labelled.T()
	if err := solveDense(m.penalty.Clone(), directions); err != nil {
		return nil, err
	}
	directions = directions.T()
	w, prior := vec.NewMatrix(labels.Classes, labelled.Cols), make([]float32, labels.Classes)
	counts := labels.counts()
	vec.Parallel(labels.Classes, 1, func(class, _ int) {
		if counts[class] > 0 {
			prior[class] = labels.prior(class)
			dualDescent(w.Row(class), labelled, directions, labels, class)
		}
	})
	vec.Scale(w.Data, 0.5)
	w = w.T()
	return withIntercept(m.kernel.Function(w), w, m.mean, prior), nil
}

// dualDescent is dual coordinate descent (Hsieh et al., 2008) on w = Σ α_i y_i R⁻¹φ_i, given the rows
// φ_i and R⁻¹φ_i.
func dualDescent(w []float32, features, directions Matrix, labels Labels, class int) {
	intercept := 2*labels.prior(class) - 1
	alpha, order, rng := make([]float32, features.Rows), indexes(features.Rows), rand.New(rand.NewPCG(1, 1))
	for range svmEpochs {
		rng.Shuffle(len(order), func(a, b int) { order[a], order[b] = order[b], order[a] })
		var worst float32
		for _, i := range order {
			y, weight := float32(-1), labels.weight(i)
			if labels.Class[i] == class {
				y = 1
			}
			slack := weight*(1-y*(vec.Dot(features.Row(i), w)+intercept)) - alpha[i]
			if slack <= 0 && alpha[i] == 0 {
				continue
			}
			step := max(slack/(weight*vec.Dot(features.Row(i), directions.Row(i))+1), -alpha[i])
			alpha[i] += step
			vec.Axpy(w, step*y, directions.Row(i))
			worst = max(worst, slack, -slack)
		}
		if worst < 1e-3 {
			return
		}
	}
}

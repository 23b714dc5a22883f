package batch

import (
	"math/rand/v2"
	"slices"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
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
	svm := dualProblem{labels, labelled, directions, make([]float32, labelled.Rows)}
	for i := range svm.curvature {
		svm.curvature[i] = labels.weight(i)*vec.Dot(labelled.Row(i), directions.Row(i)) + 1
	}
	w, prior := vec.NewMatrix(labels.Classes, labelled.Cols), make([]float32, labels.Classes)
	var present []int
	for class, count := range labels.counts() {
		if count > 0 {
			prior[class], present = labels.prior(class), append(present, class)
		}
	}
	// Classes that descend together share each row while it is in the cache.
	vec.Parallel(len(present), min(8, (len(present)+3)/4), func(from, to int) { svm.descend(w, present[from:to]) })
	vec.Scale(w.Data, 0.5)
	w = w.T()
	return withIntercept(m.kernel.Function(w), w, m.mean, prior), nil
}

// dualProblem seeks each class's w = Σ α_i y_i R⁻¹φ_i.
type dualProblem struct {
	labels               Labels
	features, directions Matrix    // the rows φ_i and R⁻¹φ_i
	curvature            []float32 // of the objective along α_i
}

// descend sets the given classes' rows of w by dual coordinate descent (Hsieh et al., 2008).
func (p dualProblem) descend(w Matrix, classes []int) {
	type run struct {
		class int
		alpha []float32
		worst float32 // slack of this epoch
	}
	var runs []run
	for _, class := range classes {
		runs = append(runs, run{class: class, alpha: make([]float32, p.features.Rows)})
	}
	order, rng := indexes(p.features.Rows), rand.New(rand.NewPCG(1, 1))
	for epoch := 0; epoch < svmEpochs && len(runs) > 0; epoch++ {
		rng.Shuffle(len(order), func(a, b int) { order[a], order[b] = order[b], order[a] })
		for k := range runs {
			runs[k].worst = 0
		}
		for _, i := range order {
			for k, r := range runs {
				runs[k].worst = max(r.worst, p.step(w.Row(r.class), &r.alpha[i], i, r.class))
			}
		}
		runs = slices.DeleteFunc(runs, func(r run) bool { return r.worst < 1e-3 })
	}
}

// step moves label i's α, and with it the class's w, to its best value. It returns how far off that was.
func (p dualProblem) step(w []float32, alpha *float32, i, class int) float32 {
	y, intercept := 2*indicator(p.labels.Class[i] == class)-1, 2*p.labels.prior(class)-1
	slack := p.labels.weight(i)*(1-y*(vec.Dot(p.features.Row(i), w)+intercept)) - *alpha
	if slack <= 0 && *alpha == 0 {
		return 0
	}
	step := max(slack/p.curvature[i], -*alpha)
	*alpha += step
	vec.Axpy(w, step*y, p.directions.Row(i))
	return num.Abs(slack)
}

package logistic

import (
	"slices"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// history is the number of steps from which curvature is estimated.
const history = 6

// pair is a step, the change in gradient over it, and their product.
type pair struct {
	step, change []float32
	curvature    float32
}

// minimize descends a convex function from a starting place, by limited-memory BFGS with
// backtracking (Nocedal and Wright, algorithm 7.4). It works in float32 on package vec's
// kernels, so its result has the same bits everywhere.
func minimize(f func(gradient, at []float32) float32, at []float32, evaluations int) []float32 {
	n := len(at)
	gradient := make([]float32, n)
	value := f(gradient, at)
	var pairs []pair
	for evaluations > 0 && vec.MaxAbs(gradient) > 1e-2 {
		step, next, slope := direction(gradient, pairs), make([]float32, n), make([]float32, n)
		for ; evaluations > 0; vec.Scale(step, 0.3) {
			evaluations--
			copy(next, at)
			vec.Axpy(next, 1, step)
			if lower := f(slope, next); lower <= value+1e-4*vec.Dot(gradient, step) {
				vec.Axpy(gradient, -1, slope)
				vec.Scale(gradient, -1)
				if p := (pair{step, gradient, vec.Dot(step, gradient)}); p.curvature > 1e-10 {
					pairs = append(pairs[max(0, len(pairs)+1-history):], p)
				}
				at, gradient, value = next, slope, lower
				break
			}
		}
	}
	return at
}

// direction returns minus the gradient, times the estimate of the inverse Hessian.
func direction(gradient []float32, pairs []pair) []float32 {
	step, scale := slices.Clone(gradient), 1/num.Sqrt(vec.Dot(gradient, gradient))
	var parts [history]float32
	for i, p := range slices.Backward(pairs) {
		if i == len(pairs)-1 {
			scale = p.curvature / vec.Dot(p.change, p.change)
		}
		parts[i] = vec.Dot(p.step, step) / p.curvature
		vec.Axpy(step, -parts[i], p.change)
	}
	vec.Scale(step, scale)
	for i, p := range pairs {
		vec.Axpy(step, parts[i]-vec.Dot(p.change, step)/p.curvature, p.step)
	}
	vec.Scale(step, -1)
	return step
}

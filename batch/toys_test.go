package batch_test

import (
	"math"
	"math/rand/v2"

	"github.com/wickml/wick/batch"
)

// moons returns two interlocking half circles of n points each, in order along each arc, and their classes.
func moons(n int, seed uint64) (x batch.Matrix, truth []int) {
	rng := rand.New(rand.NewPCG(seed, 0))
	for i := range 2 * n {
		class := i / n
		sin, cos := math.Sincos(math.Pi * float64(i%n) / float64(n))
		if class == 1 {
			sin, cos = 0.5-sin, 1-cos
		}
		x.Append([]float32{float32(cos + 0.06*rng.NormFloat64()), float32(sin + 0.06*rng.NormFloat64())})
		truth = append(truth, class)
	}
	return x, truth
}

// reveal returns the true labels of the given rows.
func reveal(truth []int, rows ...int) (labels batch.Labels) {
	for _, row := range rows {
		labels.Add(row, truth[row])
	}
	return labels
}

// errorRate counts the first len(truth) rows of scores; an abstention is an error.
func errorRate(scores batch.Matrix, truth []int) float64 {
	wrong := 0
	for i, want := range truth {
		if class, _ := batch.Decide(scores.Row(i)); class != want {
			wrong++
		}
	}
	return float64(wrong) / float64(len(truth))
}

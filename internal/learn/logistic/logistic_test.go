package logistic

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

func TestRecoversTheChancesThatMadeTheLabels(t *testing.T) {
	const rows, classes = 6000, 3
	truth := &Model{vec.NewMatrix(4, num.Padded(classes)), []float32{0, -50, 49}}
	copy(truth.Weights.Row(0), []float32{0, 0.5, -0.5})
	copy(truth.Weights.Row(1), []float32{1, 0, 0})
	random, x := rand.New(rand.NewPCG(1, 0)), vec.NewMatrix(rows, 4)
	for i := range rows {
		copy(x.Row(i), []float32{100 + 2*float32(random.NormFloat64()), float32(random.NormFloat64()), float32(random.NormFloat64()), 7})
	}
	var want, got vec.Matrix
	truth.Chances(&want, x)
	class := make([]int32, rows)
	for i := range class {
		for draw := random.Float32() - want.Row(i)[0]; draw > 0 && class[i] < classes-1; draw -= want.Row(i)[class[i]] {
			class[i]++
		}
	}
	models := Fit(x.Clone(), class, slices.Repeat([]float32{1}, rows), classes, 1e4, 0.1)
	for i, limits := range [][2]float32{{0.02, 1}, {0, 0.002}} { // the first penalty is far too firm
		models[i].Chances(&got, x)
		if miss := vec.SqDist(got.Data, want.Data) / rows; miss < limits[0] || miss > limits[1] {
			t.Errorf("model %d misses the chances by %v", i, miss)
		}
	}
}

func TestMinimizeSolvesABadlyScaledQuadratic(t *testing.T) {
	at := minimize(func(gradient, at []float32) (value float32) {
		for j, v := range at {
			curvature := num.Pow(4, float32(j))
			gradient[j], value = curvature*(v-3), value+curvature*(v-3)*(v-3)/2
		}
		return value
	}, make([]float32, 5), 40)
	if vec.SqDist(at, slices.Repeat([]float32{3}, 5)) > 1e-3 {
		t.Errorf("it ends at %v", at)
	}
}

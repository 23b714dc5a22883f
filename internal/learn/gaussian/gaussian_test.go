package gaussian

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// draw returns rows of alternating classes, each filled by f from a normal generator.
func draw(rows, cols, classes int, f func(row []float32, class int, normal func() float32)) (vec.Matrix, []int32) {
	random, x, class := rand.New(rand.NewPCG(1, 0)), vec.NewMatrix(rows, cols), make([]int32, rows)
	for i := range rows {
		class[i] = int32(i % classes)
		f(x.Row(i), i%classes, func() float32 { return float32(random.NormFloat64()) })
	}
	return x, class
}

func first(n int, x vec.Matrix, class []int32, classes int) (*Classes, []float32) {
	weight := slices.Repeat([]float32{1}, n)
	return Labelled(x.Slice(0, n), class[:n], weight, classes), weight
}

func errorOf(chances vec.Matrix, class []int32) (wrong float32) {
	for i, want := range class {
		if num.ArgMax(chances.Row(i)) != int(want) {
			wrong += 1 / float32(len(class))
		}
	}
	return wrong
}

func TestLinearSeesPastWhatVariesTogether(t *testing.T) {
	x, class := draw(2000, 6, 2, func(row []float32, class int, normal func() float32) {
		shared := 5 * normal()
		for j := range row {
			row[j] = shared + 0.3*normal()
		}
		row[0] += 2 * float32(class)
	})
	c, _ := first(100, x, class, 2)
	var chances vec.Matrix
	if c.Linear(1).Chances(&chances, x); errorOf(chances, class) > 0.02 {
		t.Errorf("the error is %v", errorOf(chances, class))
	}
}

func TestQuadraticTellsClassesByTheirSpread(t *testing.T) {
	x, class := draw(2000, 10, 2, func(row []float32, class int, normal func() float32) {
		for j := range row {
			row[j] = float32(1+3*class) * normal()
		}
	})
	c, weight := first(200, x, class, 2)
	var chances vec.Matrix
	if c.Quadratic(x.Slice(0, 200), class[:200], weight, 1).Chances(&chances, x, new(vec.Matrix), new(vec.Matrix)); errorOf(chances, class) > 0.03 {
		t.Errorf("the error is %v", errorOf(chances, class))
	}
}

func TestUnlabelledPointsRefineTheMeans(t *testing.T) {
	const classes = 8
	x, class := draw(4000, 48, classes, func(row []float32, class int, normal func() float32) {
		for j := range row {
			row[j] = normal()
		}
		row[class] += 4
	})
	c, _ := first(2*classes, x, class, classes)
	var before, after vec.Matrix
	c.Linear(1).Chances(&before, x)
	if c.Refine(x, before.Clone(), 1).Chances(&after, x); errorOf(after, class) > errorOf(before, class)/2 {
		t.Errorf("the error goes from %v to %v", errorOf(before, class), errorOf(after, class))
	}
}

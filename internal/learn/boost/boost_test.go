package boost

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// table has a rule on three of forty columns: a flag, a huge number and a tiny one.
func table(rows int, seed uint64) (x vec.Matrix, class []int32) {
	random, x := rand.New(rand.NewPCG(seed, 0)), vec.NewMatrix(rows, 40)
	for i := range rows {
		row := x.Row(i)
		for j := range row {
			row[j] = random.Float32()
		}
		row[3], row[7], row[9], row[11] = float32(random.IntN(2)), 1e30*row[7], 1e-30*row[9], 5
		switch {
		case row[3] == 1 && row[7] > 0.43e30:
			class = append(class, 2)
		case row[9] > 0.57e-30:
			class = append(class, 1)
		default:
			class = append(class, 0)
		}
	}
	return x, class
}

func TestFindsARuleAmongUselessColumns(t *testing.T) {
	x, class := table(400, 1)
	m := Fit(x, class, slices.Repeat([]float32{1}, x.Rows), 3, 1)
	x, class = table(1000, 2)
	wrong := 0
	for i, want := range class {
		logits := make([]float32, 3)
		if m.Logits(logits, x.Row(i)); num.ArgMax(logits) != int(want) {
			wrong++
		}
	}
	if wrong > 60 {
		t.Errorf("%d of 1000 are wrong", wrong)
	}
}

func TestRowsThatCannotBeToldApartGiveTheCommonerClass(t *testing.T) {
	class := append(slices.Repeat([]int32{1}, 45), make([]int32, 15)...)
	logits := make([]float32, 2)
	Fit(vec.NewMatrix(60, 3), class, slices.Repeat([]float32{1}, 60), 2, 1).Logits(logits, []float32{1, 2, 3})
	if odds := logits[1] - logits[0]; num.Abs(odds-num.Log(3)) > 0.35 {
		t.Errorf("the log odds are %v, want those of 3 to 1", odds)
	}
}

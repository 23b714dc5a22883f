package vec

import (
	"fmt"
	"testing"
)

func TestRoundedIsNearTheProduct(t *testing.T) {
	for seed, shape := range [][3]int{{1, 1, 1}, {6, 784, 64}, {7, 130, 128}, {13, 64, 83}, {5, 3, 200}} {
		a, b := normal(seeded(seed), shape[0], shape[1]), normal(seeded(-seed), shape[1], shape[2])
		Scale(a.Row(0), 1e6) // each row has a grid of its own
		clear(a.Data[a.Cols:min(2*a.Cols, len(a.Data))])
		got := Matrix{a.Rows, b.Cols, sameAtEachLevel(t, fmt.Sprint(shape), func() []float32 {
			dst := fencedMatrix(t, NewMatrix(a.Rows, b.Cols), seed)
			Round(b).Mul(dst, fencedMatrix(t, a, 3))
			return dst.Data
		})}
		want := NewMatrix(a.Rows, b.Cols)
		Mul(want, a, b)
		for i := range a.Rows {
			if wrong, size := SqDist(got.Row(i), want.Row(i)), Dot(want.Row(i), want.Row(i)); !(wrong <= 5e-4*size) {
				t.Errorf("%v: row %d has a squared error of %g in %g", shape, i, wrong, size)
			}
		}
	}
}

func TestRoundedTakesTheLargestCodes(t *testing.T) {
	a, b := NewMatrix(2, 4096), NewMatrix(4096, 2)
	for i := range 4096 {
		a.Row(0)[i], a.Row(1)[i], b.Row(i)[0], b.Row(i)[1] = 1, -1, 1, -1
	}
	eachLevel(func() {
		got := NewMatrix(2, 2)
		if Round(b).Mul(got, a); SqDist(got.Data, []float32{4096, -4096, -4096, 4096}) > 1e-3 {
			t.Errorf("level %d gives %v", active, got.Data)
		}
	})
}

func BenchmarkRounded(b *testing.B) {
	x, basis, dst := normal(seeded(1), RoundedRows, 784), Round(normal(seeded(2), 784, 64)), NewMatrix(RoundedRows, 64)
	for b.Loop() {
		basis.Mul(dst, x)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*x.Rows), "ns/row")
}

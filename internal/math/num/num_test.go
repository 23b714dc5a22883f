package num

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wickml/wick/internal/math/vec"
)

func TestLeaderAgainstSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		x := make([]float32, 2+random.IntN(48))
		for i := range x {
			x[i] = float32(random.IntN(41)-30) / 4
		}
		sorted := slices.Sorted(slices.Values(x))
		top := sorted[len(x)-1]
		row, bests, leads := vec.NewMatrix(1, Padded(len(x))), make([]int32, 1), make([]float32, 1)
		Pad(row, copy(row.Data, x))
		vec.Leaders(bests, leads, row)
		if best, lead := int(bests[0]), leads[0]; best != slices.Index(x, top) || best != ArgMax(x) || lead != top-sorted[len(x)-2] {
			t.Fatalf("in %v the leader is at %d, by %g", x, best, lead)
		}
	}
}

func TestQuantileAgainstSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		x, q := make([]float32, 1+random.IntN(80)), float32(random.IntN(11))/10
		for i := range x {
			x[i] = float32(random.IntN(41)-30) / 4
		}
		if got, want := Quantile(x, q), slices.Sorted(slices.Values(x))[min(len(x)-1, int(q*float32(len(x))))]; got != want {
			t.Fatalf("quantile %g of %v is %g, not %g", q, x, got, want)
		}
	}
}

func TestFillReachesEveryValue(t *testing.T) {
	for _, n := range []int{0, 31, 32, 33, 100, 20_000} {
		x := make([]int32, n+1)
		if Fill(x[:n], 7); slices.Index(x, 0) != n {
			t.Errorf("of %d values it leaves number %d", n, slices.Index(x, 0))
		}
	}
}

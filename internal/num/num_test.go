package num

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLeaderAgainstSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		x := make([]float32, 2+random.IntN(2*short))
		for i := range x {
			x[i] = float32(random.IntN(41)-30) / 4
		}
		sorted := slices.Sorted(slices.Values(x))
		top := sorted[len(x)-1]
		if best, lead := Leader(x); best != slices.Index(x, top) || best != ArgMax(x) || lead != top-sorted[len(x)-2] {
			t.Fatalf("in %v the leader is at %d, by %g", x, best, lead)
		}
	}
}

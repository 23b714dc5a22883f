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

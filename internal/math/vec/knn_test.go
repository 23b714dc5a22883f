package vec_test

import (
	"math"
	"slices"
	"testing"

	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/vec"
)

func nearest(ix *knn.Index, queries vec.Matrix, k int) []knn.Neighbor {
	dst := make([]knn.Neighbor, queries.Rows*k)
	ix.Nearest(dst, queries, k)
	return dst
}

func TestNearestIsTheSameAtEachLevel(t *testing.T) {
	for _, cols := range []int{3, 14} {
		for _, pruneWithin := range []float32{0, 100} {
			all := vec.Normal(vec.Seeded(cols), 1700, cols)
			for i := range all.Data { // narrow in most columns, or it would not be pruned
				all.Data[i] /= float32(1 + i%cols)
			}
			var want []knn.Neighbor
			vec.EachLevel(func() {
				ix := knn.New(all.Slice(70, all.Rows))
				ix.PruneWithin = pruneWithin
				if got := nearest(ix, all.Slice(0, 70), 4); want == nil {
					want = got
				} else if !slices.Equal(got, want) {
					t.Errorf("%d wide, pruned within %g: the levels differ", cols, pruneWithin)
				}
			})
		}
	}
}

func TestNearestSurvivesAwkwardValues(t *testing.T) {
	vec.EachLevel(func() {
		for _, cols := range []int{2, 20} {
			clean := vec.Normal(vec.Seeded(5), 300, cols)
			spoilt, oneBad := vec.Matrix{Rows: 300, Cols: cols, Data: vec.Spoil(clean.Data, 6)}, clean.Clone()
			oneBad.Row(1)[0] = float32(math.NaN())
			for _, rows := range []vec.Matrix{clean, spoilt, oneBad} {
				for _, n := range nearest(knn.New(rows), spoilt.Slice(0, 50), 3) {
					if n.Index < 0 || n.Index >= 300 {
						t.Fatalf("got %v", n)
					}
				}
			}
		}
	})
}

package knn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wickml/wick/internal/math/vec"
)

// A kind of data turns standard normal noise in row i into a point.
type kind func(rng *rand.Rand, i int, x []float32)

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

func normal(rng *rand.Rand, rows, cols int) vec.Matrix {
	m := vec.NewMatrix(rows, cols)
	each(m.Data, func(int, float32) float32 { return float32(rng.NormFloat64()) })
	return m
}

func each(x []float32, f func(j int, v float32) float32) {
	for j, v := range x {
		x[j] = f(j, v)
	}
}

// projected is like the output of PCA: each column is narrower than the last.
func projected(_ *rand.Rand, _ int, x []float32) {
	each(x, func(j int, v float32) float32 { return v / float32(math.Sqrt(float64(1+j))) })
}

func tightClusters(_ *rand.Rand, i int, x []float32) {
	each(x, func(_ int, v float32) float32 { return 1 + 499*float32(i%2) + 0.3*v })
}

var kinds = map[string]kind{
	"normal":         func(*rand.Rand, int, []float32) {},
	"projected":      projected,
	"tight clusters": tightClusters,
	"clusters by lane": func(_ *rand.Rand, i int, x []float32) {
		x[i%lanes%len(x)] += float32(20 + i%lanes)
	},
	"heavy tails": func(_ *rand.Rand, _ int, x []float32) {
		each(x, func(_ int, v float32) float32 { return float32(math.Exp(3 * float64(v))) })
	},
	"outliers": func(_ *rand.Rand, i int, x []float32) {
		if i%97 == 0 {
			vec.Scale(x, float32(math.Pow(10, float64(i%13))))
		}
	},
	"one wide column": func(_ *rand.Rand, _ int, x []float32) { x[0] *= 100 },
	"far from zero":   func(_ *rand.Rand, _ int, x []float32) { each(x, func(_ int, v float32) float32 { return v + 1e5 }) },
	"tiny":            func(_ *rand.Rand, _ int, x []float32) { vec.Scale(x, 1e-12) },
	"binary": func(_ *rand.Rand, _ int, x []float32) {
		each(x, func(_ int, v float32) float32 { return float32(min(1, int(max(v, 0)))) })
	},
	"mostly the same": func(rng *rand.Rand, _ int, x []float32) { vec.Scale(x, float32(rng.IntN(20)/19)) },
	"a curve": func(_ *rand.Rand, i int, x []float32) {
		each(x, func(j int, v float32) float32 { return float32(math.Sin(float64(i*(j+1))/900)) + v/500 })
	},
}

func sample(k kind, seed, rows, cols int) vec.Matrix {
	rng := seeded(seed)
	m := normal(rng, rows, cols)
	for i := range rows {
		k(rng, i, m.Row(i))
	}
	return m
}

func nearest(ix *Index, queries vec.Matrix, k int) []Neighbor {
	dst := make([]Neighbor, queries.Rows*k)
	ix.Nearest(dst, queries, k)
	return dst
}

// recall checks the form of an answer, and returns the share of the true k nearest
// rows that it holds, and of the very nearest. Rows at equal distances are as good.
func recall(t *testing.T, found []Neighbor, rows, queries vec.Matrix, k int) (all, first float64) {
	t.Helper()
	present := min(k, rows.Rows)
	for q := range queries.Rows {
		truth := slices.Repeat([]float32{inf}, present)
		for i := range rows.Rows {
			if d := vec.SqDist(queries.Row(q), rows.Row(i)); d < truth[present-1] {
				at, _ := slices.BinarySearch(truth, d)
				truth = slices.Insert(truth[:present-1], at, d)
			}
		}
		answer := found[q*k : (q+1)*k]
		for i, n := range answer {
			if i >= present {
				if n != (Neighbor{-1, inf}) {
					t.Fatalf("place %d of %d rows holds %v", i, rows.Rows, n)
				}
				continue
			}
			if n.Dist != vec.SqDist(queries.Row(q), rows.Row(int(n.Index))) || i > 0 && n.Dist < answer[i-1].Dist || slices.Contains(answer[:i], n) {
				t.Fatalf("query %d has a wrong distance, order or repeat: %v", q, answer)
			}
			if n.Dist <= truth[present-1]*(1+1e-5) {
				all++
			}
		}
		if answer[0].Dist <= truth[0]*(1+1e-5) {
			first++
		}
	}
	return all / float64(queries.Rows*present), first / float64(queries.Rows)
}

func TestRecall(t *testing.T) {
	rowCount, queryCount := 3000, 1000
	if testing.Short() {
		rowCount, queryCount = 600, 30
	}
	for name, kind := range kinds {
		for _, cols := range []int{2, 10, 48} {
			rows, queries := sample(kind, 1, rowCount, cols), sample(kind, 2, queryCount, cols)
			for q := 0; q < queries.Rows; q += 10 { // some are far outside the rows
				vec.Scale(queries.Row(q), float32(2+q%300))
			}
			ix := New(rows)
			for _, k := range []int{1, 8} {
				if all, first := recall(t, nearest(ix, queries, k), rows, queries, k); all < 0.999 || first < 0.999 {
					t.Errorf("%s, %d wide: recall of the nearest %d is %g, and of the first %g", name, cols, k, all, first)
				}
			}
		}
	}
}

func pruned(rows vec.Matrix) *Index {
	ix := New(rows)
	var gaps []float32
	for row, n := range nearest(ix, rows.Slice(0, 20), 2) {
		if row%2 == 1 {
			gaps = append(gaps, n.Dist)
		}
	}
	slices.Sort(gaps)
	ix.PruneWithin = 2 * gaps[15]
	return ix
}

// Pruning may swap a neighbour for one nearly as close, but must not lose outliers,
// small clusters or fine detail.
func TestPrunedRecall(t *testing.T) {
	queryCount := 500
	if testing.Short() {
		queryCount = 20
	}
	for name, kind := range kinds {
		for _, cols := range []int{10, 64} {
			rows, queries := sample(kind, 1, leastToPrune+77, cols), sample(kind, 2, queryCount, cols)
			for q := 0; q < queries.Rows; q += 5 { // a lone row, with a query beside it
				rows.Row(3 * q)[q%cols] += 4 * vec.MaxAbs(rows.Row(3*q))
				copy(queries.Row(q), rows.Row(3*q))
			}
			got, want := nearest(pruned(rows), queries, 4), nearest(New(rows), queries, 4)
			if all, _ := recall(t, got, rows, queries, 4); all < 0.85 {
				t.Errorf("%s, %d wide: recall is %g", name, cols, all)
			}
			var lost float64
			for q := range queries.Rows {
				if got[4*q].Dist > 1.5*want[4*q].Dist {
					lost++
				}
			}
			if lost > 1+0.02*float64(queries.Rows) {
				t.Errorf("%s, %d wide: %g queries of %d got a far worse neighbour", name, cols, lost, queries.Rows)
			}
		}
	}
}

func TestPrunedIsTheSameHoweverItIsAsked(t *testing.T) {
	for _, name := range []string{"projected", "a curve", "one wide column"} {
		rows, queries := sample(kinds[name], 3, leastToPrune+5, 14), sample(kinds[name], 4, searchBatch+5, 14)
		want := nearest(pruned(rows), queries, 4)
		if !pruned(rows).prunes(4) {
			t.Fatalf("%s is not pruned", name)
		}
		for grain := 1; grain < 20; grain += 6 {
			ix, got := pruned(rows), make([]Neighbor, len(want))
			vec.Parallel(queries.Rows, grain, func(from, to int) { ix.Nearest(got[from*4:to*4], queries.Slice(from, to), 4) })
			if !slices.Equal(got, want) {
				t.Errorf("%s: %d at a time differs", name, grain)
			}
		}
	}
}

func TestNearestAtAnyShape(t *testing.T) {
	var ix Index // reused, so that anything left from the last shape shows
	for seed, shape := range [][2]int{
		{1, 1}, {700, 13}, {2, 48}, {15, 3}, {17, 0}, {64, 9}, {129, 9}, {513, 128}, {130, 1}, {200, 1500}, {140, 7000}, {2100, 17},
	} {
		if testing.Short() && shape[1] > 1000 {
			continue
		}
		rows, queries := normal(seeded(seed), shape[0], shape[1]), normal(seeded(-seed), 7, shape[1])
		ix.Reset(rows)
		for _, k := range []int{1, 3, 16, 17, 40, 150} {
			if all, _ := recall(t, nearest(&ix, queries, k), rows, queries, k); all < 1 {
				t.Errorf("%v: recall of the nearest %d is %g", shape, k, all)
			}
		}
	}
	if got := nearest(new(Index), vec.NewMatrix(1, 3), 1); got[0] != (Neighbor{-1, inf}) {
		t.Errorf("an empty index gave %v", got)
	}
}

func TestNearestIsTheSameHoweverItIsAsked(t *testing.T) {
	for name, kind := range kinds {
		for _, cols := range []int{3, 22} {
			rows, queries := sample(kind, 3, 530, cols), sample(kind, 4, searchBatch+5, cols)
			for _, k := range []int{1, 5} {
				want := nearest(New(rows), queries, k)
				for grain := 1; grain < 20; grain += 6 {
					ix, got := New(rows), make([]Neighbor, len(want))
					vec.Parallel(queries.Rows, grain, func(from, to int) {
						ix.Nearest(got[from*k:to*k], queries.Slice(from, to), k)
					})
					if !slices.Equal(got, want) {
						t.Errorf("%s, %d wide, k = %d: %d at a time differs", name, cols, k, grain)
					}
				}
			}
		}
	}
}

func BenchmarkNearest(b *testing.B) {
	for _, c := range []struct {
		kind                   string
		rows, cols, k, queries int
	}{
		{"projected", 512, 48, 4, 1024}, {"projected", 2048, 48, 1, 1024}, {"projected", 4096, 64, 4, 1024},
		{"projected", 8192, 48, 3, 1024}, {"projected", 8192, 48, 8, 1024}, {"projected", 8192, 48, 3, 1},
		{"projected", 16384, 128, 3, 1024}, {"projected", 70000, 48, 10, 1024}, {"projected", 8192, 48, 50, 1024},
		{"projected", 8192, 2, 3, 1024}, {"tight clusters", 8192, 48, 3, 1024}, {"clusters by lane", 8192, 48, 3, 1024},
		{"heavy tails", 8192, 48, 3, 1024}, {"outliers", 8192, 48, 3, 1024},
	} {
		b.Run(fmt.Sprintf("%s/%dx%d/k=%d/queries=%d", c.kind, c.rows, c.cols, c.k, c.queries), func(b *testing.B) {
			ix, queries := New(sample(kinds[c.kind], 1, c.rows, c.cols)), sample(kinds[c.kind], 2, c.queries, c.cols)
			dst := make([]Neighbor, c.queries*c.k)
			for b.Loop() {
				ix.Nearest(dst, queries, c.k)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*c.queries), "ns/query")
		})
	}
}

func BenchmarkPruned(b *testing.B) {
	ix, queries := pruned(sample(projected, 1, 4096, 64)), sample(projected, 2, 1024, 64)
	dst := make([]Neighbor, queries.Rows*4)
	for b.Loop() {
		ix.Nearest(dst, queries, 4)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*queries.Rows), "ns/query")
}

func BenchmarkReset(b *testing.B) {
	var ix Index
	rows := sample(projected, 1, 8192, 48)
	for b.Loop() {
		ix.Reset(rows)
		ix.codeTiles()
	}
}

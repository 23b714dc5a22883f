package vec

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// A kind of data turns standard normal noise in row i into a point.
type kind func(rng *rand.Rand, i int, x []float32)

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
			Scale(x, float32(math.Pow(10, float64(i%13))))
		}
	},
	"one wide column": func(_ *rand.Rand, _ int, x []float32) { x[0] *= 100 },
	"far from zero":   func(_ *rand.Rand, _ int, x []float32) { each(x, func(_ int, v float32) float32 { return v + 1e5 }) },
	"tiny":            func(_ *rand.Rand, _ int, x []float32) { Scale(x, 1e-12) },
	"binary": func(_ *rand.Rand, _ int, x []float32) {
		each(x, func(_ int, v float32) float32 { return float32(min(1, int(max(v, 0)))) })
	},
	"mostly the same": func(rng *rand.Rand, _ int, x []float32) { Scale(x, float32(rng.IntN(20)/19)) },
	"a curve": func(_ *rand.Rand, i int, x []float32) {
		each(x, func(j int, v float32) float32 { return float32(math.Sin(float64(i*(j+1))/900)) + v/500 })
	},
}

func sample(k kind, seed, rows, cols int) Matrix {
	rng := seeded(seed)
	m := normal(rng, rows, cols)
	for i := range rows {
		k(rng, i, m.Row(i))
	}
	return m
}

func nearest(ix *Index, queries Matrix, k int) []Neighbor {
	dst := make([]Neighbor, queries.Rows*k)
	ix.Nearest(dst, queries, k)
	return dst
}

// recall checks the form of an answer, and returns the share of the true k nearest
// rows that it holds, and of the very nearest. Rows at equal distances are as good.
func recall(t *testing.T, found []Neighbor, rows, queries Matrix, k int) (all, first float64) {
	t.Helper()
	present := min(k, rows.Rows)
	for q := range queries.Rows {
		truth := slices.Repeat([]float32{inf}, present)
		for i := range rows.Rows {
			if d := SqDist(queries.Row(q), rows.Row(i)); d < truth[present-1] {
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
			if n.Dist != SqDist(queries.Row(q), rows.Row(int(n.Index))) || i > 0 && n.Dist < answer[i-1].Dist || slices.Contains(answer[:i], n) {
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
	if testing.Short() || active == plain {
		rowCount, queryCount = 600, 30
	}
	for name, kind := range kinds {
		for _, cols := range []int{2, 10, 48} {
			rows, queries := sample(kind, 1, rowCount, cols), sample(kind, 2, queryCount, cols)
			for q := 0; q < queries.Rows; q += 10 { // some are far outside the rows
				Scale(queries.Row(q), float32(2+q%300))
			}
			ix := NewIndex(rows)
			for _, k := range []int{1, 8} {
				if all, first := recall(t, nearest(ix, queries, k), rows, queries, k); all < 0.999 || first < 0.999 {
					t.Errorf("%s, %d wide: recall of the nearest %d is %g, and of the first %g", name, cols, k, all, first)
				}
			}
		}
	}
}

func pruned(rows Matrix) *Index {
	ix := NewIndex(rows)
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
	if testing.Short() || active == plain {
		queryCount = 20
	}
	for name, kind := range kinds {
		for _, cols := range []int{10, 64} {
			rows, queries := sample(kind, 1, leastToPrune+77, cols), sample(kind, 2, queryCount, cols)
			for q := 0; q < queries.Rows; q += 5 { // a lone row, with a query beside it
				rows.Row(3 * q)[q%cols] += 4 * MaxAbs(rows.Row(3*q))
				copy(queries.Row(q), rows.Row(3*q))
			}
			got, want := nearest(pruned(rows), queries, 4), nearest(NewIndex(rows), queries, 4)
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
		eachLevel(func() {
			ix, got := pruned(rows), make([]Neighbor, len(want))
			Parallel(queries.Rows, 1+5*int(active), func(from, to int) { ix.Nearest(got[from*4:to*4], queries.Slice(from, to), 4) })
			if !slices.Equal(got, want) {
				t.Errorf("%s: level %d differs", name, active)
			}
		})
	}
}

func TestNearestAtAnyShape(t *testing.T) {
	var ix Index // reused, so that anything left from the last shape shows
	for seed, shape := range [][2]int{
		{1, 1}, {700, 13}, {2, 48}, {15, 3}, {17, 0}, {64, 9}, {129, 9}, {513, 128}, {130, 1}, {200, 1500}, {140, 7000}, {2100, 17},
	} {
		if (testing.Short() || active == plain) && shape[1] > 1000 {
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
	if got := nearest(new(Index), NewMatrix(1, 3), 1); got[0] != (Neighbor{-1, inf}) {
		t.Errorf("an empty index gave %v", got)
	}
}

func TestNearestIsTheSameHoweverItIsAsked(t *testing.T) {
	for name, kind := range kinds {
		for _, cols := range []int{3, 22} {
			rows, queries := sample(kind, 3, 530, cols), sample(kind, 4, searchBatch+5, cols)
			for _, k := range []int{1, 5} {
				want := nearest(NewIndex(rows), queries, k)
				eachLevel(func() {
					ix, got := NewIndex(rows), make([]Neighbor, len(want))
					Parallel(queries.Rows, 1+4*int(active+1), func(from, to int) {
						ix.Nearest(got[from*k:to*k], queries.Slice(from, to), k)
					})
					if !slices.Equal(got, want) {
						t.Errorf("%s, %d wide, k = %d: level %d differs", name, cols, k, active)
					}
				})
			}
		}
	}
}

func TestNearestSurvivesAwkwardValues(t *testing.T) {
	eachLevel(func() {
		for _, cols := range []int{2, 20} {
			clean := normal(seeded(5), 300, cols)
			spoilt, oneBad := Matrix{300, cols, spoil(clean.Data, 6)}, clean.Clone()
			oneBad.Row(1)[0] = nan
			for _, rows := range []Matrix{clean, spoilt, oneBad} {
				for _, n := range nearest(NewIndex(rows), spoilt.Slice(0, 50), 3) {
					if n.Index < 0 || n.Index >= 300 {
						t.Fatalf("level %d gave %v", active, n)
					}
				}
			}
		}
	})
}

// The exact distances that Nearest ends with would hide many faults of its kernels.
func TestScanKernelsMatchTheirTwins(t *testing.T) {
	for _, cols := range []int{9, 16, 21, 48, 70} {
		rows, queries := normal(seeded(cols), 600, cols), normal(seeded(1), 5, cols)
		each(rows.Row(7), func(int, float32) float32 { return 99 }) // the largest codes
		each(queries.Row(0), func(int, float32) float32 { return 99 })
		each(queries.Row(4), func(int, float32) float32 { return -99 })
		for _, k := range []int{1, 4, 12} {
			var want []int32
			eachLevel(func() {
				var s search
				ix, got := NewIndex(rows), []int32(nil)
				s.start(ix, k)
				s.answer(make([]Neighbor, queries.Rows*k), queries)
				keys := make([]int32, queries.Rows*2*s.cells+lanes)
				record := func() {
					bound := laneBound(keys[:s.cells], k)
					got = append(append(got, keys...), bound)
					got = append(got, s.spare[:collect(s.spare, keys[:2*s.cells], bound)]...)
				}
				ix.codeTiles().scan(keys, s.cells, s.run, s.codes[:queries.Rows*ix.codes.words], scanCodes1, scanCodes4)
				record()
				ix.floatTiles().scan(keys, s.cells, s.run, queries.Data, scanFloats1, scanFloats4)
				record()
				if got = slices.Concat(got, ix.codes.data, ix.codes.tags); active == plain {
					want = got
				} else if !slices.Equal(got, want) {
					t.Errorf("%d wide, k = %d: level %d differs", cols, k, active)
				}
			})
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
			ix, queries := NewIndex(sample(kinds[c.kind], 1, c.rows, c.cols)), sample(kinds[c.kind], 2, c.queries, c.cols)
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

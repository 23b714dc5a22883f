package kmeans

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/wickml/wick/internal/math/vec"
)

// blobs returns rows scattered by spread around count random centres, taken in turn.
func blobs(rows, cols, count int, spread float32) Matrix {
	rng := rand.New(rand.NewPCG(uint64(rows), uint64(cols)))
	normal := func(rows int) Matrix {
		m := vec.NewMatrix(rows, cols)
		for i := range m.Data {
			m.Data[i] = float32(rng.NormFloat64() / math.Sqrt(float64(1+i%cols)))
		}
		return m
	}
	centers, x := normal(count), normal(rows)
	vec.Scale(x.Data, spread)
	for i := range rows {
		vec.Axpy(x.Row(i), 1, centers.Row(i%count))
	}
	return x
}

// fit runs Fit, and checks what Result promises.
func fit(t *testing.T, x Matrix, k int, opt Options) Result {
	t.Helper()
	r := Fit(x, k, opt)
	sizes, offsets := make([]int, r.Centers.Rows), make([]float64, len(r.Centers.Data))
	var inertia float64
	for i, c := range r.Assign {
		sizes[c]++
		inertia += float64(vec.SqDist(x.Row(i), r.Centers.Row(int(c))))
		for j, v := range x.Row(i) {
			offsets[int(c)*x.Cols+j] += float64(v) - float64(r.Centers.Row(int(c))[j])
		}
	}
	if len(r.Assign) != x.Rows || r.Centers.Cols != x.Cols || slices.Contains(sizes, 0) || inertia != r.Inertia {
		t.Fatalf("%d rows in clusters of %v with inertia %g, said to be %g", x.Rows, sizes, inertia, r.Inertia)
	}
	for i, offset := range offsets {
		if !(math.Abs(offset)/float64(sizes[i/x.Cols]) <= 1e-7*math.Abs(float64(r.Centers.Data[i]))+1e-12) {
			t.Fatalf("centre %d is not the mean of its rows", i/x.Cols)
		}
	}
	return r
}

func TestFindsSeparateClusters(t *testing.T) {
	for _, k := range []int{1, 3, 40, 300} {
		x := blobs(10*k+500, 12, k, 1e-3)
		r := fit(t, x, k, Options{Rounds: 2})
		for i, c := range r.Assign {
			if r.Centers.Rows != k || c != r.Assign[i%k] {
				t.Fatalf("k = %d: %d centres, and row %d is apart from its cluster", k, r.Centers.Rows, i)
			}
		}
	}
}

func TestRoundsLowerInertiaUntilRowsAreWithTheirNearest(t *testing.T) {
	x := blobs(1000, 10, 5, 1)
	r := Result{Inertia: math.Inf(1)}
	for _, rounds := range []int{1, 2, 5, 1000} {
		last := r.Inertia
		if r = fit(t, x, 30, Options{Rounds: rounds}); r.Inertia >= last {
			t.Errorf("inertia went from %g to %g with %d rounds", last, r.Inertia, rounds)
		}
	}
	for i, c := range r.Assign {
		for j := range r.Centers.Rows {
			if vec.SqDist(x.Row(i), r.Centers.Row(j)) < vec.SqDist(x.Row(i), r.Centers.Row(int(c))) {
				t.Fatalf("row %d is nearer to centre %d than to its own", i, j)
			}
		}
	}
}

func TestFewDistinctRows(t *testing.T) {
	rare := blobs(20000, 3, 1, 0)
	copy(rare.Data[3000:], blobs(9, 3, 9, 0).Data)
	for name, c := range map[string]struct {
		x        Matrix
		distinct int
	}{
		"no rows":     {vec.NewMatrix(0, 4), 0},
		"no columns":  {vec.NewMatrix(5, 0), 1},
		"one row":     {blobs(1, 4, 1, 0), 1},
		"all equal":   {blobs(3000, 20, 1, 0), 1},
		"repeats":     {blobs(3000, 20, 170, 0), 170},
		"all unequal": {blobs(200, 2, 1, 1), 200},
		"rare":        {rare, 10},
		"overflowing": {Matrix{Rows: 4, Cols: 1, Data: []float32{3e38, -3e38, 0, 3e38}}, 3},
	} {
		if r := fit(t, c.x, 200, Options{}); r.Centers.Rows != c.distinct || r.Inertia != 0 {
			t.Errorf("%s: %d centres with inertia %g, want %d", name, r.Centers.Rows, r.Inertia, c.distinct)
		}
	}
}

func TestStart(t *testing.T) {
	x := blobs(600, 5, 6, 1e-3)
	for _, given := range []int{3, 6, 9} {
		start := x.Slice(0, given).Clone()
		r := fit(t, x, 6, Options{Start: start})
		if r.Centers.Rows != 6 || !slices.Equal(r.Assign[:3], []int32{0, 1, 2}) || !reflect.DeepEqual(start, x.Slice(0, given)) {
			t.Errorf("from %d centres: %d centres, assigned %v", given, r.Centers.Rows, r.Assign[:6])
		}
	}
	useless := Matrix{Rows: 6, Cols: 5, Data: slices.Repeat([]float32{1e3}, 30)}
	if r := fit(t, x, 6, Options{Start: useless, Rounds: 1}); r.Centers.Rows != 6 {
		t.Errorf("%d centres, so empty ones were not replaced", r.Centers.Rows)
	}
}

func TestOnlyTheSeedDecides(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	x := blobs(2000, 16, 7, 1)
	run := func(cores int, seed uint64) Result {
		runtime.GOMAXPROCS(cores)
		return Fit(x, 150, Options{Rounds: 2, Seed: seed})
	}
	if first := run(1, 1); !reflect.DeepEqual(first, run(5, 1)) || reflect.DeepEqual(first, run(1, 2)) {
		t.Error("the result should change with the seed, and not with the cores")
	}
}

func BenchmarkFit(b *testing.B) {
	for _, c := range [][4]int{{70000, 48, 2048, 10}, {65536, 48, 8192, 2}, {32768, 64, 4096, 1}} {
		b.Run(fmt.Sprintf("%dx%d/k=%d/rounds=%d", c[0], c[1], c[2], c[3]), func(b *testing.B) {
			x := blobs(c[0], c[1], 100, 0.7)
			for b.Loop() {
				Fit(x, c[2], Options{Rounds: c[3]})
			}
		})
	}
}

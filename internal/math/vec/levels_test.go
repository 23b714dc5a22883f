package vec

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

func TestMain(m *testing.M) {
	limit := flag.Int("level", int(active), "the instruction set for benchmarks: 0 is plain Go, 1 is AVX2 or NEON, and so on")
	flag.Parse()
	active = min(active, level(*limit))
	m.Run()
}

// eachLevel runs f with each instruction set that the processor has, plain Go first.
func eachLevel(f func()) {
	defer func(best level) { active = best }(active)
	for active = plain; active <= detect(); active++ {
		f()
	}
}

// sameAtEachLevel checks that f gives the same bits with every instruction set, and returns them.
func sameAtEachLevel(t *testing.T, name string, f func() []float32) (want []float32) {
	t.Helper()
	eachLevel(func() {
		got := f()
		if active == plain {
			want = got
		}
		if err := differ(got, want); err != nil {
			t.Errorf("%s at level %d: %v", name, active, err)
		}
	})
	return want
}

func differ(got, want []float32) error {
	if len(got) != len(want) {
		return fmt.Errorf("%d values, want %d", len(got), len(want))
	}
	for i, g := range got {
		w := want[i]
		if math.Float32bits(g) != math.Float32bits(w) && (!math.IsNaN(float64(g)) || !math.IsNaN(float64(w))) {
			return fmt.Errorf("value %d is %g, want %g", i, g, w)
		}
	}
	return nil
}

// fenced returns a copy of x at the given offset among sentinels. Reading one
// spoils a result, and writing one fails the test.
func fenced[T float32 | uint8](t *testing.T, x []T, offset int) []T {
	const sentinel = 201
	all := make([]T, offset+len(x)+2*lanes)
	for i := range all {
		all[i] = sentinel
	}
	t.Cleanup(func() {
		for i, v := range all {
			if v != sentinel && (i < offset || i >= offset+len(x)) {
				t.Errorf("wrote at %d of a slice of %d", i-offset, len(x))
			}
		}
	})
	copy(all[offset:], x)
	return all[offset : offset+len(x) : offset+len(x)]
}

func fencedMatrix(t *testing.T, m Matrix, offset int) Matrix {
	return Matrix{m.Rows, m.Cols, fenced(t, m.Data, offset)}
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

func normal(rng *rand.Rand, rows, cols int) Matrix {
	m := NewMatrix(rows, cols)
	for i := range m.Data {
		m.Data[i] = float32(rng.NormFloat64())
	}
	return m
}

func mustPanic(t *testing.T, name string, f func()) {
	t.Helper()
	defer func() {
		if recover() == nil {
			t.Errorf("%s did not panic at level %d", name, active)
		}
	}()
	f()
}

package vec

import (
	"math"
	"slices"
	"testing"
)

func TestSoftmaxAndShares(t *testing.T) {
	for _, cols := range []int{16, 32, 80, 1008} {
		logits := normal(seeded(cols), 40, cols)
		Scale(logits.Data, 3)
		logits.Row(1)[cols-1], logits.Row(2)[3] = 500, -1e9
		got := sameAtEachLevel(t, "Softmax", func() []float32 {
			m := fencedMatrix(t, logits, 3)
			Softmax(m)
			return m.Data
		})
		for i, v := range logits.Data {
			var total float64
			for _, other := range logits.Row(i / cols) {
				total += math.Exp(float64(other - v))
			}
			if !near(got[i], 1/total, 1e-6) {
				t.Fatalf("value %d of rows of %d is %g, want %g", i, cols, got[i], 1/total)
			}
		}
		eachLevel(func() {
			zeros := NewMatrix(1, cols)
			if Shares(zeros); MaxAbs(zeros.Data) != 0 {
				t.Errorf("level %d: the shares of zeros are %v", active, zeros.Data)
			}
		})
	}
}

// steps returns values of which many are equal.
func steps(seed, rows, cols int) Matrix {
	m := normal(seeded(seed), rows, cols)
	for i, v := range m.Data {
		m.Data[i] = float32(math.Round(float64(2 * v)))
	}
	return m
}

func TestLeaders(t *testing.T) {
	eachLevel(func() {
		for _, cols := range []int{16, 48, 1008} {
			m := steps(cols, 70, cols)
			best, leads := make([]int32, m.Rows), fenced(t, make([]float32, m.Rows), 1)
			Leaders(best, leads, fencedMatrix(t, m, 5))
			for i := range m.Rows {
				sorted := slices.Sorted(slices.Values(m.Row(i)))
				if top := sorted[cols-1]; int(best[i]) != slices.Index(m.Row(i), top) || leads[i] != top-sorted[cols-2] {
					t.Fatalf("level %d: column %d leads by %g in %v", active, best[i], leads[i], m.Row(i))
				}
			}
		}
	})
}

func TestFindAndLeastAt(t *testing.T) {
	eachLevel(func() {
		for seed := range 60 {
			x := steps(seed, 1, lanes*(1+seed%3)).Data
			if got, want := LeastAt(fenced(t, x, seed%4)), slices.Index(x, slices.Min(x)); got != want {
				t.Fatalf("level %d: the least of %v is at %d, not %d", active, x, want, got)
			}
			whole := make([]int32, len(x))
			for i, v := range x {
				whole[i] = int32(v)
			}
			for v := int32(-7); v < 7; v++ {
				if got, want := Find(whole, v), slices.Index(whole, v); got != want {
					t.Fatalf("level %d: %d is at %d of %v, not %d", active, v, want, whole, got)
				}
			}
		}
	})
}

func TestSelectLeastBySortKey(t *testing.T) {
	for size := range 70 {
		values := steps(size, 1, size).Data
		for n := range size + 1 {
			keys, got := make([]uint64, size), make([]float32, n)
			for i, v := range values {
				keys[i] = uint64(SortKey(v))<<32 | uint64(i)
			}
			SelectLeast(keys, n)
			for i := range got {
				got[i] = values[uint32(keys[i])]
			}
			if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(values))[:n]) {
				t.Fatalf("the %d least of %v are not %v", n, values, got)
			}
		}
	}
}

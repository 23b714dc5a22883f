package vec

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"slices"
	"testing"
)

var nan = float32(math.NaN())

// lengths covers every remainder of every loop, and a slice of several pieces.
func lengths() []int {
	ns := []int{784, 2*PieceLen + 21}
	for n := range 150 {
		ns = append(ns, n)
	}
	return ns
}

var awkward = []float32{nan, inf, -inf, 0, float32(math.Copysign(0, -1)), 1e-42, -1e-42, math.MaxFloat32, -math.MaxFloat32, 88.5, -43, -42.9}

// spoil returns x with awkward values in some places.
func spoil(x []float32, seed int) []float32 {
	x = slices.Clone(x)
	for rng, i := seeded(seed), 0; i < len(x); i += 1 + rng.IntN(40) {
		x[i] = awkward[rng.IntN(len(awkward))]
	}
	return x
}

func TestElementwise(t *testing.T) {
	for name, c := range map[string]struct {
		run  func(dst, x, y []float32)
		want func(dst, x, y float64) float64
	}{
		"Axpy":        {func(d, x, _ []float32) { Axpy(d, 0.3, x) }, func(d, x, _ float64) float64 { return d + 0.3*x }},
		"Scale":       {func(d, _, _ []float32) { Scale(d, 0.3) }, func(d, _, _ float64) float64 { return 0.3 * d }},
		"MulElems":    {func(d, x, _ []float32) { MulElems(d, x) }, func(d, x, _ float64) float64 { return d * x }},
		"AddSqDiff":   {func(d, x, _ []float32) { AddSqDiff(d, x, 0.3) }, func(d, x, _ float64) float64 { return d + (x-0.3)*(x-0.3) }},
		"Standardize": {func(d, x, y []float32) { Standardize(d, x, y, 1) }, func(d, x, y float64) float64 { return max(-1, min((d-x)*y, 1)) }},
		"Exp":         {func(d, _, _ []float32) { Exp(d) }, func(d, _, _ float64) float64 { return math.Exp(d) }},
		"Root":        {func(d, _, _ []float32) { Root(d) }, func(d, _, _ float64) float64 { return d / math.Sqrt(math.Abs(d)) }},
		"Flush":       {func(d, _, _ []float32) { Scale(d, 0x1p-63); Flush(d); Scale(d, 0x1p63) }, func(d, _, _ float64) float64 { return d * min(1, math.Floor(math.Abs(d))) }},
		"Relu":        {func(d, _, _ []float32) { Relu(d) }, func(d, _, _ float64) float64 { return max(d, 0) }},
		"ReluGrad":    {func(d, x, _ []float32) { ReluGrad(d, x) }, func(d, x, _ float64) float64 { return d * max(x, 0) / x }},
	} {
		for _, n := range lengths() {
			in := normal(seeded(n), 3, n)
			run := func(d, x []float32) []float32 {
				return sameAtEachLevel(t, fmt.Sprint(name, " of ", n), func() []float32 {
					dst := fenced(t, d, n%17)
					c.run(dst, fenced(t, x, n%5), fenced(t, in.Row(2), n%3))
					return dst
				})
			}
			run(spoil(in.Row(0), n), spoil(in.Row(1), n+1))
			for i, got := range run(in.Row(0), in.Row(1)) {
				want := c.want(float64(in.Row(0)[i]), float64(in.Row(1)[i]), float64(in.Row(2)[i]))
				if !near(got, want, 1e-6*(1+math.Abs(want))) {
					t.Fatalf("%s of %d: value %d is %g, want %g", name, n, i, got, want)
				}
			}
		}
	}
}

func near(got float32, want, tolerance float64) bool {
	return float64(got) == want || math.Abs(float64(got)-want) <= tolerance
}

func TestReductions(t *testing.T) {
	for name, c := range map[string]struct {
		run   func(a, b, w []float32) float32
		start float64
		fold  func(acc, a, b, w float64) float64
	}{
		"Sum":            {func(a, _, _ []float32) float32 { return Sum(a) }, 0, func(s, a, _, _ float64) float64 { return s + a }},
		"Dot":            {func(a, b, _ []float32) float32 { return Dot(a, b) }, 0, func(s, a, b, _ float64) float64 { return s + a*b }},
		"SqDist":         {func(a, b, _ []float32) float32 { return SqDist(a, b) }, 0, func(s, a, b, _ float64) float64 { return s + (a-b)*(a-b) }},
		"WeightedSqDist": {WeightedSqDist, 0, func(s, a, b, w float64) float64 { return s + w*(a-b)*(a-b) }},
		"Max":            {func(a, _, _ []float32) float32 { return Max(a) + 0.5 }, math.Inf(-1), func(s, a, _, _ float64) float64 { return max(s, a+0.5) }},
		"MaxAbs":         {func(a, _, _ []float32) float32 { return MaxAbs(a) }, 0, func(s, a, _, _ float64) float64 { return max(s, a, -a) }},
	} {
		for _, n := range lengths() {
			in := normal(seeded(n), 3, n)
			run := func(a []float32) float32 {
				return sameAtEachLevel(t, fmt.Sprint(name, " of ", n), func() []float32 {
					return []float32{c.run(fenced(t, a, n%17), fenced(t, in.Row(1), n%5), fenced(t, in.Row(2), n%3))}
				})[0]
			}
			run(spoil(in.Row(0), n))
			want := c.start
			for i, a := range in.Row(0) {
				want = c.fold(want, float64(a), float64(in.Row(1)[i]), float64(in.Row(2)[i]))
			}
			if got := run(in.Row(0)); !near(got, want, 2e-6*float64(n)) {
				t.Errorf("%s of %d is %g, want %g", name, n, got, want)
			}
		}
	}
}

func TestFiniteAndNarrowSeeEveryValue(t *testing.T) {
	eachLevel(func() {
		for n := range 100 {
			x, want := make([]float32, n), make([]uint8, n)
			for i := range want {
				want[i] = uint8(255 - 37*i)
			}
			x = fenced(t, x, n%7)
			Vector{Bytes: fenced(t, want, n%3)}.CopyTo(x)
			got := fenced(t, make([]uint8, n), n%5)
			if !Finite(x) || !Narrow(got, x) || !bytes.Equal(got, want) {
				t.Fatalf("level %d: %v came back as %v", active, want, got)
			}
			for i := range x {
				for j, bad := range []float32{nan, inf, -inf, -1, 256, 0.5, 1e-42, 1 << 32, math.MaxFloat32} {
					x[i] = bad
					if Finite(x) != (j >= 3) || Narrow(got, x) {
						t.Fatalf("level %d: wrong about %g at %d of %d", active, bad, i, n)
					}
				}
				x[i] = float32(math.Copysign(0, -1))
			}
			if !Narrow(got, x) {
				t.Fatalf("level %d: refused -0", active)
			}
		}
	})
}

func TestAddWide(t *testing.T) {
	eachLevel(func() {
		for _, n := range lengths() {
			x, sums := normal(seeded(n), 1, n).Data, slices.Repeat([]float64{1e9}, n+1)
			AddWide(sums[:n], fenced(t, x, n%5))
			for i, v := range append(x, 0) {
				if sums[i] != 1e9+float64(v) {
					t.Fatalf("level %d: sum %d of %d is %f", active, i, n, sums[i])
				}
			}
		}
	})
}

func TestBF16(t *testing.T) {
	roundTrip := func(x []float32) []float32 {
		return sameAtEachLevel(t, "bfloat16", func() []float32 {
			encoded, decoded := fenced(t, make([]byte, 2*len(x)), len(x)%5), fenced(t, x, len(x)%7)
			EncodeBF16(encoded, decoded)
			clear(decoded)
			DecodeBF16(decoded, encoded)
			return decoded
		})
	}
	for _, n := range lengths() {
		if !Finite(roundTrip(spoil(normal(seeded(n), 1, n).Data, n))) {
			t.Errorf("%d values did not stay finite", n)
		}
	}
	x := slices.Repeat([]float32{0x1.01p0, 0x1.03p0, 0x1.011p0, -0x1.00fp0, math.MaxFloat32}, 7)
	want := slices.Repeat([]float32{1, 0x1.04p0, 0x1.02p0, -1, 0x1.fep127}, 7)
	if err := differ(roundTrip(x), want); err != nil {
		t.Error(err)
	}
	encoded := make([]byte, 2)
	if EncodeBF16(encoded, []float32{1}); !bytes.Equal(encoded, []byte{0x80, 0x3f}) {
		t.Errorf("1 is encoded as %x", encoded)
	}
}

func TestExpOverItsRange(t *testing.T) {
	var x []float32
	for v := float32(-42.999); v < 88; v += 0.003 {
		x = append(x, v)
	}
	got := slices.Clone(x)
	Exp(got)
	for i, v := range x {
		if want := math.Exp(float64(v)); !near(got[i], want, 3e-7*want) {
			t.Fatalf("exp(%g) = %g, want %g", v, got[i], want)
		}
	}
	edges := []float32{0, -43, -1e30, -inf, nan, 88, inf}
	Exp(edges)
	if err := differ(edges, []float32{1, 0, 0, 0, 0, edges[5], edges[5]}); err != nil || !Finite(edges) {
		t.Error(edges)
	}
}

// Products that are almost half a unit in c's last place catch rounding twice.
func TestFMARoundsOnce(t *testing.T) {
	exact := func(v float32) *big.Float { return big.NewFloat(float64(v)).SetPrec(400) }
	for _, a := range []float32{1 + 0x1p-23, -1 - 0x1p-23, 1, 1 + 0x1p-20} {
		for _, b := range []float32{1 - 0x1p-23, 1, 1 - 0x1p-20} {
			for _, c := range []float32{0x1p24, 0x1p24 + 2, -0x1p24 - 2, -0x1p24 - 4} {
				sum := exact(a)
				want, _ := sum.Add(sum.Mul(sum, exact(b)), exact(c)).Float32()
				if got := fma(a, b, c); got != want {
					t.Errorf("fma(%x, %x, %x) = %x, want %x", a, b, c, got, want)
				}
			}
		}
	}
}

func TestCombineAndSweep(t *testing.T) {
	for _, width := range []int{1, 7, 16, 23, 32, 48, 64, 112, 4096} {
		const rows = 40
		rng := seeded(width)
		start, source := normal(rng, rows, width), normal(rng, rows, width)
		starts, cols := []int32{0}, []int32(nil)
		for range rows {
			for range rng.IntN(12) {
				cols = append(cols, rng.Int32N(rows))
			}
			starts = append(starts, int32(len(cols)))
		}
		weights := normal(rng, 1, len(cols)).Data
		sweepBy := func(combine func(dst []float32, m Matrix, rows []int32, weights []float32)) []float32 {
			h := fencedMatrix(t, start, 3)
			for i := range rows {
				row := fenced(t, source.Row(i), i%5)
				combine(row, h, cols[starts[i]:starts[i+1]], weights[starts[i]:starts[i+1]])
				copy(h.Row(i), row)
			}
			return h.Data
		}
		want := sweepBy(func(dst []float32, m Matrix, rows []int32, weights []float32) {
			for k, r := range rows {
				Axpy(dst, weights[k], m.Row(int(r)))
			}
		})
		eachLevel(func() {
			if err := differ(sweepBy(Combine), want); err != nil {
				t.Errorf("Combine, %d wide, at level %d: %v", width, active, err)
			}
			if width%lanes != 0 {
				return
			}
			h := fencedMatrix(t, start, 5)
			Sweep(h, source, starts, cols, weights)
			if err := differ(h.Data, want); err != nil {
				t.Errorf("Sweep, %d wide, at level %d: %v", width, active, err)
			}
		})
	}
}

func TestRowsOutOfRangePanic(t *testing.T) {
	h, weights := NewMatrix(2, lanes), []float32{1, 1}
	eachLevel(func() {
		for _, row := range []int32{-1, 2} {
			mustPanic(t, "Combine", func() { Combine(h.Row(0), h, []int32{row}, weights) })
			mustPanic(t, "Sweep", func() { Sweep(h, h, []int32{0, 1, 2}, []int32{0, row}, weights) })
		}
		for _, starts := range [][]int32{{0, 3, 2}, {-1, 1, 2}, {2, 1, 2}} {
			mustPanic(t, "Sweep", func() { Sweep(h, h, starts, []int32{0, 1}, weights) })
		}
	})
}

func BenchmarkSlices(b *testing.B) {
	const n = 784
	in, bytes := normal(seeded(1), 3, n), make([]byte, 2*n)
	x, y, z := in.Row(0), in.Row(1), in.Row(2)
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"Dot", func() { Dot(y, z) }},
		{"SqDist of 48", func() { SqDist(y[:48], z[:48]) }},
		{"Axpy", func() { Axpy(x, 0, y) }},
		{"Standardize", func() { Standardize(x, y, z, 1) }},
		{"Exp", func() { Exp(x) }},
		{"Root", func() { Root(x) }},
		{"Finite", func() { Finite(x) }},
		{"CopyTo", func() { Vector{Bytes: bytes[:n]}.CopyTo(x) }},
		{"Narrow", func() { Narrow(bytes, x) }},
		{"EncodeBF16", func() { EncodeBF16(bytes, y) }},
		{"Combine of 4x16", func() { Combine(x[:16], Matrix{n / 16, 16, y}, []int32{9, 2, 30, 5}, z) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.run()
			}
		})
	}
}

func BenchmarkSweep(b *testing.B) {
	const rows = 4096
	rng, starts, cols := seeded(1), []int32{0}, []int32(nil)
	for range rows {
		for range 10 + rng.IntN(11) {
			cols = append(cols, rng.Int32N(rows))
		}
		starts = append(starts, int32(len(cols)))
	}
	weights := slices.Repeat([]float32{0.04}, len(cols))
	for _, width := range []int{16, 64} {
		b.Run(fmt.Sprint(width), func(b *testing.B) {
			h, source := NewMatrix(rows, width), normal(rng, rows, width)
			for b.Loop() {
				Sweep(h, source, starts, cols, weights)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(cols)), "ns/entry")
		})
	}
}

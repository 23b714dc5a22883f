package vec

import (
	"fmt"
	"slices"
	"testing"
)

// products checks every kind of product against the definition, bit for bit.
func products(t *testing.T, rows, depth, cols int) {
	rng := seeded(rows*depth + cols)
	a, b, start := normal(rng, rows, depth), normal(rng, depth, cols), normal(rng, rows, cols)
	define := func(dst Matrix, sign float32) []float32 {
		for i := range rows {
			for k, v := range a.Row(i) {
				Axpy(dst.Row(i), sign*v, b.Row(k))
			}
		}
		return dst.Data
	}
	product, added, subtracted := define(NewMatrix(rows, cols), 1), define(start.Clone(), 1), define(start.Clone(), -1)
	a, b = fencedMatrix(t, a, rows%7), fencedMatrix(t, b, cols%5)
	for name, c := range map[string]struct {
		run  func(dst Matrix)
		want []float32
	}{
		"Mul":             {func(dst Matrix) { Mul(dst, a, b) }, product},
		"MulAdd":          {func(dst Matrix) { MulAdd(dst, a, b) }, added},
		"MulAddT":         {func(dst Matrix) { MulAddT(dst, a.T(), b) }, added},
		"MulSub":          {func(dst Matrix) { dst.View().MulSub(a.View(), b.View()) }, subtracted},
		"Mul, transposed": {func(dst Matrix) { dst.View().Mul(a.T().View().T(), b.T().View().T()) }, product},
	} {
		eachLevel(func() {
			dst := fencedMatrix(t, start, depth%3)
			c.run(dst)
			if err := differ(dst.Data, c.want); err != nil {
				t.Fatalf("%s of %d×%d×%d at level %d: %v", name, rows, depth, cols, active, err)
			}
		})
	}
}

func TestProducts(t *testing.T) {
	for rows := range 20 {
		for _, cols := range []int{0, 1, 15, 16, 17, 32, 48, 50, 64, 80, 131} {
			products(t, rows, (rows+cols)%11, cols)
		}
	}
	// These cross the edges of blocks.
	for _, shape := range [][3]int{{3, 1100, 70}, {140, 20, 100}, {50, 9, 300}, {2, 260, 290}, {26, 3, 22000}} {
		if !testing.Short() || shape[2] < 1000 {
			products(t, shape[0], shape[1], shape[2])
		}
	}
}

func TestProductOfParts(t *testing.T) {
	m := Matrix{3, 4, []float32{
		1, 2, 0, 0,
		3, 4, 0, 0,
		5, 6, 7, 8,
	}}
	top, bottom := m.View().RowRange(0, 2), m.View().RowRange(2, 3)
	top.ColRange(3, 4).Mul(top.ColRange(0, 2), bottom.ColRange(1, 3).T())
	if want := []float32{1, 2, 0, 20, 3, 4, 0, 46, 5, 6, 7, 8}; !slices.Equal(m.Data, want) {
		t.Errorf("got %v, want %v", m.Data, want)
	}
	mustPanic(t, "a product of unequal shapes", func() { Mul(m, m, m) })
	mustPanic(t, "a range past the end", func() { top.RowRange(1, 3) })
}

func BenchmarkMul(b *testing.B) {
	for _, s := range [][3]int{
		{1, 784, 48}, {64, 784, 48}, {4096, 784, 48}, {1024, 784, 64}, {128, 64, 256}, {1024, 64, 2048},
		{128, 256, 16}, {1024, 2048, 16}, {1024, 2048, 10}, {1024, 1024, 1024},
	} {
		benchmarkProduct(b, s, Mul, normal(seeded(1), s[0], s[1]))
	}
}

func BenchmarkMulAddT(b *testing.B) {
	for _, s := range [][3]int{{64, 128, 256}, {256, 128, 16}, {784, 4096, 80}, {1024, 4096, 1024}} {
		benchmarkProduct(b, s, MulAddT, normal(seeded(1), s[1], s[0]))
	}
}

func benchmarkProduct(b *testing.B, s [3]int, product func(dst, a, b Matrix), left Matrix) {
	b.Run(fmt.Sprintf("%dx%dx%d", s[0], s[1], s[2]), func(b *testing.B) {
		dst, right := NewMatrix(s[0], s[2]), normal(seeded(2), s[1], s[2])
		for b.Loop() {
			product(dst, left, right)
		}
		b.ReportMetric(float64(2*s[0]*s[1]*s[2])*float64(b.N)/float64(b.Elapsed()), "GFLOPS")
	})
}

func TestPanelsMultiplyAsAMatrixDoes(t *testing.T) {
	var p Panels
	for _, cols := range []int{200, 1, 64, 65} { // each in the memory of the last
		a, columns := normal(seeded(1), 5, 9), normal(seeded(cols), cols, 9)
		p.Reset(a.Cols)
		for j := range cols {
			p.Append(columns.Row(j))
		}
		got, want := NewMatrix(a.Rows, roundUp(cols, lanes)), NewMatrix(a.Rows, roundUp(cols, lanes))
		p.Mul(got, a)
		want.View().ColRange(0, cols).Mul(a.View(), columns.View().T())
		if err := differ(got.Data, want.Data); err != nil {
			t.Errorf("%d columns: %v", cols, err)
		}
	}
}

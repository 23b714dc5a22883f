package sparse_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wickml/wick/internal/math/sparse"
	"github.com/wickml/wick/internal/math/vec"
)

// random returns a matrix with empty rows and repeated columns, and the same matrix dense.
func random(rows, cols int, rng *rand.Rand) (*sparse.Matrix, vec.Matrix) {
	s, d := sparse.New(cols, 0), vec.NewMatrix(rows, cols)
	for i := range rows {
		for range rng.IntN(6) {
			j, v := rng.IntN(cols), float32(rng.IntN(9)-4)
			s.Add(int32(j), v)
			d.Row(i)[j] += v
		}
		s.EndRow()
	}
	return s, d
}

func TestAlgebraMatchesDense(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	a, denseA := random(20, 9, rng)
	b, denseB := random(9, 20, rng)
	product, sum := vec.NewMatrix(20, 20), denseB.T()
	vec.Mul(product, denseA, denseB)
	vec.Axpy(sum.Data, 2, denseA.Data)
	for name, c := range map[string]struct {
		got  *sparse.Matrix
		want vec.Matrix
	}{
		"product": {sparse.Product(a, b), product},
		"sum":     {sparse.Sum(2, a, 1, b.T()), sum},
		"select":  {a.Select([]int{7, 2, 7}), vec.Select(denseA, []int{7, 2, 7})},
	} {
		for i, want := range c.want.Data {
			if got := c.got.At(i/c.want.Cols, i%c.want.Cols); got != want {
				t.Errorf("%s: entry %d is %v, want %v", name, i, got, want)
			}
		}
	}
	if vec.SqDist(a.Apply(denseB).Data, product.Data) != 0 {
		t.Error("Apply differs from the dense product")
	}
}

func TestSolve(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 0))
	root, _ := random(200, 40, rng)
	a := sparse.Product(root.T(), root)
	for _, cols := range []int{1, 16, 37} {
		_, want := random(40, cols, rng)
		_, x := random(40, cols, rng) // any first guess will do
		if err := a.System().Solve(x, a.Apply(want), 1e-6); err != nil || vec.SqDist(x.Data, want.Data) > 1e-5 {
			t.Errorf("%d columns: off by %g, error %v", cols, vec.SqDist(x.Data, want.Data), err)
		}
	}
}

func TestSolveReportsAnIndefiniteSystem(t *testing.T) {
	system := sparse.System{MulAdd: sparse.Diagonal([]float32{1, -3}).MulAdd, Diagonal: []float32{1, 1}}
	b := vec.Matrix{Rows: 2, Cols: 1, Data: []float32{1, 1}}
	if err := system.Solve(vec.NewMatrix(2, 1), b, 1e-5); !errors.Is(err, sparse.ErrDiverged) {
		t.Errorf("got %v", err)
	}
}

func TestApplyBothIsApplyTwice(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	a, _ := random(20, 9, rng)
	b, _ := random(9, 14, rng)
	for _, cols := range []int{1, 32, 50, 256} {
		_, x := random(14, cols, rng)
		if got, want := a.ApplyBoth(b, x), a.Apply(b.Apply(x)); !slices.Equal(got.Data, want.Data) {
			t.Errorf("%d columns give %v, not %v", cols, got.Data, want.Data)
		}
	}
}

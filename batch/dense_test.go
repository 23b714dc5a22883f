package batch_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/wickml/wick/batch"
	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/vec"
)

// This file holds the dense float64 algebra in which the tests restate each method's formula.

func dense(m batch.Matrix) *mat.Dense {
	d := mat.NewDense(m.Rows, m.Cols, nil)
	d.Apply(func(i, j int, _ float64) float64 { return float64(m.Row(i)[j]) }, d)
	return d
}

func identity(n int) batch.Matrix {
	m := vec.NewMatrix(n, n)
	for i := range n {
		m.Row(i)[i] = 1
	}
	return m
}

func eye(n int) *mat.Dense { return dense(identity(n)) }

func densify(s *graph.Sparse) *mat.Dense { return dense(s.Apply(identity(s.Cols))) }

func weightsOf(g *graph.Graph) *mat.Dense { return dense(g.Apply(identity(g.Len()))) }

func mul(factors ...mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Product(factors...)
	return &p
}

// plus returns a + scale b.
func plus(a mat.Matrix, scale float64, b mat.Matrix) *mat.Dense {
	var s mat.Dense
	s.Scale(scale, b)
	s.Add(a, &s)
	return &s
}

func solve(t *testing.T, a, b mat.Matrix) *mat.Dense {
	t.Helper()
	var x mat.Dense
	if err := x.Solve(a, b); err != nil {
		t.Fatal(err)
	}
	return &x
}

// sums returns the diagonal matrix of m's row sums, raised to a power.
func sums(m mat.Matrix, power float64) *mat.Dense {
	n, _ := m.Dims()
	d := mat.NewDense(n, n, nil)
	for i := range n {
		d.Set(i, i, math.Pow(mat.Sum(mat.NewVecDense(len(mat.Row(nil, i, m)), mat.Row(nil, i, m))), power))
	}
	return d
}

func laplacian(w mat.Matrix) *mat.Dense { return plus(sums(w, 1), -1, w) }

// propagation returns P = (L/mu + I)⁻¹ for the normalised Laplacian L.
func propagation(t *testing.T, g *graph.Graph, mu float64) *mat.Dense {
	w, i := weightsOf(g), eye(g.Len())
	return solve(t, plus(i, 1/mu, plus(i, -1, mul(sums(w, -0.5), w, sums(w, -0.5)))), i)
}

// labelMatrix returns Y, with a row for each of n nodes.
func labelMatrix(n int, labels batch.Labels) *mat.Dense {
	y := mat.NewDense(n, labels.Classes, nil)
	for i, row := range labels.Rows {
		y.Set(row, labels.Class[i], 1)
		if labels.Weights != nil {
			y.Set(row, labels.Class[i], float64(labels.Weights[i]))
		}
	}
	return y
}

// massNormalized scales the columns of f to equal masses, where size's diagonal holds the points behind each row.
func massNormalized(f, size *mat.Dense) *mat.Dense {
	_, c := f.Dims()
	var positive mat.Dense
	mass, scale := mul(size, f), mat.NewDense(c, c, nil)
	positive.Apply(func(_, _ int, v float64) float64 { return max(v, 0) }, mass)
	for j := range c {
		scale.Set(j, j, size.Trace()/float64(c)/max(mat.Sum(mass.ColView(j)), mat.Sum(positive.ColView(j))/2))
	}
	return mul(f, scale)
}

func checkClose(t *testing.T, got batch.Matrix, want mat.Matrix, tolerance float64) {
	t.Helper()
	if off := mat.Norm(plus(dense(got), -1, want), 2) / mat.Norm(want, 2); !(off <= tolerance) {
		t.Errorf("relative error %.2g, want at most %.2g", off, tolerance)
	}
}

// must unwraps a result whose error would be a fault in the code under test.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// cloud returns 60 random points, the first 12 labelled with three classes.
func cloud(seed uint64) (batch.Matrix, batch.Labels) {
	rng := rand.New(rand.NewPCG(seed, 0))
	x := vec.NewMatrix(60, 3)
	for i := range x.Data {
		x.Data[i] = rng.Float32()
	}
	var labels batch.Labels
	for i := range 12 {
		labels.Add(i, i%3)
	}
	return x, labels
}

func anchorGraph(x batch.Matrix, anchors int) *graph.Graph {
	return graph.NewAnchors(graph.Centers(x, anchors, 1), graph.Options{}).Graph(x)
}

// onRandomGraphs runs check on small k-NN and anchor graphs.
func onRandomGraphs(t *testing.T, check func(*testing.T, batch.Matrix, *graph.Graph, batch.Labels)) {
	for seed := range uint64(3) {
		x, labels := cloud(seed)
		t.Run("knn", func(t *testing.T) { check(t, x, graph.KNN(x, graph.Options{K: 6}), labels) })
		t.Run("anchor", func(t *testing.T) { check(t, x, anchorGraph(x, 15), labels) })
	}
}

package diffuse

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/vec"
)

func TestSolveAgainstTheDenseFormula(t *testing.T) {
	const n, tau = 40, 0.02
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 0))
		var e Edges
		e.Grow(n)
		for node := range int32(n) {
			e.Add(node, (node+1)%n, 1+random.Float32())
			e.Add(node, random.Int32N(n), 1+random.Float32()/4)
		}
		system, source := mat.NewDense(n, n, nil), mat.NewVecDense(n, nil)
		for node := range n {
			near, weights := e.Of(int32(node))
			for k, other := range near {
				w := math.Pow(float64(weights[k]), 3)
				system.Set(node, int(other), -w)
				system.Set(node, node, system.At(node, node)+(1+tau)*w)
			}
		}
		source.SetVec(3, 0.75)
		source.SetVec(9, 0.25)
		var want mat.VecDense
		if err := want.SolveVec(system, source); err != nil {
			t.Fatal(err)
		}

		var o Operator
		var b vec.Matrix
		h := vec.NewMatrix(n, 16)
		o.Reset(&e, tau)
		o.Sources(&b, 16)
		o.Add(b, &Link{Nodes: [Fan]int32{3, 9}, Weights: [Fan]float32{0.75, 0.25}}, 5, 1)
		o.Solve(h, b, 4*Sweeps(tau))
		scale := float64(h.Row(0)[5]) / want.AtVec(0) // scores are relative
		for node := range n {
			if got := float64(h.Row(node)[5]) / scale; math.Abs(got/want.AtVec(node)-1) > 0.01 {
				t.Errorf("seed %d, node %d: %g, want %g", seed, node, got, want.AtVec(node))
			}
		}
	}
}

func TestHopsCountEdgesAndStopAtGaps(t *testing.T) {
	var e Edges
	e.Grow(6)
	for _, pair := range [][2]int32{{0, 3}, {3, 1}, {1, 2}, {4, 5}} {
		e.Add(pair[0], pair[1], 1)
	}
	e.Add(2, 4, 0.01)
	var o Operator
	o.Reset(&e, 0.01)
	hops := []int32{0, -1, -1, -1, -1, -1}
	if o.Hops(hops); !slices.Equal(hops, []int32{0, 2, 3, 1, -1, -1}) {
		t.Errorf("the hops are %v", hops)
	}
}

func TestLinksOfAwkwardPoints(t *testing.T) {
	nodes := vec.Matrix{Rows: 2, Cols: 1, Data: []float32{0, 2}}
	links := LocateAll(vec.Matrix{Rows: 2, Cols: 1, Data: []float32{2, 1}}, knn.New(nodes))
	if on := links[0]; on.Nodes[0] != 1 || on.Weights != [Fan]float32{1} {
		t.Errorf("on a node: %+v", on)
	}
	if between := links[1]; between.Weights != [Fan]float32{0.5, 0.5} || between.Dist != 1 {
		t.Errorf("between the only two: %+v", between)
	}
}

func TestManyColumnsAreSolvedAsEachAlone(t *testing.T) {
	const n, columns = 30, 176
	var e Edges
	e.Grow(n)
	for node := range int32(n) {
		e.Add(node, (node+1)%n, 1+float32(node%3))
	}
	var o Operator
	o.Reset(&e, 0.02)
	solve := func(first, count int) vec.Matrix {
		var b vec.Matrix
		o.Sources(&b, count)
		for column := range count {
			o.Add(b, &Link{Nodes: [Fan]int32{int32(first+column) % n}, Weights: [Fan]float32{1}}, column, 1)
		}
		h := vec.NewMatrix(n, count)
		o.Solve(h, b, 5)
		return h
	}
	all := solve(0, columns)
	for first := 0; first < columns; first += vec.Lanes {
		for node, part := 0, solve(first, vec.Lanes); node < n; node++ {
			if !slices.Equal(all.Row(node)[first:first+vec.Lanes], part.Row(node)) {
				t.Fatalf("the columns from %d differ at node %d", first, node)
			}
		}
	}
}

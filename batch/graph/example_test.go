package graph_test

import (
	"fmt"

	"github.com/wickml/wick/batch/graph"
)

func ExampleKNN() {
	x := graph.Matrix{Rows: 5, Cols: 1, Data: []float32{0, 1, 3, 20, 21}}
	g := graph.KNN(x, graph.Options{K: 1, Weights: graph.Binary})
	component, _ := g.Components()
	fmt.Println(g.Degree, component)
	// Output: [1 1.5 0.5 1 1] [0 0 0 1 1]
}

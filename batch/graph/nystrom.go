package graph

import (
	"slices"

	"github.com/wickml/wick/internal/math/vec"
)

// Nystrom returns the graph W = Φ Φ' of the given kernel features (Zhang, Kwok and Parvin, 2009), and
// retains them. Its weights can be negative, so its Laplacian can be indefinite and a method can fail on it.
func Nystrom(features Matrix) *Graph {
	g := &Graph{mulAdd: func(dst, x Matrix) {
		reduced := vec.NewMatrix(features.Cols, x.Cols)
		vec.MulAddT(reduced, features, x)
		vec.MulAdd(dst, features, reduced)
	}}
	g.Degree = g.Apply(Matrix{Rows: features.Rows, Cols: 1, Data: slices.Repeat([]float32{1}, features.Rows)}).Data
	for i, degree := range g.Degree { // a true kernel's degree is at least the node's weight to itself
		g.Degree[i] = max(degree, vec.Dot(features.Row(i), features.Row(i)))
	}
	return g
}

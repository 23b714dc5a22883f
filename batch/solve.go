package batch

import (
	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/sparse"
	"github.com/wickml/wick/internal/math/vec"
)

// tolerance is the solver's default, near the best that float32 gives.
const tolerance = 1e-5

// sources returns Zl'Y, where label i counts amount(i) in its class's column of Y.
func sources(z *graph.Sparse, labels Labels, amount func(i int) float32) Matrix {
	b := vec.NewMatrix(z.Cols, labels.Classes)
	for i, row := range labels.Rows {
		cols, values := z.Row(row)
		scale := amount(i)
		for e, k := range cols {
			b.Row(int(k))[labels.Class[i]] += scale * values[e]
		}
	}
	return b
}

// onNodes returns Y with a row for each of n nodes.
func (l Labels) onNodes(n int) Matrix {
	return sources(sparse.Diagonal(ones(n)), l, l.weight)
}

// solve returns the x for which system x = b.
func solve(system sparse.System, b Matrix) (Matrix, error) {
	x := vec.NewMatrix(b.Rows, b.Cols)
	return x, system.Solve(x, b, tolerance)
}

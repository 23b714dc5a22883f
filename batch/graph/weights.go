package graph

import (
	"math"
	"slices"

	"github.com/wickml/wick/internal/math/sparse"
	"github.com/wickml/wick/internal/math/vec"
)

// Weights is a rule for weighing a point's neighbours. The zero value is Gaussian.
type Weights string

// The rules. None has a bandwidth to tune, and none depends on the scale of the data.
const (
	// Gaussian is exp(-c d²/r²), where r is the distance to the farthest of the neighbours.
	// c is 1 among anchors and 4 among points.
	Gaussian Weights = "gaussian"
	// Binary gives every neighbour the same weight.
	Binary Weights = "binary"
	// Linear gives the convex combination of the neighbours that best rebuilds the point.
	Linear Weights = "linear"
	// LAE is Linear after scaling the point and its neighbours to unit length: the local anchor
	// embedding of Liu, He and Chang (2010). It suits images and embeddings, and ignores the radius.
	LAE Weights = "lae"
)

const (
	anchorSharpness = 1
	pointSharpness  = 4
)

// weigh returns a matrix with a row for each point of x, whose k neighbours among the rows of to are in near.
// Gaussian and Binary weights need neither x nor the values of to.
func (rule Weights) weigh(x, to Matrix, near []Neighbor, k int, sharpness float32) *Sparse {
	w := sparse.New(to.Rows, len(near))
	for row := range slices.Chunk(near, k) {
		for _, n := range present(row) {
			w.Add(n.Index, 1)
		}
		w.EndRow()
	}
	if rule == Binary {
		return w
	}
	vec.Parallel(w.Rows, 4096, func(from, end int) {
		var e embedder
		for i := from; i < end; i++ {
			cols, values := w.Row(i)
			switch {
			case len(cols) == 0:
			case rule == Linear || rule == LAE:
				e.embed(values, x.Row(i), to, cols, rule == LAE)
			default:
				gaussian(values, near[i*k:], sharpness)
			}
		}
	})
	return w
}

// present cuts a list of neighbours at the first absent one.
func present(row []Neighbor) []Neighbor {
	for len(row) > 0 && row[len(row)-1].Index < 0 {
		row = row[:len(row)-1]
	}
	return row
}

func gaussian(dst []float32, near []Neighbor, sharpness float32) {
	radius := min(max(near[len(dst)-1].Dist, 1e-30), math.MaxFloat32)
	for j := range dst {
		dst[j] = -sharpness * min(near[j].Dist/radius, 1)
	}
	vec.Exp(dst)
}

// stochastic scales each row of w, in place, to sum to 1.
func stochastic(w *Sparse) *Sparse {
	for i := range w.Rows {
		_, values := w.Row(i)
		if sum := vec.Sum(values); sum > 0 {
			vec.Scale(values, 1/sum)
		}
	}
	return w
}

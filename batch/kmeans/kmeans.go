// Package kmeans clusters the rows of a matrix.
package kmeans

import (
	"fmt"
	"math/rand/v2"

	"github.com/wickml/wick/internal/vec"
)

// Matrix is a dense, row-major float32 matrix.
type Matrix = vec.Matrix

// Options adjust Fit.
type Options struct {
	Rounds int    // 0 means 10
	Seed   uint64 // of the starting centres
	Start  Matrix // optional starting centres
}

// Result is a clustering.
type Result struct {
	Centers Matrix
	Assign  []int32 // the centre of each row
	Inertia float64 // the sum of squared distances from rows to their centres
}

// Fit clusters x's rows around at most k centres, none of them empty.
func Fit(x Matrix, k int, opt Options) Result {
	if opt.Rounds == 0 {
		opt.Rounds = 10
	}
	centers := opt.Start.Clone()
	seen := map[string]bool{}
	for _, i := range rand.New(rand.NewPCG(opt.Seed, 0)).Perm(x.Rows) {
		if centers.Rows >= k {
			break
		}
		if key := fmt.Sprint(x.Row(i)); !seen[key] {
			seen[key] = true
			centers.Append(x.Row(i))
		}
	}
	near := make([]vec.Neighbor, x.Rows)
	res := Result{Assign: make([]int32, x.Rows)}
	for range opt.Rounds {
		ix := vec.NewIndex(centers)
		vec.Parallel(x.Rows, 1024, func(from, to int) { ix.Nearest(near[from:to], x.Slice(from, to), 1) })
		sums, counts := vec.NewMatrix(centers.Rows, x.Cols), make([]int32, centers.Rows)
		for i, n := range near {
			vec.Axpy(sums.Row(int(n.Index)), 1, x.Row(i))
			counts[n.Index]++
		}
		centers = Matrix{Cols: x.Cols}
		for c, n := range counts {
			if n > 0 {
				vec.Scale(sums.Row(c), 1/float32(n))
				counts[c] = int32(centers.Rows)
				centers.Append(sums.Row(c))
			}
		}
		for i, n := range near {
			res.Assign[i] = counts[n.Index]
		}
	}
	res.Centers = centers
	for i, c := range res.Assign {
		res.Inertia += float64(vec.SqDist(x.Row(i), centers.Row(int(c))))
	}
	return res
}

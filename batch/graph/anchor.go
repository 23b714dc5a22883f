package graph

import (
	"cmp"

	"github.com/wickml/wick/batch/kmeans"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/sparse"
	"github.com/wickml/wick/internal/math/vec"
)

// Anchors describes any point by its weights z(x) on the nearest of a fixed set of points.
type Anchors struct {
	Points Matrix

	search searcher
	opt    Options
}

// Centers returns about m k-means centres of x, which make good anchors. If m is 0 it is chosen
// from the number of rows, up to 2,000. On long inputs it clusters evenly spaced rows only.
func Centers(x Matrix, m int, seed uint64) Matrix {
	m = cmp.Or(m, min(2000, max(x.Rows/6, min((x.Rows+1)/2, 100))))
	if most := 200 * m; x.Rows > most {
		x = vec.Select(x, num.Spread(x.Rows, most))
	}
	return kmeans.Fit(x, m, kmeans.Options{Seed: seed}).Centers
}

// NewAnchors ties points to their opt.K nearest anchors, 3 by default. It retains points.
func NewAnchors(points Matrix, opt Options) *Anchors {
	opt.K = cmp.Or(opt.K, 3)
	return &Anchors{Points: points, search: opt.searcher(points), opt: opt}
}

// Nearest returns the K nearest anchors of each row of x in turn, nearest first.
func (a *Anchors) Nearest(x Matrix) []Neighbor { return a.search.nearest(x, a.opt.K) }

// Weigh returns a row z(x), which sums to 1, for each row of x.
func (a *Anchors) Weigh(x Matrix) *Sparse {
	return stochastic(a.opt.Weights.weigh(x, a.Points, a.Nearest(x), a.opt.K, anchorSharpness))
}

// Graph returns the anchor graph of x (Liu, He and Chang, 2010).
func (a *Anchors) Graph(x Matrix) *Graph {
	return FromWeights(a.Weigh(x))
}

// FromWeights returns the anchor graph of z, whose rows must be non-negative and sum to 1. It retains z.
func FromWeights(z *Sparse) *Graph {
	zt := z.T()
	reduced := listed(sparse.Product(zt, z))
	back := zt.Scaled(func(k int) float32 { return 1 / max(reduced.Degree[k], 1e-30) })
	return &Graph{Degree: z.Sums(), Z: z, Reduced: reduced, mulAdd: func(dst, x Matrix) { z.MulAdd(dst, back.Apply(x)) }}
}

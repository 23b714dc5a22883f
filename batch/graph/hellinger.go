package graph

import (
	"cmp"
	"math"
	"slices"

	"github.com/wickml/wick/internal/math/vec"
)

const (
	// hellingerDims is the most dimensions in which a few dozen neighbours give a usable covariance.
	hellingerDims  = 8
	hellingerWidth = 0.2
)

// Hellinger returns the multi-manifold graph of Goldberg, Zhu, Singh, Xu and Nowak (2009), whose edges follow
// each of several crossing manifolds and are weak between them.
//
// Every point has the covariance Σ of its 3 ln n neighbours. A greedy cover picks m points whose
// neighbourhoods hold all the rest. Each is joined to the opt.K (by default 1.5 ln m) nearest of them under its
// own Mahalanobis distance, with the weight exp(-H²/(2·0.2²)), where
//
//	H² = 1 - det(Σi)^¼ det(Σj)^¼ / det((Σi + Σj)/2)^½.
//
// The paper drops the other points. Here each hangs by one edge from the cover point most like it, so that it
// gets an answer but cannot bridge two manifolds; the Core is the paper's graph.
//
// Data wider than 8 gives its covariances in its leading principal components. opt.Weights is ignored.
func Hellinger(x Matrix, opt Options) *Graph {
	if x.Rows < 2 {
		return FromEdges(x.Rows, nil)
	}
	size := min(x.Rows-1, int(3*math.Log(float64(x.Rows))))
	near := opt.others(x, size)
	shapes := localShapes(x, near, size, opt.Seed)
	cover := greedyCover(near, size)
	k := cmp.Or(opt.K, max(2, int(1.5*math.Log(float64(len(cover))))))
	reach := 4 * k
	candidates := opt.searcher(vec.Select(x, cover)).nearest(x, reach)

	edges := make([][]Edge, x.Rows)
	vec.Parallel(x.Rows, 1024, func(from, to int) {
		for i := from; i < to; i++ {
			var nearest []Neighbor
			for _, c := range present(candidates[i*reach:][:reach]) {
				if j := cover[c.Index]; j != i {
					nearest = append(nearest, Neighbor{Index: int32(j), Dist: shapes[i].mahalanobis(shapes[j].point)})
				}
			}
			slices.SortFunc(nearest, byDistance)
			_, covers := slices.BinarySearch(cover, i)
			count := k
			if !covers {
				count = 3
			}
			for _, n := range nearest[:min(count, len(nearest))] {
				edges[i] = append(edges[i], Edge{i, int(n.Index), shapes[i].likeness(&shapes[n.Index])})
			}
			if !covers && len(edges[i]) > 0 {
				edges[i] = []Edge{slices.MaxFunc(edges[i], func(a, b Edge) int { return cmp.Compare(a.Weight, b.Weight) })}
			}
		}
	})
	var core []Edge
	for _, i := range cover {
		core = append(core, edges[i]...)
	}
	g := FromEdges(x.Rows, slices.Concat(edges...))
	g.Cover, g.Core = cover, FromEdges(x.Rows, core)
	return g
}

// greedyCover returns, in order, points that are in the neighbourhood of no earlier one.
func greedyCover(near []Neighbor, size int) (cover []int) {
	covered := make([]bool, len(near)/size)
	for i := range covered {
		if !covered[i] {
			cover = append(cover, i)
			for _, n := range present(near[i*size:][:size]) {
				covered[n.Index] = true
			}
		}
	}
	return cover
}

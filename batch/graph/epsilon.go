package graph

import (
	"slices"
)

// epsilonLimit bounds a node's edges, so that a generous radius cannot make the graph dense.
const epsilonLimit = 100

// Epsilon returns the graph that joins each row of x to the rows within radius of it, or to the nearest 100
// of them. A radius of 0 means the least one that gives half of the rows opt.K neighbours and 99% of them one.
func Epsilon(x Matrix, radius float32, opt Options) *Graph {
	k := max(1, min(epsilonLimit, x.Rows-1))
	near := opt.others(x, k)
	limit := radius * radius
	if radius == 0 && x.Rows > 0 {
		limit = max(quantile(near, k, min(opt.k(), k)-1, 0.5), quantile(near, k, 0, 0.99))
	}
	for i, n := range near {
		if n.Dist > limit {
			near[i].Index = -1
		}
	}
	return opt.join(x, near, k)
}

// quantile returns a quantile, over lists of k neighbours, of the squared distance at the given rank.
func quantile(near []Neighbor, k, rank int, q float64) float32 {
	var dists []float32
	for row := range slices.Chunk(near, k) {
		dists = append(dists, row[rank].Dist)
	}
	slices.Sort(dists)
	return dists[int(q*float64(len(dists)-1))]
}

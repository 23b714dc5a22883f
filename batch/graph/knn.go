package graph

import (
	"cmp"
	"slices"

	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/rptree"
)

// Options adjust the constructors. The zero value is ready for use.
type Options struct {
	K           int // neighbours of each point; 0 means 10, or 3 anchors
	Weights     Weights
	Approximate bool   // search a forest of random-projection trees instead of every row
	Seed        uint64 // of the forest
}

func (opt Options) k() int { return cmp.Or(opt.K, 10) }

// searcher writes the k nearest rows of each query to dst, on all cores.
type searcher func(dst []Neighbor, queries Matrix, k int)

func (opt Options) searcher(x Matrix) searcher {
	if opt.Approximate {
		return rptree.NewForest(x, rptree.ForestOptions{Seed: opt.Seed}).Nearest
	}
	index := knn.New(x)
	return func(dst []Neighbor, queries Matrix, k int) {
		vec.Parallel(queries.Rows, 512, func(from, to int) {
			index.Nearest(dst[from*k:to*k], queries.Slice(from, to), k)
		})
	}
}

func (s searcher) nearest(queries Matrix, k int) []Neighbor {
	near := make([]Neighbor, queries.Rows*k)
	s(near, queries, k)
	return near
}

// others returns the k nearest other rows of each row of x.
func (opt Options) others(x Matrix, k int) []Neighbor {
	near := opt.searcher(x).nearest(x, k+1)
	kept := near[:0]
	for i := range x.Rows {
		row := near[i*(k+1) : (i+1)*(k+1)]
		self := position(row, i)
		if self < 0 { // crowded out by its copies
			self = k
		}
		kept = append(append(kept, row[:self]...), row[self+1:]...)
	}
	return kept
}

// position returns where a point is in a list of neighbours, or -1.
func position(near []Neighbor, index int) int {
	return slices.IndexFunc(near, func(n Neighbor) bool { return int(n.Index) == index })
}

func byDistance(a, b Neighbor) int { return cmp.Compare(a.Dist, b.Dist) }

// join returns the graph in which each point of x has edges to its k neighbours in near.
// An edge's weight is the mean of the weights that its two ends give it.
func (opt Options) join(x Matrix, near []Neighbor, k int) *Graph {
	return symmetric(opt.Weights.weigh(x, x, near, k, pointSharpness))
}

// KNN returns the graph that joins each row of x to its opt.K nearest rows.
func KNN(x Matrix, opt Options) *Graph {
	return opt.join(x, opt.others(x, opt.k()), opt.k())
}

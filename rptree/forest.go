package rptree

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// Neighbor is a row and its squared distance from a query.
type Neighbor = knn.Neighbor

// ForestOptions adjust NewForest. More trees and larger leaves find more of the true neighbours.
type ForestOptions struct {
	Trees    int // 0 means 8
	LeafSize int // the most rows in a leaf; 0 means 1024
	Seed     uint64
}

// Forest finds approximate nearest neighbours among a fixed set of rows. Each of its trees halves the rows
// again and again at the median of a random projection, and a query is compared with the rows of
// its leaf in each tree. A Forest is safe for concurrent use.
type Forest struct {
	rows  Matrix
	roots []*forestCell
}

// forestCell is a leaf, which lists its rows, or a cut.
type forestCell struct {
	rows         []int32
	direction    []float32
	threshold    float32
	below, above *forestCell
}

// NewForest returns a forest over rows, which it retains.
func NewForest(rows Matrix, opt ForestOptions) *Forest {
	leafSize, trees := cmp.Or(opt.LeafSize, 1024), cmp.Or(opt.Trees, 8)
	if rows.Rows <= leafSize*trees { // one leaf is exact, and no more work
		leafSize, trees = rows.Rows, 1
	}
	f := &Forest{rows: rows, roots: make([]*forestCell, trees)}
	vec.Parallel(trees, 1, func(tree, _ int) {
		f.roots[tree] = f.grow(knn.AllRows(rows.Rows), leafSize, rand.New(rand.NewPCG(opt.Seed, uint64(tree))))
	})
	return f
}

func (f *Forest) grow(rows knn.Members, leafSize int, rng *rand.Rand) *forestCell {
	if len(rows) <= leafSize {
		leaf := &forestCell{rows: make([]int32, len(rows))}
		for i := range rows {
			leaf.rows[i] = int32(rows.Row(i))
		}
		return leaf
	}
	c, half := &forestCell{direction: f.direction(rows, rng)}, len(rows)/2
	rows.Project(f.rows, c.direction)
	slices.Sort(rows)
	c.threshold = vec.Dot(c.direction, f.rows.Row(rows.Row(half)))
	c.below, c.above = f.grow(rows[:half], leafSize, rng), f.grow(rows[half:], leafSize, rng)
	return c
}

// direction returns the longest of a few differences between random rows. Unlike an isotropic
// direction it follows the data's spread, so that fewer neighbours are parted.
func (f *Forest) direction(rows knn.Members, rng *rand.Rand) []float32 {
	pick := func() []float32 { return f.rows.Row(rows.Row(rng.IntN(len(rows)))) }
	from, to := pick(), pick()
	for range 7 {
		if a, b := pick(), pick(); vec.SqDist(a, b) > vec.SqDist(from, to) {
			from, to = a, b
		}
	}
	direction := slices.Clone(to)
	vec.Axpy(direction, -1, from)
	return direction
}

// Nearest writes the k nearest rows found for query q to dst[q*k:(q+1)*k], nearest first. Places left over
// have Index -1. It uses all cores, and is quickest with many queries in a call.
func (f *Forest) Nearest(dst []Neighbor, queries Matrix, k int) {
	for i := range dst {
		dst[i] = Neighbor{Index: -1, Dist: float32(math.Inf(1))}
	}
	for _, root := range f.roots {
		visits := root.route(nil, queries, num.Spread(queries.Rows, queries.Rows))
		vec.Parallel(len(visits), 1, func(v, _ int) {
			asked, rows := visits[v].queries, visits[v].leaf.rows
			found := make([]Neighbor, len(asked)*k)
			knn.New(vec.Select(f.rows, rows)).Nearest(found, vec.Select(queries, asked), k)
			for i, q := range asked {
				for _, n := range found[i*k : i*k+min(k, len(rows))] {
					keepNearest(dst[q*k:][:k], Neighbor{Index: rows[n.Index], Dist: n.Dist})
				}
			}
		})
	}
}

// forestVisit is a leaf and some queries that fall in it.
type forestVisit struct {
	leaf    *forestCell
	queries []int
}

func (c *forestCell) route(visits []forestVisit, x Matrix, queries []int) []forestVisit {
	if c.below == nil {
		for part := range slices.Chunk(queries, 2048) {
			visits = append(visits, forestVisit{c, part})
		}
		return visits
	}
	below := 0
	for i, q := range queries {
		if vec.Dot(c.direction, x.Row(q)) < c.threshold {
			queries[below], queries[i] = q, queries[below]
			below++
		}
	}
	return c.above.route(c.below.route(visits, x, queries[:below]), x, queries[below:])
}

// keepNearest inserts n into the sorted list best, unless it is there already or too far.
func keepNearest(best []Neighbor, n Neighbor) {
	last := len(best) - 1
	if n.Dist >= best[last].Dist || slices.ContainsFunc(best, func(b Neighbor) bool { return b.Index == n.Index }) {
		return
	}
	for ; last > 0 && best[last-1].Dist > n.Dist; last-- {
		best[last] = best[last-1]
	}
	best[last] = n
}

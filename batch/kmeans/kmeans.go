package kmeans

import (
	"math/rand/v2"
	"slices"

	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/vec"
)

// Matrix is a dense, row-major float32 matrix.
type Matrix = vec.Matrix

// Options adjust Fit. The zero value is ready to use.
type Options struct {
	// Rounds is the most times that rows are assigned and centres moved. 0 means 10.
	Rounds int
	// Seed decides the starting centres.
	Seed uint64
	// Start optionally holds starting centres. Any beyond k are ignored, and if there
	// are fewer, the rest are seeded. It is not changed.
	Start Matrix
	// Rough lets a few rows go to their second nearest centre, which is quicker with thousands of centres.
	Rough bool
}

// Result is a clustering. Each centre is the mean of the rows assigned to it, and has at least one.
type Result struct {
	Centers Matrix
	// Assign holds the centre of each row: the one that was nearest before the last move.
	Assign []int32
	// Inertia is the sum of squared distances from rows to their centres.
	Inertia float64
}

// Fit clusters the rows of x, which must be finite, around k centres.
// There are fewer centres if x has fewer distinct rows. It panics if k < 1 and x has rows.
func Fit(x Matrix, k int, opt Options) Result {
	if x.Rows == 0 {
		return Result{Centers: Matrix{Cols: x.Cols}}
	}
	if k < 1 {
		panic("kmeans: k must be positive")
	}
	if opt.Rounds <= 0 {
		opt.Rounds = 10
	}
	c := clustering{
		x: x, k: min(k, x.Rows), rng: rand.New(rand.NewPCG(opt.Seed, 0)),
		near: make([]knn.Neighbor, x.Rows),
	}
	c.centers = opt.Start.Slice(0, min(c.k, opt.Start.Rows)).Clone()
	c.seed()
	if opt.Rough {
		c.index.PruneWithin = 2 * c.gap
	}
	c.refine(opt.Rounds)
	result := Result{Centers: c.centers, Assign: make([]int32, x.Rows)}
	for i, n := range c.near {
		result.Assign[i] = n.Index
		result.Inertia += float64(vec.SqDist(x.Row(i), c.centers.Row(int(n.Index))))
	}
	return result
}

// clustering is the state of one call of Fit.
type clustering struct {
	x       Matrix
	k       int
	rng     *rand.Rand
	centers Matrix
	near    []knn.Neighbor // the centre of each row
	index   knn.Index
	gap     float32 // the mean squared distance from a row to the centres when they were last drawn
}

// refine runs Lloyd's rounds until the centres rest, and leaves each at the mean of its rows.
//
// Before the last round, a centre goes on past that mean. Less than twice the way
// cannot raise the inertia, and it escapes many of the shallow minima that stop
// plain rounds: ten such rounds end about 1.5% lower on images.
func (c *clustering) refine(rounds int) {
	const maxOvershoot = 0.9
	var last Matrix
	for left := rounds - 1; left >= 0; left-- {
		c.assign()
		means := c.means()
		switch {
		case slices.Equal(means.Data, c.centers.Data):
			return
		case left == 0 || slices.Equal(means.Data, last.Data):
			c.centers = means.Clone()
		default:
			overshoot := min(maxOvershoot, float32(left)/2)
			vec.Axpy(c.centers.Data, -1, means.Data)
			vec.Scale(c.centers.Data, -overshoot)
			vec.Axpy(c.centers.Data, 1, means.Data)
		}
		last = means
	}
}

// nearest finds the nearest of centers to each of rows.
func (c *clustering) nearest(dst []knn.Neighbor, rows, centers Matrix) {
	const grain = 256
	c.index.Reset(centers)
	vec.Parallel(rows.Rows, grain, func(from, to int) { c.index.Nearest(dst[from:to], rows.Slice(from, to), 1) })
}

// assign gives each row its nearest centre, and replaces centres that get no rows.
func (c *clustering) assign() {
	// New centres can empty others, but seldom do. The limit is for distances that overflow.
	const maxRefills = 16
	c.nearest(c.near, c.x, c.centers)
	for refills := 0; c.dropEmpty() && refills < maxRefills; refills++ {
		kept := c.centers.Rows
		c.seed()
		fresh := make([]knn.Neighbor, c.x.Rows)
		c.nearest(fresh, c.x, c.centers.Slice(kept, c.centers.Rows))
		for i, n := range fresh {
			if n.Dist < c.near[i].Dist {
				c.near[i] = knn.Neighbor{Index: int32(kept) + n.Index, Dist: n.Dist}
			}
		}
	}
}

// sizes returns the number of rows that each centre has.
func (c *clustering) sizes() []int32 {
	sizes := make([]int32, c.centers.Rows)
	for _, n := range c.near {
		sizes[n.Index]++
	}
	return sizes
}

// dropEmpty removes the centres without rows, and reports whether there were any.
func (c *clustering) dropEmpty() bool {
	sizes := c.sizes()
	if !slices.Contains(sizes, 0) {
		return false
	}
	kept, renumbered := Matrix{}, make([]int32, len(sizes))
	for i, size := range sizes {
		if size > 0 {
			renumbered[i] = int32(kept.Rows)
			kept.Append(c.centers.Row(i))
		}
	}
	c.centers = kept
	for i, n := range c.near {
		c.near[i].Index = renumbered[n.Index]
	}
	return true
}

// means returns the mean of each centre's rows.
func (c *clustering) means() Matrix {
	// Sort the rows by centre: those of centre j are members[starts[j]:starts[j+1]].
	starts, members := append(c.sizes(), 0), make([]int32, c.x.Rows)
	for j := range c.centers.Rows {
		starts[j+1] += starts[j]
	}
	for i, n := range slices.Backward(c.near) {
		starts[n.Index]--
		members[starts[n.Index]] = int32(i)
	}

	means := vec.NewMatrix(c.centers.Rows, c.x.Cols)
	vec.Parallel(c.centers.Rows, c.centers.Rows/8, func(from, to int) {
		sums := make([]float64, c.x.Cols) // so that the mean of equal rows is exact
		for j := from; j < to; j++ {
			clear(sums)
			rows, center := members[starts[j]:starts[j+1]], means.Row(j)
			for _, i := range rows {
				vec.AddWide(sums, c.x.Row(int(i)))
			}
			for col, sum := range sums {
				center[col] = float32(sum / float64(len(rows)))
			}
		}
	})
	return means
}

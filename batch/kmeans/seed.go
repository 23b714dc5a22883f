package kmeans

import (
	"math"
	"slices"

	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/vec"
)

// seed adds rows to the centres until there are k, or every row is one.
//
// Each is drawn in proportion to its squared distance from the centres so far.
// Those distances are found for a fresh random pool of rows before each batch of
// centres, so the cost follows k, and not the number of rows.
func (c *clustering) seed() {
	const (
		maxBatch  = 128
		choices   = 4       // rows in a pool for each centre of its batch
		minPool   = 256     // so that a small, distant cluster is soon seen
		minPooled = 1 << 16 // over all pools, which matters when k is small
	)
	if c.centers.Rows == 0 {
		c.centers.Append(c.x.Row(c.rng.IntN(c.x.Rows)))
	}
	var pool Matrix
	for c.centers.Rows < c.k {
		batch := min(c.centers.Rows/4+1, maxBatch, c.k-c.centers.Rows)
		if size := max(choices*batch, minPool, minPooled/c.k); size < c.x.Rows {
			pool.Resize(size, c.x.Cols)
			for i := range size {
				copy(pool.Row(i), c.x.Row(c.rng.IntN(c.x.Rows)))
			}
			if c.draw(pool, batch) {
				continue
			}
		}
		// Rows unlike every centre are rare, so look at all, and take many at once.
		if !c.draw(c.x, min(c.centers.Rows, c.k-c.centers.Rows)) {
			return
		}
	}
}

// draw adds up to batch rows of pool to the centres. It adds at least one, unless
// all are centres already, and reports whether it did.
func (c *clustering) draw(pool Matrix, batch int) bool {
	near := make([]knn.Neighbor, pool.Rows)
	c.nearest(near, pool, c.centers)
	var total float64
	cumulative := make([]float64, pool.Rows)
	for i, n := range near {
		if n.Dist > 0 {
			total += float64(min(n.Dist, math.MaxFloat32))
		}
		cumulative[i] = total
	}
	if c.gap = float32(total / float64(pool.Rows)); total == 0 {
		return false
	}
	first := c.centers.Rows
	for tries := 0; tries < 4*batch && c.centers.Rows < first+batch; tries++ {
		i, _ := slices.BinarySearch(cumulative, (1-c.rng.Float64())*total)
		// Rejection makes up for the centres added since the distances were found.
		if !c.within(pool.Row(i), c.rng.Float32()*min(near[i].Dist, math.MaxFloat32), first) {
			c.centers.Append(pool.Row(i))
		}
	}
	return true
}

// within reports whether any centre from first on is within a squared distance of row.
func (c *clustering) within(row []float32, dist float32, first int) bool {
	for j := first; j < c.centers.Rows; j++ {
		if vec.SqDist(row, c.centers.Row(j)) <= dist {
			return true
		}
	}
	return false
}

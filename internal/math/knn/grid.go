package knn

import (
	"cmp"
	"math"
	"slices"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// A grid rounds each value of a point to a small integer, its code. Values off
// the grid are moved to its edge. That only ever shortens distances, so outliers
// may be taken for near rows, but near rows are never missed because of them.
type grid struct {
	center []float32
	scale  float32 // steps in a unit of distance
	limit  float32 // the largest magnitude of a code
	noise  float64 // what rounding may add to a squared distance, however short
}

// fit centres g on most of the rows, and reports whether they have any extent.
func (g *grid) fit(rows vec.Matrix) bool {
	const (
		sampled  = 64
		kept     = 58  // the rest may be outliers
		headroom = 1.3 // for the rows beyond those kept
	)
	type member struct {
		row    []float32
		radius float32
	}
	var sample [sampled]member
	for i := range sample {
		// Multiples of the golden ratio cover the rows evenly and share no period with them.
		sample[i].row = rows.Row(int(uint64(uint32(i)*0x9e3779b9) * uint64(rows.Rows) >> 32))
	}
	g.center = num.Resized(g.center, 2*rows.Cols)
	center, offset := g.center[:rows.Cols], g.center[rows.Cols:]
	for _, count := range []int{sampled, kept, kept} {
		clear(center)
		for _, m := range sample[:count] {
			vec.Axpy(center, 1/float32(count), m.row)
		}
		for i, m := range sample {
			copy(offset, m.row)
			vec.Axpy(offset, -1, center)
			sample[i].radius = vec.MaxAbs(offset)
		}
		slices.SortFunc(sample[:], func(a, b member) int { return cmp.Compare(a.radius, b.radius) })
	}
	g.center = center

	// A key must fit in 31 bits. Above its tag it is at most 3 limit² + 2 limit maxCode
	// a column, which is within 8 limit² for a limit of 36 or more.
	cols := float64(rows.Cols)
	g.limit = float32(min(vec.MaxCode, math.Floor(math.Sqrt((vec.NoKey>>vec.TagBits)/(8*cols)))))
	g.scale = g.limit / (headroom * sample[kept-1].radius)
	g.noise = cols/6 + math.Sqrt(cols)
	return g.limit >= 36 && g.scale > 0 && g.scale < inf
}

func (g *grid) encodeRow(dst []int32, x []float32) int32 {
	return vec.EncodeRow(dst, x, g.center, g.scale, g.limit)
}

func (g *grid) encodeQuery(dst []int32, x []float32) int32 {
	return vec.EncodeQuery(dst, x, g.center, g.scale, g.limit)
}

// reach returns the squared distance on the grid within which a row almost surely
// falls, if it is truly no more than the given number of steps away.
//
// Rounding both points changes their distance with a standard deviation of 1/√6
// steps, and adds about 1/6 a column to its square.
func (g *grid) reach(steps float64) float64 {
	const margin = 1.3
	return float64((steps+margin)*(steps+margin)) + g.noise
}

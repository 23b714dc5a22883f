// Package knn finds the nearest rows of a matrix, with the same answers on every processor.
package knn

import (
	"math"
	"sync"

	"github.com/wickml/wick/internal/math/vec"
)

const lanes = vec.Lanes

var inf = float32(math.Inf(1))

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// Neighbor is a row of an Index and its squared Euclidean distance from a query.
type Neighbor struct {
	Index int32
	Dist  float32
}

// Index finds the nearest rows of a matrix. The zero value has no rows.
//
// It scans an 8-bit copy of all rows, and measures exactly those that rounding
// leaves in doubt. A query that leaves too many in doubt, as among tight clusters
// or far from all rows, is scanned again in float32. A true neighbour is missed
// only if rounding moves it by over three standard deviations, and then in favour
// of a row that is very nearly as close.
type Index struct {
	// PruneWithin, if above 0, lets a search for a few of many rows look only at the
	// most promising, so long as it finds one within this squared distance. Further
	// out, a query may lie by an outlier. Pruning is about twice as quick, and misses
	// about one neighbour in thirty, in favour of the next nearest.
	PruneWithin float32

	rows vec.Matrix

	coded bool // whether grid is in use
	grid  grid

	// These are made when a search first needs them.
	divide, tileCodes, tileFloats sync.Once
	partition                     partition
	codes                         vec.Tiles[int32]
	floats                        vec.Tiles[float32]
}

// New returns an index of a copy of rows.
func New(rows vec.Matrix) *Index {
	ix := new(Index)
	ix.Reset(rows)
	return ix
}

// Reset makes ix an index of a copy of rows, reusing its memory.
// It must not run at the same time as Nearest.
func (ix *Index) Reset(rows vec.Matrix) {
	// With few columns or rows, scanning floats costs little more than scanning codes.
	const minCols, minRows = 9, 129

	ix.rows.Resize(rows.Rows, rows.Cols)
	copy(ix.rows.Data, rows.Data)
	ix.divide, ix.tileCodes, ix.tileFloats = sync.Once{}, sync.Once{}, sync.Once{}
	ix.coded = rows.Cols >= minCols && rows.Rows >= minRows && ix.grid.fit(rows)
}

// Rows returns the index's own copy of its rows.
func (ix *Index) Rows() vec.Matrix { return ix.rows }

// prunes reports whether a search for k rows is pruned.
func (ix *Index) prunes(k int) bool {
	return ix.PruneWithin > 0 && ix.coded && ix.rows.Rows >= leastToPrune && k <= lanes/2 && ix.partitioned().rank > 0
}

func (ix *Index) partitioned() *partition {
	ix.divide.Do(func() { ix.partition.reset(ix.rows, &ix.grid) })
	return &ix.partition
}

func (ix *Index) codeTiles() *vec.Tiles[int32] {
	ix.tileCodes.Do(func() {
		ix.codes.Reset(ix.rows.Rows, (ix.rows.Cols+3)/4)
		words := make([]int32, vec.CodeRoom(ix.rows.Cols))
		for i := range ix.rows.Rows {
			ix.codes.Set(i, words, ix.grid.encodeRow(words, ix.rows.Row(i)))
		}
	})
	return &ix.codes
}

func (ix *Index) floatTiles() *vec.Tiles[float32] {
	ix.tileFloats.Do(func() {
		ix.floats.Reset(ix.rows.Rows, ix.rows.Cols)
		for i := range ix.rows.Rows {
			ix.floats.Set(i, ix.rows.Row(i), 0)
		}
	})
	return &ix.floats
}

// Nearest writes the k rows nearest to query q to dst[q*k:(q+1)*k], nearest first,
// with the distances that SqDist gives. Places beyond the number of rows get Index
// -1 and Dist +Inf. The answer to a query depends only on it, k and the rows.
// Nearest is safe for concurrent use.
func (ix *Index) Nearest(dst []Neighbor, queries vec.Matrix, k int) {
	dst = dst[:queries.Rows*k]
	if len(dst) == 0 {
		return
	}
	if ix.rows.Rows > 0 && queries.Cols != ix.rows.Cols {
		panic("knn: shapes do not match")
	}
	if len(ix.rows.Data) == 0 { // no rows, or no columns to tell them apart
		for i := range dst {
			dst[i] = Neighbor{-1, inf}
			if i%k < ix.rows.Rows {
				dst[i] = Neighbor{int32(i % k), 0}
			}
		}
		return
	}
	s := searchPool.Get().(*search)
	s.start(ix, k)
	for from := 0; from < queries.Rows; from += searchBatch {
		to := min(from+searchBatch, queries.Rows)
		s.answer(dst[from*k:to*k], queries.Slice(from, to))
	}
	s.ix = nil
	searchPool.Put(s)
}

package vec

import "math"

// Neighbor is a row of an Index and its squared Euclidean distance from a query.
type Neighbor struct {
	Index int32
	Dist  float32
}

// Index finds the nearest rows of a matrix.
type Index struct{ rows Matrix }

// NewIndex returns an index of a copy of rows.
func NewIndex(rows Matrix) *Index {
	ix := new(Index)
	ix.Reset(rows)
	return ix
}

// Reset makes ix an index of a copy of rows, reusing its memory.
func (ix *Index) Reset(rows Matrix) {
	ix.rows.Resize(rows.Rows, rows.Cols)
	copy(ix.rows.Data, rows.Data)
}

// Nearest writes the k rows nearest to query q to dst[q*k:(q+1)*k], nearest first.
func (ix *Index) Nearest(dst []Neighbor, queries Matrix, k int) {
	for q := range queries.Rows {
		best := dst[q*k : (q+1)*k]
		for i := range best {
			best[i] = Neighbor{-1, float32(math.Inf(1))}
		}
		for r := range ix.rows.Rows {
			d := SqDist(queries.Row(q), ix.rows.Row(r))
			i := k
			for ; i > 0 && (d < best[i-1].Dist || best[i-1].Index < 0); i-- {
			}
			if i < k {
				copy(best[i+1:], best[i:])
				best[i] = Neighbor{int32(r), d}
			}
		}
	}
}

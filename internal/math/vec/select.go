package vec

import (
	"math"
	"slices"
)

// Select returns a copy of the given rows of m.
func Select[I int | int32](m Matrix, rows []I) Matrix {
	s := NewMatrix(len(rows), m.Cols)
	for i, row := range rows {
		copy(s.Row(i), m.Row(int(row)))
	}
	return s
}

// SortKey returns an integer that sorts as v does. In the high half of a uint64 it
// leaves the low half free to say which item has that value.
func SortKey(v float32) uint32 {
	bits := math.Float32bits(v)
	return bits ^ (uint32(int32(bits)>>31) | 1<<31)
}

// SelectLeast moves the n least of some distinct values to the front.
func SelectLeast(values []uint64, n int) {
	for n > 0 && n < len(values) {
		a, b, c := values[0], values[len(values)/2], values[len(values)-1]
		pivot := max(min(a, b), min(max(a, b), c))
		if len(values) == 2 {
			pivot = max(a, b)
		}
		// Swapping every value leaves no branch to mispredict.
		below := 0
		for i, v := range values {
			values[i], values[below] = values[below], v
			if v < pivot {
				below++
			}
		}
		if n < below {
			values = values[:below]
		} else {
			values, n = values[below:], n-below
		}
	}
}

// Find returns the first place of v in x, or -1. The length of x must be a multiple
// of 16. It reads all of x, and suits short slices in which v may be anywhere.
func Find(x []int32, v int32) int { return int(find(x, v)) }

func findGo(x []int32, v int32) int32 { return int32(slices.Index(x, v)) }

// LeastAt returns the first place of the least value in x, which must be finite.
// Its length must be a positive multiple of 16.
func LeastAt(x []float32) int { return int(leastAt(x)) }

func leastAtGo(x []float32) int32 { return int32(slices.Index(x, slices.Min(x))) }

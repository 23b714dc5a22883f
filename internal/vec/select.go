package vec

import "math"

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

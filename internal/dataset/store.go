package dataset

import (
	"fmt"
	"math"
	"slices"

	"github.com/wickml/wick/internal/vec"
)

// vectorStore gives the vectors of a block memory of their own, in few allocations.
type vectorStore struct {
	expected int // vectors still to come
	values   []float32
	narrow   []uint8
	floats   []float32 // unused memory
	bytes    []uint8
}

// scratch returns room for n values, to be filled and passed to keep.
func (s *vectorStore) scratch(n int) []float32 {
	s.values = slices.Grow(s.values[:0], n)[:n]
	return s.values
}

// keep returns a copy of x, as bytes if that loses nothing.
func (s *vectorStore) keep(x []float32) (vec.Vector, error) {
	s.expected--
	s.narrow = slices.Grow(s.narrow[:0], len(x))[:len(x)]
	if vec.Narrow(s.narrow, x) {
		return vec.Vector{Bytes: carve(&s.bytes, s.narrow, s.expected)}, nil
	}
	if !vec.Finite(x) {
		i := slices.IndexFunc(x, func(v float32) bool { return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) })
		return vec.Vector{}, fmt.Errorf("value %d of %d is missing, NaN, infinite or too large for float32", i+1, len(x))
	}
	return vec.Vector{Floats: carve(&s.floats, x, s.expected)}, nil
}

// carve copies x to the front of free, which it refills with room for some more like x.
func carve[T any](free *[]T, x []T, more int) []T {
	if len(*free) < len(x) {
		*free = make([]T, max(len(x), min(len(x)*(more+1), blockBytes/4)))
	}
	kept := (*free)[:len(x):len(x)]
	*free = (*free)[copy(kept, x):]
	return kept
}

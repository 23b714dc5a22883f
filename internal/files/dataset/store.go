package dataset

import (
	"fmt"
	"slices"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// vectorStore gives the vectors of a block memory of their own, in few allocations.
type vectorStore struct {
	expected int           // vectors still to come
	gaps     bool          // NaN is a missing value
	fields   []field.Field // unused memory
	values   []float32
	narrow   []uint8
	floats   []float32 // unused memory
	bytes    []uint8
}

// scratch returns room for n values, to be filled and passed to keep.
func (s *vectorStore) scratch(n int) []float32 {
	s.values = num.Resized(s.values, n)
	return s.values
}

// keep returns a copy of x, as bytes if that loses nothing.
func (s *vectorStore) keep(x []float32) (vec.Vector, error) {
	kept, err := s.adopt(vec.Vector{Floats: x})
	if len(kept.Floats) > 0 {
		kept.Floats = carve(&s.floats, x, s.expected)
	}
	return kept, err
}

// keepFields returns a copy of fields.
func (s *vectorStore) keepFields(fields []field.Field) []field.Field {
	if len(fields) == 0 {
		return nil
	}
	return carve(&s.fields, fields, min(max(s.expected, 0), 1024))
}

// adopt is keep for a vector whose memory will not be used again: it copies only to narrow.
func (s *vectorStore) adopt(x vec.Vector) (vec.Vector, error) {
	s.expected--
	s.narrow = num.Resized(s.narrow, len(x.Floats))
	switch {
	case x.Bytes != nil:
	case vec.Narrow(s.narrow, x.Floats):
		return vec.Vector{Bytes: carve(&s.bytes, s.narrow, s.expected)}, nil
	case !vec.Finite(x.Floats):
		if i := slices.IndexFunc(x.Floats, func(v float32) bool { return v-v != 0 && (v == v || !s.gaps) }); i >= 0 {
			return vec.Vector{}, fmt.Errorf("value %d of %d is missing, NaN, infinite or too large for float32", i+1, x.Len())
		}
	}
	return x, nil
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

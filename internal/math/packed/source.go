package packed

import (
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// Source is a list of vectors that are unpacked on demand.
type Source struct {
	Len, Width int
	Fill       func(dst []float32, i int)
}

// Vectors returns a Source of vectors that all have the given width.
func Vectors(xs []vec.Vector, width int) Source {
	return Source{len(xs), width, func(dst []float32, i int) { xs[i].CopyTo(dst) }}
}

// Pick returns the Source of the vectors at the given places.
func (s Source) Pick(places []int) Source {
	return Source{len(places), s.Width, func(dst []float32, i int) { s.Fill(dst, places[i]) }}
}

// Without returns the Source of the vectors that are not at the given places, which must be in order.
func (s Source) Without(places []int) Source {
	rest := make([]int, 0, s.Len-len(places))
	for i := range s.Len {
		if len(places) > 0 && places[0] == i {
			places = places[1:]
		} else {
			rest = append(rest, i)
		}
	}
	return s.Pick(rest)
}

// Slice returns the Source of the vectors in [from, to).
func (s Source) Slice(from, to int) Source {
	return Source{to - from, s.Width, func(dst []float32, i int) { s.Fill(dst, from+i) }}
}

// Spread returns the Source of at most n vectors, evenly spaced.
func (s Source) Spread(n int) Source { return s.Pick(num.Spread(s.Len, n)) }

// Load makes dst the matrix of the vectors in [from, to), reusing its memory.
func (s Source) Load(dst *vec.Matrix, from, to int) {
	dst.Resize(to-from, s.Width)
	for i := range dst.Rows {
		s.Fill(dst.Row(i), from+i)
	}
}

// Matrix returns all the vectors in a new matrix.
func (s Source) Matrix() (m vec.Matrix) {
	s.Load(&m, 0, s.Len)
	return m
}

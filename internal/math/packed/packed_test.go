package packed

import (
	"math"
	"testing"

	"github.com/wickml/wick/internal/math/vec"
)

func TestRowsAreCompactAndAsExactAsPromised(t *testing.T) {
	for _, c := range []struct {
		width, bytes int
		first, error float32
	}{{784, 1, 255, 0}, {exactWidth, 4, 2021.5, 0}, {exactWidth + 1, 2, -0.123456, 1. / 256}} {
		x, got := make([]float32, c.width), make([]float32, c.width)
		x[0] = c.first
		row := New(vec.Vector{Floats: x})
		Unpack(got, row)
		if len(row) != c.bytes*c.width || !Fits(row, c.width) || math.Abs(float64(got[0]/x[0]-1)) > float64(c.error) {
			t.Errorf("%+v: %d bytes, which give back %g", c, len(row), got[0])
		}
	}
}

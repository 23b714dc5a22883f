package packed

import (
	"bytes"
	"math"
	"math/rand/v2"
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

func TestOnlyAWideEmbeddingIsKeptInAByteAValue(t *testing.T) {
	var random *rand.Rand
	normal := func(int) float64 { return random.NormFloat64() / 40 }
	for name, c := range map[string]struct {
		width  int
		value  func(j int) float64
		coarse bool
	}{
		"an embedding":            {1536, normal, true},
		"one of an odd width":     {fineWidth + 7, normal, true},
		"a narrower one":          {fineWidth, normal, false},
		"a spectrum":              {1536, func(j int) float64 { return 3 + normal(j) }, false},
		"columns in other units":  {1536, func(j int) float64 { return normal(j) * math.Pow(10, float64(j%4)) }, false},
		"one value dwarfs others": {1536, func(j int) float64 { return normal(j) + float64(max(0, 1-j)) }, false},
	} {
		random = rand.New(rand.NewPCG(1, 1))
		for range 50 {
			x, got := make([]float32, c.width), make([]float32, c.width)
			for j := range x {
				x[j] = float32(c.value(j))
			}
			row, old := New(vec.Vector{Floats: x}), make(Row, 2*c.width)
			Unpack(got, row)
			if lost := vec.SqDist(x, got) / vec.Dot(x, x); isCoarse(row, c.width) != c.coarse || !Fits(row, c.width) || lost > 0.02*0.02 {
				t.Fatalf("%s: %d bytes, which lose %g of its square", name, len(row), lost)
			}
			if vec.EncodeBF16(old, x); !bytes.Equal(New(vec.Vector{Floats: got}), row) || !bytes.Equal(Canonical(old, c.width), row) {
				t.Fatalf("%s: it gives another row once it has been stored", name)
			}
		}
	}
}

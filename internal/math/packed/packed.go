// Package packed stores vectors compactly, for the points that must be kept
// until a label or a rebuild needs them.
package packed

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/vec"
)

// exactWidth is the widest vector kept in full. Narrow data is often a table,
// where a column such as a year needs every bit, and it is cheap to keep.
const exactWidth = 256

// Row is one vector. Its length over the vector's width tells its form: 1 for
// bytes, 2 for bfloat16 and 4 for float32, all little-endian. A coarse row has one byte more than values.
type Row = []byte

// Size returns the length of x's Row. It depends on x's values alone, not on the
// type that they came in.
func Size(x vec.Vector) int {
	if x.Floats == nil {
		return x.Len()
	}
	var room [1024]uint8
	for part := range slices.Chunk(x.Floats, len(room)) {
		switch {
		case vec.Narrow(room[:], part):
		case coarsen(nil, x.Floats):
			return x.Len() + 1
		case x.Len() > exactWidth:
			return 2 * x.Len()
		default:
			return 4 * x.Len()
		}
	}
	return x.Len()
}

// Pack fills row, whose length must be [Size] of x.
func Pack(row Row, x vec.Vector) {
	switch {
	case len(row) == len(x.Bytes):
		copy(row, x.Bytes)
	case len(row) == len(x.Floats):
		vec.Narrow(row, x.Floats)
	case isCoarse(row, len(x.Floats)):
		coarsen(row, x.Floats)
	case len(row) == 2*len(x.Floats):
		vec.EncodeBF16(row, x.Floats)
	default:
		for i, v := range x.Floats {
			binary.LittleEndian.PutUint32(row[4*i:], math.Float32bits(v))
		}
	}
}

// New returns x as a Row.
func New(x vec.Vector) Row {
	row := make(Row, Size(x))
	Pack(row, x)
	return row
}

// Unpack fills dst, which must have the vector's width, from row.
func Unpack(dst []float32, row Row) {
	switch {
	case len(row) == len(dst):
		vec.Vector{Bytes: row}.CopyTo(dst)
	case isCoarse(row, len(dst)):
		refine(dst, row)
	case len(row) == 2*len(dst):
		vec.DecodeBF16(dst, row)
	default:
		for i := range dst {
			dst[i] = math.Float32frombits(binary.LittleEndian.Uint32(row[4*i:]))
		}
	}
}

// Fits reports whether row can hold a vector of the given width.
func Fits(row Row, width int) bool {
	return width > 0 && (len(row) == width || len(row) == 2*width || len(row) == 4*width || isCoarse(row, width))
}

// Code stores or restores a row, which must never change, of the given width.
func Code(c *codec.Coder, row *Row, width int) {
	c.Frozen(row)
	c.Check(Fits(*row, width), "a vector has the wrong width")
}

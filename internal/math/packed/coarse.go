package packed

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// A wide embedding is kept in a byte a value: each is a multiple of one power of two, from
// -127 to 127, plus zeroCode. The last byte is that power's exponent, plus zeroCode.
const (
	// fineWidth is the widest vector that is never kept so.
	fineWidth = 1024
	zeroCode  = 128
	// If more than one value in this many rounds to zero, the step is too long for the
	// vector, as where a few values dwarf the rest. A normal one has 1 in 40 to 80.
	rarestZero = 24
)

type coarseScratch struct {
	x, origin []float32
	words     []int32
	row       Row
}

var coarseScratches = sync.Pool{New: func() any { return new(coarseScratch) }}

// coarsen packs x so, and reports whether that suits it: its values must lie thickly around
// zero, as an embedding's do. It first rounds them to bfloat16, so that a vector that has
// been kept in either form gives the same row again. The row may be nil.
func coarsen(row Row, x []float32) bool {
	if len(x) <= fineWidth {
		return false
	}
	s := coarseScratches.Get().(*coarseScratch)
	defer coarseScratches.Put(s)
	s.x, s.origin, s.row = num.Resized(s.x, len(x)), num.Resized(s.origin, len(x)), num.Resized(s.row, 2*len(x))
	vec.EncodeBF16(s.row, x)
	vec.DecodeBF16(s.x, s.row)
	_, exponent := math.Frexp(float64(vec.MaxAbs(s.x)))
	if exponent -= 7; exponent < -100 || exponent > 100 {
		return false
	}
	s.words = num.Resized(s.words, vec.CodeRoom(len(x)))
	vec.EncodeBytes(s.words, s.x, s.origin, float32(math.Ldexp(1, -exponent)))
	for i, word := range s.words {
		binary.LittleEndian.PutUint32(s.row[4*i:], uint32(word))
	}
	codes := s.row[:len(x)]
	if row != nil {
		row[copy(row, codes)] = byte(exponent + zeroCode)
	}
	zeros := bytes.Count(codes, []byte{zeroCode})
	return zeros > 0 && zeros <= len(x)/rarestZero
}

func isCoarse(row Row, width int) bool { return width > fineWidth && len(row) == width+1 }

var ones = slices.Repeat([]float32{1}, fineWidth)

func refine(dst []float32, row Row) {
	vec.Vector{Bytes: row[:len(dst)]}.CopyTo(dst)
	for part := range slices.Chunk(dst, len(ones)) {
		vec.Axpy(part, -zeroCode, ones[:len(part)])
	}
	vec.Scale(dst, float32(math.Ldexp(1, int(row[len(dst)])-zeroCode)))
}

// Canonical returns the row that a stored vector would have if it came again. That is
// the row itself, unless an older release packed it.
func Canonical(row Row, width int) Row {
	if width <= fineWidth || len(row) != 2*width {
		return row
	}
	x, coarse := make([]float32, width), make(Row, width+1)
	if Unpack(x, row); coarsen(coarse, x) {
		return coarse
	}
	return row
}

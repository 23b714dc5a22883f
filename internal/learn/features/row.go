package features

import (
	"encoding/binary"
	"iter"
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/fingerprint"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

// Layout is what it takes to read a model's rows.
//
// A row whose length is that of a packed dense part is one, unless Late. Any other is
// a record: a varint of the dense part's length, which is 0 if it is absent; that
// part, packed, in which NaN is missing; entries; and zeros, where its length
// would be mistaken. An entry is a varint of 2(1 + field) and a float32, or of one
// more than that, a length and a string.
type Layout struct {
	Width int  // of the dense part; 0 until a point has one
	Named bool // its values have names, so any may be missing
	Late  bool // the first point had none
}

// Code stores or restores l.
func (l *Layout) Code(c *codec.Coder) {
	c.Count(&l.Width)
	c.Bool(&l.Named, &l.Late)
	c.Check(l.Width <= MaxWidth, "the width is out of range")
}

func (l Layout) plain(row packed.Row) bool { return !l.Late && packed.Fits(row, l.Width) }

// Fits reports whether a stored row is safe to read.
func (l Layout) Fits(row packed.Row) bool {
	size, n := binary.Uvarint(row)
	return l.plain(row) || n > 0 && size <= uint64(len(row)-n) && (size == 0 || packed.Fits(row[n:][:size], l.Width))
}

// CodeRow stores or restores a row, which must never change.
func (l Layout) CodeRow(c *codec.Coder, row *packed.Row) {
	c.Frozen(row)
	c.Check(l.Fits(*row), "a vector has the wrong width")
}

// split returns a row's dense part, which may be empty, and its entries.
func (l Layout) split(row packed.Row) (dense packed.Row, entries []byte) {
	if l.plain(row) {
		return row, nil
	}
	size, n := binary.Uvarint(row)
	if n <= 0 || size > uint64(len(row)-n) {
		return nil, nil
	}
	return row[n:][:size], row[n:][size:]
}

// Print returns the fingerprint of a row's values, whatever the order of its entries.
func (l Layout) Print(row packed.Row) fingerprint.Print {
	dense, rest := l.split(row)
	hash := xxhash.Sum64(packed.Canonical(dense, l.Width))
	if len(rest) > 0 {
		for e := range l.entries(row) {
			hash += num.Mix(xxhash.Sum64(e.text) + uint64(e.field)<<32 + uint64(math.Float32bits(e.number)))
		}
	}
	return fingerprint.New(hash)
}

// unpack fills dst with a row's dense part.
func (l Layout) unpack(dst []float32, row packed.Row) {
	if dense, _ := l.split(row); packed.Fits(dense, len(dst)) {
		packed.Unpack(dst, dense)
	} else {
		num.Fill(dst, missing)
	}
}

var missing = float32(math.NaN())

func isMissing(v float32) bool { return v != v }

// An entry is a field outside the dense part. It is a number if it has no text.
type entry struct {
	field  int
	number float32
	text   []byte
}

// entries yields a row's entries. It stops at padding, or at damage.
func (l Layout) entries(row packed.Row) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for _, rest := l.split(row); ; {
			tag, n := binary.Uvarint(rest)
			if tag < 2 || tag/2 > MaxFields {
				return
			}
			e, size := entry{field: int(tag/2 - 1)}, uint64(4)
			if rest = rest[n:]; tag&1 == 1 {
				size, n = binary.Uvarint(rest)
				rest = rest[max(n, 0):]
			}
			if size == 0 || size > uint64(len(rest)) {
				return
			}
			if tag&1 == 1 {
				e.text = rest[:size]
			} else {
				e.number = math.Float32frombits(binary.LittleEndian.Uint32(rest))
			}
			if rest = rest[size:]; !yield(e) {
				return
			}
		}
	}
}

func appendNumber(dst []byte, field int, v float32) []byte {
	return binary.LittleEndian.AppendUint32(binary.AppendUvarint(dst, uint64(2*field+2)), math.Float32bits(v))
}

func appendString(dst []byte, field int, text string) []byte {
	return append(binary.AppendUvarint(binary.AppendUvarint(dst, uint64(2*field+3)), uint64(len(text))), text...)
}

// appendRecord appends the row of a dense part, which may be empty, and entries.
func (l Layout) appendRecord(dst []byte, x vec.Vector, entries []byte) []byte {
	start, size := len(dst), packed.Size(x)
	if !vec.Finite(x.Floats) { // bfloat16 has no NaN here
		size = 4 * x.Len()
	}
	dst = append(binary.AppendUvarint(dst, uint64(size)), make([]byte, size)...)
	packed.Pack(dst[len(dst)-size:], x)
	for dst = append(dst, entries...); l.plain(dst[start:]); {
		dst = append(dst, 0)
	}
	return dst
}

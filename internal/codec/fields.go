package codec

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/wickml/wick/internal/math/vec"
)

// Int codes an integer as a zigzag varint.
func Int[T ~int | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64](c *Coder, v *T) {
	if c.in == nil {
		c.tail = binary.AppendVarint(c.tail, int64(*v))
		return
	}
	n, err := binary.ReadVarint(byteReader{c})
	c.Check(err == nil, "a number is too long")
	if c.err != nil {
		n = 0
	}
	*v = T(n)
}

type byteReader struct{ c *Coder }

func (r byteReader) ReadByte() (byte, error) { return r.c.read(1)[0], r.c.err }

// Count codes integers that lie between 0 and 2^48.
func (c *Coder) Count(counts ...*int) {
	for _, n := range counts {
		Int(c, n)
		if c.in != nil && (*n < 0 || *n > 1<<48) {
			c.Check(false, "a count is out of range")
			*n = 0
		}
	}
}

func (c *Coder) length(n int) int {
	c.Count(&n)
	return n
}

// Bool codes each flag as the integer 0 or 1.
func (c *Coder) Bool(flags ...*bool) {
	for _, flag := range flags {
		n := 0
		if *flag {
			n = 1
		}
		if Int(c, &n); c.in != nil {
			*flag = n == 1
		}
	}
}

// Float codes each value in 4 little-endian bytes.
func (c *Coder) Float(values ...*float32) {
	for _, v := range values {
		if c.in == nil {
			c.tail = binary.LittleEndian.AppendUint32(c.tail, math.Float32bits(*v))
		} else {
			*v = math.Float32frombits(binary.LittleEndian.Uint32(c.read(4)))
		}
	}
}

// Double codes a value in 8 little-endian bytes.
func (c *Coder) Double(v *float64) {
	if c.in == nil {
		c.tail = binary.LittleEndian.AppendUint64(c.tail, math.Float64bits(*v))
	} else {
		*v = math.Float64frombits(binary.LittleEndian.Uint64(c.read(8)))
	}
}

// Text codes each string as its length and its bytes.
func Text[T ~string](c *Coder, texts ...*T) {
	for _, s := range texts {
		if n := c.length(len(*s)); c.in == nil {
			c.tail = append(c.tail, *s...)
		} else {
			*s = T(c.readLong(n))
		}
	}
}

// Frozen codes bytes as their length and themselves. They must never change
// afterwards, for an [Encoded] refers to them and makes no copy.
func (c *Coder) Frozen(p *[]byte) {
	if n := c.length(len(*p)); c.in == nil {
		c.parts = append(c.parts, c.tail, *p)
		c.tail = c.tail[len(c.tail):]
	} else {
		*p = c.readLong(n)
	}
}

// Numbers codes a slice as its length and 4 little-endian bytes a value.
func Numbers[T float32 | int32](c *Coder, s *[]T) {
	n := c.length(len(*s))
	if c.in == nil {
		if n > 1<<10 { // in memory of its own, or each would be copied again as the next is added
			c.parts, c.tail = append(c.parts, c.tail), nil
		}
		c.tail, _ = binary.Append(c.tail, binary.LittleEndian, *s) // cannot fail for these types
		return
	}
	if p := c.readLong(4 * n); len(p) > 0 {
		*s = make([]T, n)
		_, c.err = binary.Decode(p, binary.LittleEndian, *s)
	}
}

// Matrix codes a matrix as its rows, its columns and its values by row.
func (c *Coder) Matrix(m *vec.Matrix) {
	c.Count(&m.Rows, &m.Cols)
	Numbers(c, &m.Data)
	c.Check(m.Rows < 1<<31 && m.Cols < 1<<31 && len(m.Data) == m.Rows*m.Cols && (m.Cols > 0 || m.Rows == 0), "a matrix has the wrong size")
	if c.err != nil {
		*m = vec.Matrix{}
	}
}

// Random codes the state of a generator.
func (c *Coder) Random(r *rand.PCG) {
	state, _ := r.MarshalBinary() // cannot fail
	if c.Frozen(&state); c.Reading() {
		c.Check(r.UnmarshalBinary(state) == nil, "a random state is unreadable")
	}
}

// Slice codes a slice as its length and its elements.
func Slice[T any](c *Coder, s *[]T, each func(*T, *Coder)) {
	n := c.length(len(*s))
	for i := 0; i < n && c.err == nil; i++ {
		if c.in != nil {
			var zero T
			*s = append((*s)[:i], zero)
		}
		each(&(*s)[i], c)
	}
}

// Optional codes whether a pointer is set, and if so what it points to.
func Optional[T any](c *Coder, p **T, walk func(*T, *Coder)) {
	present := *p != nil
	if c.Bool(&present); !present {
		return
	}
	if c.in != nil {
		*p = new(T)
	}
	walk(*p, c)
}

// Texts codes a slice of strings.
func Texts(c *Coder, s *[]string) {
	Slice(c, s, func(text *string, c *Coder) { Text(c, text) })
}

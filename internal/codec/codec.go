// Package codec reads and writes wick's stored state.
//
// A type describes its layout once, in a function that hands each field to a
// [Coder]; the same function then both writes and reads it, so the two cannot
// disagree. A file is an 8-byte magic, a version, the fields in order, and a
// CRC-32C of all that came before. The fields are grouped in sections, each with
// a version of its own: see [Section]. Memory is allocated only as bytes arrive,
// so a damaged length cannot exhaust it.
package codec

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"net"
	"slices"
)

// ErrDamaged is wrapped by the errors that report unsound contents.
var ErrDamaged = errors.New("damaged data")

// ErrLater is wrapped by the errors that report data which a later release wrote.
// It is not damage: the data must be left as it is.
var ErrLater = errors.New("it was written by a later release")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Format names a kind of file.
type Format struct {
	Name    string // for messages
	Magic   string // 8 bytes
	Version uint32 // the one that is written; those before it are read too
}

// Coder moves fields to or from a file. After an error, reads do nothing.
type Coder struct {
	parts net.Buffers // written so far, but for tail
	tail  []byte

	in      *bufio.Reader // nil when writing
	sum     uint32
	at, end int64 // the bytes read, and the end of the section being read
	version int
	word    [8]byte
	err     error
}

// Encoded is a file ready to be written. It refers to the slices that were
// given to [Coder.Frozen], and has its own copy of all else.
type Encoded struct{ parts net.Buffers }

// Encode lays out the fields that walk visits.
func (f Format) Encode(walk func(*Coder)) *Encoded {
	c := &Coder{version: int(f.Version), tail: binary.LittleEndian.AppendUint32([]byte(f.Magic), f.Version)}
	walk(c)
	return &Encoded{append(c.parts, c.tail)}
}

// WriteTo writes the file to w.
func (e *Encoded) WriteTo(w io.Writer) (int64, error) {
	return (&Encoded{slices.Clone(e.parts)}).Drain(w)
}

// Drain is a last WriteTo, which lets go of each part once it is written.
func (e *Encoded) Drain(w io.Writer) (int64, error) {
	out := bufio.NewWriterSize(w, 1<<16)
	var sum uint32
	var size int64
	for i, part := range e.parts {
		e.parts[i] = nil
		sum = crc32.Update(sum, castagnoli, part)
		n, err := out.Write(part)
		size += int64(n)
		if err != nil {
			return size, err
		}
	}
	n, err := out.Write(binary.LittleEndian.AppendUint32(nil, sum))
	return size + int64(n), errors.Join(err, out.Flush())
}

// Size returns the length of the file in bytes.
func (e *Encoded) Size() int { return total(e.parts) + crc32.Size }

func total(parts net.Buffers) (size int) {
	for _, part := range parts {
		size += len(part)
	}
	return size
}

// Marshal returns the file that holds the fields that walk visits.
func (f Format) Marshal(walk func(*Coder)) ([]byte, error) {
	encoded := f.Encode(walk)
	out := bytes.NewBuffer(make([]byte, 0, encoded.Size()))
	_, err := encoded.WriteTo(out)
	return out.Bytes(), err
}

// Decode fills the fields that walk visits from the whole of r.
func (f Format) Decode(r io.Reader, walk func(*Coder)) error {
	in := bufio.NewReaderSize(r, 1<<16)
	if err := f.DecodeFirst(in, walk); err != nil {
		return err
	}
	// Reading to the end also lets the source report a failure of its own.
	if _, err := in.ReadByte(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", f.Name, cmp.Or(err, fmt.Errorf("%w: bytes follow its end", ErrDamaged)))
	}
	return nil
}

// DecodeFirst is Decode for a file that others follow in r.
func (f Format) DecodeFirst(r *bufio.Reader, walk func(*Coder)) error {
	c := &Coder{in: r, end: math.MaxInt64}
	c.Check(string(c.read(len(f.Magic))) == f.Magic, "it does not begin as one should")
	c.version = int(binary.LittleEndian.Uint32(c.read(4)))
	if c.err == nil && c.version > int(f.Version) {
		return fmt.Errorf("%s has format version %d, and this release reads up to version %d: %w", f.Name, c.version, f.Version, ErrLater)
	}
	c.Check(c.version > 0, "it has no version")
	walk(c)
	sum := c.sum
	c.Check(binary.LittleEndian.Uint32(c.read(crc32.Size)) == sum, "its checksum is wrong")
	if c.err != nil {
		return fmt.Errorf("%s: %w", f.Name, c.err)
	}
	return nil
}

// Reading reports whether fields are being filled, and all so far are sound.
func (c *Coder) Reading() bool { return c.in != nil && c.err == nil }

// Version returns the version of the section being coded or, outside any, of the file.
func (c *Coder) Version() int { return c.version }

// Check fails a read, giving the problem, unless sound is true.
func (c *Coder) Check(sound bool, problem string) {
	if !sound && c.Reading() {
		c.err = fmt.Errorf("%w: %s", ErrDamaged, problem)
	}
}

func (c *Coder) fill(p []byte) {
	c.at += int64(len(p))
	c.Check(c.at <= c.end, "a section runs past its end")
	if c.err != nil {
		clear(p)
		return
	}
	_, err := io.ReadFull(c.in, p)
	c.Check(!errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF), "it ends early")
	if c.err == nil {
		c.err = err
	}
	c.sum = crc32.Update(c.sum, castagnoli, p)
}

// read returns the next n bytes, at most 8, valid until the next call.
func (c *Coder) read(n int) []byte {
	c.fill(c.word[:n])
	return c.word[:n]
}

// readLong returns the next n bytes in new memory.
func (c *Coder) readLong(n int) []byte {
	const step = 1 << 20
	var p []byte
	for len(p) < n && c.err == nil {
		from := len(p)
		more := min(n-from, max(step, from))
		p = slices.Grow(p, more)[:from+more]
		c.fill(p[from:])
	}
	if c.err != nil {
		return nil
	}
	return p
}

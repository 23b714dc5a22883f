package online

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/fingerprint"
	"github.com/wickml/wick/internal/math/num"
)

// past remembers the ids that have left the window, each with a short print of its point, in
// eight bytes. An id's hash picks its bucket, and a full bucket forgets its oldest.
type past struct {
	buckets []pastBucket // nil until a point leaves
}

// pastBucket fills one cache line. Its entries, newest first, each have the high bits of
// an id's hash above the print's. The low bits of that hash are the bucket's place.
type pastBucket [8]uint64

const (
	printMask      = 1<<fingerprint.ShortBits - 1
	mostPastBucket = 1 << fingerprint.ShortBits
)

// reserve makes room for 16 windows of the given size, if there is none yet.
func (p *past) reserve(window int) {
	if p.buckets == nil {
		p.buckets = make([]pastBucket, num.Clamp(2<<bits.Len(uint(window-1)), 1<<15, mostPastBucket))
	}
}

func (p *past) bucket(key uint64) *pastBucket { return &p.buckets[key&uint64(len(p.buckets)-1)] }

func (b *pastBucket) entries() []uint64 {
	if n := slices.Index(b[:], 0); n >= 0 {
		return b[:n]
	}
	return b[:]
}

func (b *pastBucket) find(key uint64) int {
	for i := range b {
		if (b[i]^key)&^printMask == 0 {
			return i
		}
	}
	return -1
}

// print returns that of the point whose id has the given hash, or 0.
func (p *past) print(key uint64) fingerprint.Print {
	if p.buckets != nil {
		b := p.bucket(key)
		if i := b.find(key); i >= 0 {
			return fingerprint.Print(b[i]).Short()
		}
	}
	return 0
}

func (p *past) add(key uint64, values fingerprint.Print) {
	b := p.bucket(key)
	*b = pastBucket{key&^printMask | uint64(values)&printMask, b[0], b[1], b[2], b[3], b[4], b[5], b[6]}
}

func (p *past) remove(key uint64) {
	for p.print(key) != 0 {
		b := p.bucket(key)
		_ = slices.Delete(b[:], b.find(key), b.find(key)+1)
	}
}

// code stores each bucket as the number of its entries, and those.
func (p *past) code(c *codec.Coder) {
	size, entries := len(p.buckets), 0
	for i := range p.buckets {
		entries += len(p.buckets[i].entries())
	}
	data := make([]byte, 0, size+8*entries)
	for i := range p.buckets {
		b := p.buckets[i].entries()
		data = append(data, byte(len(b)))
		for _, entry := range b {
			data = binary.LittleEndian.AppendUint64(data, entry)
		}
	}
	c.Count(&size)
	c.Frozen(&data)
	if c.Check(size&(size-1) == 0 && size <= mostPastBucket, "the past ids have the wrong size"); !c.Reading() || size == 0 {
		return
	}
	p.buckets = make([]pastBucket, size)
	for i := range p.buckets {
		if c.Check(len(data) > 0 && int(data[0]) <= min(len(pastBucket{}), (len(data)-1)/8), "the past ids end early"); !c.Reading() {
			return
		}
		for j := range int(data[0]) {
			p.buckets[i][j] = binary.LittleEndian.Uint64(data[1+8*j:])
		}
		data = data[1+8*int(data[0]):]
	}
}

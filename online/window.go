package online

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/fingerprint"
	"github.com/wickml/wick/internal/learn/features"
	"github.com/wickml/wick/internal/math/packed"
)

const (
	chunkSize = 256
	// admitAhead is the most points that expect takes.
	admitAhead = 64
)

// window holds the recent points, numbered from the start of the stream, and
// finds them by id. It stores them in a few large pieces, which cost the garbage
// collector nothing and a checkpoint no copying.
type window struct {
	chunks      []*chunk
	first, next int // the numbers held; first is a multiple of chunkSize
	spare       []*chunk

	// heads holds, by hash, the low bits of 1 + the number of the newest point.
	heads     []uint32
	mostHeads int // it doubles up to this, as the window fills
	seed      maphash.Seed

	past past // of the points before first

	touched uint32 // keeps the compiler from dropping the reads of expect
}

type chunk struct {
	data    []byte // each point's id, note and vector; only ever appended to
	entries []entry
	saved   atomic.Bool // a checkpoint refers to data, so it cannot be reused
}

type entry struct {
	end         uint32 // of its bytes in data
	idLen, note uint16 // an erased point has no id
	hash        uint32
	previous    uint32 // as in heads: the next older point with the same head
	given       given
	skipped     bool // a person has passed it over
}

// given is the answer that a point got on arrival.
type given struct {
	class      classID
	confidence float32
	share      float32 // of the pooled scores, from which the confidence came
	withheld   bool    // for the sake of precision
}

func (w *window) entry(number int) *entry {
	return &w.chunks[uint(number-w.first)/chunkSize].entries[uint(number)%chunkSize]
}

// point returns the parts of a stored point, in the window's own memory.
func (w *window) point(number int) (id, note []byte, row packed.Row) {
	c, i := w.chunks[uint(number-w.first)/chunkSize], uint(number)%chunkSize
	e, start := c.entries[i], uint32(0)
	if i > 0 {
		start = c.entries[i-1].end
	}
	data := c.data[start:e.end]
	return data[:e.idLen], data[e.idLen : e.idLen+e.note], data[e.idLen+e.note:]
}

func (w *window) erased(number int) bool { return w.entry(number).idLen == 0 }

func (w *window) hash(id string) uint32 { return uint32(maphash.String(w.seed, id)) }

func (w *window) head(hash uint32) *uint32 { return &w.heads[int(hash)&(len(w.heads)-1)] }

// find returns the number of the point with the given id.
func (w *window) find(id string) (int, bool) { return w.findHashed(id, w.hash(id)) }

func (w *window) findHashed(id string, hash uint32) (int, bool) {
	// Nothing is ever unlinked: a chain ends where it leaves the window.
	for link, newer := *w.head(hash), w.next; ; {
		number := w.number(link)
		if number < w.first || number >= newer {
			return 0, false
		}
		e := w.entry(number)
		if e.hash == hash && e.idLen > 0 {
			if stored, _, _ := w.point(number); string(stored) == id {
				return number, true
			}
		}
		link, newer = e.previous, number
	}
}

// expect brings what adding some points will read into the cache. Misses that do not
// wait for each other overlap.
func (w *window) expect(points []arrival) {
	var links [admitAhead]uint32
	for i := range points {
		links[i] = *w.head(points[i].hash)
	}
	for _, link := range links[:len(points)] {
		if w.next > w.first {
			w.touched += w.entry(max(w.number(link), w.first)).hash
		}
	}
}

// number returns the number of the point that a link is to.
func (w *window) number(link uint32) int { return w.next - 1 - int(uint32(w.next)-link) }

// add stores p, unless its id is taken. For the vector it only makes room, of the
// given size, so that the caller can pack many side by side.
func (w *window) add(p *Point, hash uint32, size int) bool {
	if _, taken := w.findHashed(p.ID, hash); taken {
		return false
	}
	if w.next%chunkSize == 0 {
		w.chunks = append(w.chunks, w.newChunk())
	}
	c := w.chunks[len(w.chunks)-1]
	c.data = append(append(c.data, p.ID...), p.Note...)
	c.data = slices.Grow(c.data, size)[:len(c.data)+size]
	c.entries = append(c.entries, entry{end: uint32(len(c.data)), idLen: uint16(len(p.ID)), note: uint16(len(p.Note))})
	w.next++
	if w.link(w.next-1, hash); len(w.heads) < w.mostHeads && 2*(w.next-w.first) > len(w.heads) {
		w.heads = make([]uint32, 2*len(w.heads))
		for number := w.first; number < w.next; number++ {
			w.link(number, w.entry(number).hash)
		}
	}
	return true
}

func (w *window) row(number int) packed.Row {
	_, _, row := w.point(number)
	return row
}

func (w *window) link(number int, hash uint32) {
	e, head := w.entry(number), w.head(hash)
	e.hash, e.previous, *head = hash, *head, uint32(number+1)
}

func (w *window) newChunk() *chunk {
	if n := len(w.spare); n > 0 {
		c := w.spare[n-1]
		w.spare, c.data, c.entries = w.spare[:n-1], c.data[:0], c.entries[:0]
		return c
	}
	size := 0
	if n := len(w.chunks); n > 0 {
		size = len(w.chunks[n-1].data) + chunkSize // ids tend to grow
	}
	return &chunk{data: make([]byte, 0, size), entries: make([]entry, 0, chunkSize)}
}

// surplus returns the number of oldest points that can go, if at least size are to stay.
func (w *window) surplus(size int) int { return max(0, w.next-w.first-size) / chunkSize * chunkSize }

// remember adds to the past the points that trim will drop. It may run beside reads of the points.
func (w *window) remember(size int, layout features.Layout) {
	if w.surplus(size) > 0 {
		w.past.reserve(size)
	}
	// Each step takes a whole chunk, so that its cache misses overlap.
	var keys [chunkSize]uint64
	var prints [chunkSize]fingerprint.Print
	for first := w.first; first < w.first+w.surplus(size); first += chunkSize {
		n := 0
		for i := range chunkSize {
			if id, _, row := w.point(first + i); len(id) > 0 {
				keys[n], prints[n] = xxhash.Sum64(id), layout.Print(row)
				n++
			}
		}
		for i, key := range keys[:n] {
			w.past.add(key, prints[i])
		}
	}
}

// trim drops the oldest points, and keeps at least size.
func (w *window) trim(size int) {
	for range w.surplus(size) / chunkSize {
		if c := w.chunks[0]; !c.saved.Load() {
			w.spare = append(w.spare, c)
		}
		w.chunks[0] = nil
		w.chunks, w.first = w.chunks[1:], w.first+chunkSize
	}
}

// erase wipes a point. A checkpoint may be reading the chunk, so it is copied.
func (w *window) erase(number int) {
	c := w.chunks[(number-w.first)/chunkSize]
	c.data = slices.Clone(c.data)
	id, note, row := w.point(number)
	clear(id)
	clear(note)
	clear(row)
	e := w.entry(number)
	e.idLen, e.note = 0, e.idLen+e.note
}

func (w *window) renumber(become func(classID) classID) {
	for _, c := range w.chunks {
		for i := range c.entries {
			c.entries[i].given.class = become(c.entries[i].given.class)
		}
	}
}

// index builds the table of ids for a window of the given size.
func (w *window) index(size int) {
	w.mostHeads = 2 << bits.Len(uint(size-1))
	w.heads, w.seed = make([]uint32, min(w.mostHeads, 2<<bits.Len(uint(w.next-w.first)))), maphash.MakeSeed()
	for number := w.first; number < w.next; number++ {
		id, _, _ := w.point(number)
		w.link(number, w.hash(string(id)))
	}
}

func (w *window) code(c *codec.Coder, layout features.Layout, classes int) {
	c.Count(&w.first, &w.next)
	held := 0
	codec.Slice(c, &w.chunks, func(p **chunk, c *codec.Coder) {
		if *p == nil {
			*p = new(chunk)
		} else {
			(*p).saved.Store(true)
		}
		k, start := *p, 0
		c.Frozen(&k.data)
		codec.Slice(c, &k.entries, func(e *entry, c *codec.Coder) {
			codec.Int(c, &e.end)
			codec.Int(c, &e.idLen)
			codec.Int(c, &e.note)
			e.given.code(c, classes)
			start += int(e.idLen) + int(e.note)
			c.Check(e.idLen <= MaxIDLength && e.note <= MaxIDLength+MaxNoteLength && start <= int(e.end) && int(e.end) <= len(k.data) &&
				layout.Fits(k.data[start:e.end]), "a point lies outside its chunk")
			start = int(e.end)
		})
		c.Check(held%chunkSize == 0 && len(k.entries) > 0 && len(k.entries) <= chunkSize && start == len(k.data), "a chunk has the wrong size")
		held += len(k.entries)
	})
	c.Check(w.first%chunkSize == 0 && w.next-w.first == held, "the window has the wrong size")
}

// codeSkipped stores the numbers of the points that were skipped.
func (w *window) codeSkipped(c *codec.Coder) {
	var numbers []int
	for number := w.first; number < w.next; number++ {
		if w.entry(number).skipped {
			numbers = append(numbers, number)
		}
	}
	codec.Slice(c, &numbers, func(number *int, c *codec.Coder) {
		c.Count(number)
		if c.Check(*number >= w.first && *number < w.next, "a skipped point is not in the window"); c.Reading() {
			w.entry(*number).skipped = true
		}
	})
}

func (g *given) code(c *codec.Coder, classes int) {
	codeClass(c, &g.class, classes, true)
	c.Float(&g.confidence)
	if c.Bool(&g.withheld); c.Version() > 1 {
		c.Float(&g.share)
	} else if c.Reading() {
		g.share = g.confidence
	}
}

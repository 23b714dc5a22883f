package online

import (
	"bytes"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/features"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
)

// reservoir is a bounded random sample of the stream. It is uniform at first;
// later it always admits one point in turnover, so that it follows the stream.
type reservoir struct {
	rows    []packed.Row // each never changes
	ids     []uint64     // hashed
	offered int
}

const turnover = 8

// draw returns the slot that the next point takes, if any, in a sample of the given size.
func (r *reservoir) draw(size int, seed uint64) (slot int, ok bool) {
	r.offered++
	if len(r.rows) < size {
		r.rows, r.ids = append(r.rows, nil), append(r.ids, 0)
		return len(r.rows) - 1, true
	}
	slot = int(num.Mix(num.Mix(seed)+uint64(r.offered)) % uint64(min(r.offered, turnover*size)))
	return slot, slot < size
}

// remove drops the point with the given id, and reports whether it was there.
func (r *reservoir) remove(id string) bool {
	hash, found := xxhash.Sum64String(id), false
	for i := slices.Index(r.ids, hash); i >= 0; i = slices.Index(r.ids, hash) {
		r.rows, r.ids, found = slices.Delete(r.rows, i, i+1), slices.Delete(r.ids, i, i+1), true
	}
	return found
}

// shrink drops points until the sample has at most the given size.
func (r *reservoir) shrink(size int) {
	if n := len(r.rows); n > size {
		r.rows, r.ids = slices.Delete(r.rows, size, n), r.ids[:size]
	}
}

func (r *reservoir) clone() *reservoir {
	return &reservoir{slices.Clone(r.rows), slices.Clone(r.ids), r.offered}
}

func (r *reservoir) code(c *codec.Coder, layout features.Layout) {
	c.Count(&r.offered)
	codec.Slice(c, &r.rows, func(row *packed.Row, c *codec.Coder) { layout.CodeRow(c, row) })
	codec.Slice(c, &r.ids, func(id *uint64, c *codec.Coder) { codec.Int(c, id) })
	c.Check(len(r.rows) == len(r.ids), "the sample's ids do not match its points")
}

// offer offers the sample the points of the given numbers.
func (r *reservoir) offer(w *window, numbers []int, c Config, width int) {
	for _, number := range numbers {
		if slot, ok := r.draw(c.sampleSize(width), c.Seed); ok {
			id, _, row := w.point(number)
			r.rows[slot], r.ids[slot] = bytes.Clone(row), xxhash.Sum64(id)
		}
	}
}

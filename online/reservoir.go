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
	numbers []int        // in the stream; -1 if that is forgotten
	offered int
}

const turnover = 8

// draw returns the slot that the next point takes, if any, in a sample of the given size.
func (r *reservoir) draw(size int, seed uint64) (slot int, ok bool) {
	r.offered++
	if len(r.rows) < size {
		r.rows, r.ids, r.numbers = append(r.rows, nil), append(r.ids, 0), append(r.numbers, 0)
		return len(r.rows) - 1, true
	}
	slot = int(num.Mix(num.Mix(seed)+uint64(r.offered)) % uint64(min(r.offered, turnover*size)))
	return slot, slot < size
}

// remove drops the point with the given id, and reports whether it was there.
func (r *reservoir) remove(id string) bool {
	hash, found := xxhash.Sum64String(id), false
	for i := slices.Index(r.ids, hash); i >= 0; i = slices.Index(r.ids, hash) {
		r.delete(i, i+1)
		found = true
	}
	return found
}

// shrink drops points until the sample has at most the given size.
func (r *reservoir) shrink(size int) { r.delete(min(size, len(r.rows)), len(r.rows)) }

func (r *reservoir) delete(from, to int) {
	r.rows, r.ids, r.numbers = slices.Delete(r.rows, from, to), slices.Delete(r.ids, from, to), slices.Delete(r.numbers, from, to)
}

func (r *reservoir) clone() *reservoir {
	return &reservoir{slices.Clone(r.rows), slices.Clone(r.ids), slices.Clone(r.numbers), r.offered}
}

// code stores or restores the sample, after the window. Most of its points are still in
// that, and from version 2 on are stored by their numbers alone.
func (r *reservoir) code(c *codec.Coder, w *window, layout features.Layout) {
	c.Count(&r.offered)
	i := 0
	codec.Slice(c, &r.rows, func(row *packed.Row, c *codec.Coder) {
		number := -1
		if i < len(r.numbers) && r.numbers[i] >= w.first {
			number = r.numbers[i]
		}
		if c.Version() > 1 {
			codec.Int(c, &number)
		}
		if number < 0 {
			layout.CodeRow(c, row)
		} else if c.Check(number >= w.first && number < w.next, "a point of the sample is not in the window"); c.Reading() {
			*row = bytes.Clone(w.row(number))
		}
		if i++; c.Reading() {
			r.numbers = append(r.numbers, number)
		}
	})
	codec.Slice(c, &r.ids, func(id *uint64, c *codec.Coder) { codec.Int(c, id) })
	c.Check(len(r.rows) == len(r.ids), "the sample's ids do not match its points")
}

// offer offers the sample the points of the given numbers.
func (r *reservoir) offer(w *window, numbers []int, c Config, width int) {
	size := c.sampleSize(width)
	for _, number := range numbers {
		if slot, ok := r.draw(size, c.Seed); ok {
			id, _, row := w.point(number)
			r.rows[slot], r.ids[slot], r.numbers[slot] = bytes.Clone(row), xxhash.Sum64(id), number
		}
	}
}

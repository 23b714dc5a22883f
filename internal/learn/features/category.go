package features

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/num"
)

const (
	// categoryColumns is shared by the categories of all fields.
	categoryColumns = 512
	codeColumns     = 32
)

// category gives each common value of a field a column. Where the rest are many, each
// gets a random code, which tells equal values from others in a few columns.
type category struct {
	values []string // "" is the missing value
	coded  bool
	open   bool // new values come all the time

	places map[string]int
}

// fitCategory gives at most limit values a column: those that are common in a sample of
// the given size, and those that have labels.
func fitCategory(all *tally[string], labelled map[string]int, rows, limit int) *category {
	const common, many = 200, 10 // one row in so many
	c, listed, recurring := new(category), 0, 0
	for _, place := range all.commonest(len(all.keys)) {
		value, n := all.keys[place], int(all.counts[place])
		if len(c.values) < limit && (labelled[value] > 1 || common*n > rows && (n > 1 || labelled[value] > 0)) {
			c.values, listed = append(c.values, value), listed+n
		} else if n > 1 {
			recurring += n
		}
	}
	slices.Sort(c.values)
	c.coded, c.open = many*recurring > rows, many*(rows-listed) > rows
	c.index()
	return c
}

func (c *category) index() {
	c.places = make(map[string]int, len(c.values))
	for i, value := range c.values {
		c.places[value] = i
	}
}

func (c *category) width() int {
	if c.coded {
		return len(c.values) + codeColumns
	}
	return len(c.values)
}

// encode marks a value in dst, which is zero.
func (c *category) encode(dst []float32, value []byte) {
	if place, ok := c.places[string(value)]; ok {
		dst[place] = 1
	} else if c.coded {
		bits, size := xxhash.Sum64(value), 1/num.Sqrt(codeColumns)
		for j := range codeColumns {
			dst[len(c.values)+j] = size * float32(int(bits>>j&1)*2-1)
		}
	}
}

func (c *category) code(k *codec.Coder) {
	codec.Texts(k, &c.values)
	if k.Bool(&c.coded, &c.open); k.Reading() {
		c.index()
	}
}

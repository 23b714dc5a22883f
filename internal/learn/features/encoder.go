package features

import (
	"fmt"
	"slices"
	"sync"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

// Encoder makes vectors of rows. It never changes once fitted.
//
// A vector has a table, which is the dense part with its gaps filled and then columns
// for the other numbers and the categories; and then the components of each text.
type Encoder struct {
	layout Layout   // when it was fitted
	usual  []number // of each value of the dense part; nil if none can be missing
	fields []encoding
	width  int
	blocks []block // if the vector has parts of different sorts

	standIns []int // the places in usual that have one
	output   int   // the width of the vectors
}

// encoding is how one field becomes columns. At most one way is set.
type encoding struct {
	at       int // its first column
	number   *number
	category *category
	text     *text // nil if the labels have no use for it
	isText   bool
}

func (f *encoding) width() int {
	switch {
	case f.number != nil:
		return 1
	case f.category != nil:
		return f.category.width()
	case f.text != nil:
		return f.text.a.Cols
	}
	return 0
}

// Plain returns the encoder that leaves vectors of the given width as they are.
func Plain(width int) *Encoder {
	return &Encoder{layout: Layout{Width: width}, width: width, output: width}
}

// Width returns the width of the vectors.
func (e *Encoder) Width() int { return e.output }

// IsPlain reports whether a row that is only a whole dense part is its own vector.
func (e *Encoder) IsPlain() bool {
	return e.width == e.layout.Width && !e.layout.Late && e.standIns == nil && e.blocks == nil
}

type scratch struct {
	wide         []float32
	seen         []bool
	folded       []byte
	hashes       []uint64
	known, novel bag
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Encode sets dst to the vector of a row. It is safe for concurrent use.
func (e *Encoder) Encode(dst []float32, row packed.Row) {
	if e.IsPlain() && e.layout.plain(row) {
		packed.Unpack(dst, row)
		return
	}
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	if e.blocks == nil {
		e.expand(dst, row, s)
		return
	}
	s.wide = num.Resized(s.wide, e.width)
	e.expand(s.wide, row, s)
	for i := range e.blocks {
		dst = dst[e.blocks[i].apply(dst, s.wide):]
	}
}

// expand sets dst to all of a row's columns, in their own units.
func (e *Encoder) expand(dst []float32, row packed.Row, s *scratch) {
	clear(dst[e.layout.Width:])
	if dense := dst[:e.layout.Width]; e.layout.Width > 0 {
		if e.layout.unpack(dense, row); vec.Finite(dense) {
			for _, j := range e.standIns {
				e.usual[j].mend(dst, j)
			}
		} else if e.usual == nil {
			for j, v := range dense {
				if isMissing(v) {
					dense[j] = 0
				}
			}
		} else {
			for j := range dense {
				e.usual[j].mend(dst, j)
			}
		}
	}
	s.seen = num.Resized(s.seen, len(e.fields))
	clear(s.seen)
	for entry := range e.layout.entries(row) {
		if entry.field < len(e.fields) {
			s.seen[entry.field] = true
			e.fields[entry.field].encode(dst, entry, s)
		}
	}
	for j, seen := range s.seen {
		if !seen {
			e.fields[j].encode(dst, entry{number: missing}, s)
		}
	}
}

func (f *encoding) encode(dst []float32, e entry, s *scratch) {
	switch {
	case f.number != nil:
		dst[f.at] = e.number
		f.number.mend(dst, f.at)
	case f.category != nil:
		f.category.encode(dst[f.at:], e.text)
	case f.text != nil:
		f.text.encode(dst[f.at:][:f.width()], e.text, s)
	}
}

// Source returns the vectors of n rows.
func (e *Encoder) Source(n int, row func(i int) packed.Row) packed.Source {
	return packed.Source{Len: n, Width: e.output, Fill: func(dst []float32, i int) { e.Encode(dst, row(i)) }}
}

// Rows is Source for a list.
func (e *Encoder) Rows(rows []packed.Row) packed.Source {
	return e.Source(len(rows), func(i int) packed.Row { return rows[i] })
}

// Agrees reports whether two encoders' columns mean the same, so that what was learned
// from one's vectors holds for the other's.
func (e *Encoder) Agrees(other *Encoder) bool {
	sameNumber := func(a, b number) bool {
		return a.flag == b.flag && (a.standIn == b.standIn || isMissing(a.standIn) && isMissing(b.standIn))
	}
	sameField := func(a, b encoding) bool {
		return a.at == b.at && a.width() == b.width() && !a.isText && !b.isText && (a.number == nil) == (b.number == nil) &&
			(a.number == nil || sameNumber(*a.number, *b.number)) && (a.category == nil || b.category != nil && slices.Equal(a.category.values, b.category.values))
	}
	return e.IsPlain() && other.IsPlain() ||
		e.width == other.width && e.blocks == nil && other.blocks == nil && slices.EqualFunc(e.usual, other.usual, sameNumber) && slices.EqualFunc(e.fields, other.fields, sameField)
}

// HasVocabulary reports whether e reads fields outside the dense part.
func (e *Encoder) HasVocabulary() bool { return len(e.fields) > 0 }

// IsBlank reports whether a vector is that of a text in which nothing is known.
func (e *Encoder) IsBlank(x []float32) bool { return e.hasText() && vec.MaxAbs(x) == 0 }

func (e *Encoder) hasText() bool {
	return slices.ContainsFunc(e.fields, func(f encoding) bool { return f.text != nil })
}

// Pack returns the vector of a row as a packed.Row, or nil if the row is that already.
func (e *Encoder) Pack(row packed.Row) packed.Row {
	if e.IsPlain() && e.layout.plain(row) {
		return nil
	}
	x := vec.Vector{Floats: make([]float32, e.output)}
	e.Encode(x.Floats, row)
	whole := make(packed.Row, 4*e.output)
	packed.Pack(whole, x)
	return whole
}

// Metric resolves Auto where the vectors have text, or blocks whose weights the other metrics would undo.
func (e *Encoder) Metric(asked space.Metric) space.Metric {
	if asked == space.Auto && (len(e.blocks) > 1 || e.hasText()) {
		return space.Unit
	}
	return asked
}

// Code stores or restores e.
func (e *Encoder) Code(c *codec.Coder) {
	e.layout.Code(c)
	c.Count(&e.width)
	sound := e.layout.Width <= e.width && e.width <= 4*MaxWidth
	codeNumber := func(n *number, c *codec.Coder) {
		n.code(c)
		sound = sound && n.flag < e.width
	}
	codec.Slice(c, &e.usual, codeNumber)
	codec.Slice(c, &e.fields, func(f *encoding, c *codec.Coder) {
		c.Count(&f.at)
		c.Bool(&f.isText)
		codec.Optional(c, &f.number, codeNumber)
		codec.Optional(c, &f.category, (*category).code)
		codec.Optional(c, &f.text, (*text).code)
		sound = sound && f.at+f.width() <= e.width
	})
	codec.Slice(c, &e.blocks, func(b *block, c *codec.Coder) {
		b.code(c)
		sound = sound && b.from+len(b.center) <= e.width
	})
	c.Check(sound && (e.usual == nil || len(e.usual) == e.layout.Width), "the features do not fit their columns")
	if c.Reading() {
		e.index()
	}
}

func (e *Encoder) index() {
	e.standIns, e.output = nil, e.width
	for j, n := range e.usual {
		if !isMissing(n.standIn) {
			e.standIns = append(e.standIns, j)
		}
	}
	if e.blocks != nil {
		e.output = 0
		for _, b := range e.blocks {
			e.output += len(b.center)
		}
	}
}

// Check returns an error unless e can read the rows of a layout.
func (e *Encoder) Check(l Layout) error {
	if own := e.layout; own.Late != l.Late || own.Width != l.Width && (own.Width > 0 || !own.Late) {
		return fmt.Errorf("takes %d values; this model takes %d", own.Width, l.Width)
	}
	return nil
}

// Lacks reports whether a row has a field or a category that e was not fitted to.
func (e *Encoder) Lacks(row packed.Row) bool {
	if dense, _ := e.layout.split(row); len(dense) > 0 && e.layout.Width == 0 {
		return true
	}
	for entry := range e.layout.entries(row) {
		if entry.field >= len(e.fields) {
			return true
		}
		if c := e.fields[entry.field].category; c != nil && !c.open {
			if _, known := c.places[string(entry.text)]; !known {
				return true
			}
		}
	}
	return false
}

package features

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

// Point is the values of a point, as they came.
type Point struct {
	X       vec.Vector
	Columns []string // the names of X's values, if it has any
	Fields  []field.Field
	Note    string
}

// Match is a point in a schema's terms. The zero value is ready for use, and
// is quickest if it is used again for the next point of the same schema.
type Match struct {
	X           vec.Vector // the dense part, if any
	NoteLearned bool

	schema  *Schema
	layout  Layout       // once the point is added
	columns []Feature    // names for a dense part that has none
	added   []Feature    // new fields
	kinds   []field.Kind // of the value of each field, old and new
	gaps    []int        // the columns that are missing
	entries []byte
	known   int // values that the schema had a place for
	length  int // of the strings

	dense   []float32
	given   []bool   // of each column, and then each field
	ordered []string // Columns that were found to be the schema's
}

// Set matches p to s, which it does not change. A note is learned from if learnNote
// is true, if s has learned notes before, or if there is nothing else.
func (m *Match) Set(s *Schema, p Point, learnNote bool) error {
	m.schema, m.layout, m.X, m.known, m.length = s, s.Layout, vec.Vector{}, 0, 0
	m.columns, m.added, m.gaps, m.entries = nil, nil, m.gaps[:0], m.entries[:0]
	m.kinds = num.Resized(m.kinds, len(s.Fields))
	clear(m.kinds)
	switch n := p.X.Len(); {
	case p.Columns != nil && len(p.Columns) != n:
		return fmt.Errorf("x has %d values, and columns has %d names", n, len(p.Columns))
	case n > MaxWidth && s.Width == 0:
		return fmt.Errorf("x has %d values; the limit is %d", n, MaxWidth)
	case len(p.Fields) > MaxWidth:
		return fmt.Errorf("the point has %d fields; the limit is %d", len(p.Fields), MaxWidth)
	}
	if err := m.takeDense(&p); err != nil {
		return err
	}
	m.given = num.Resized(m.given, m.layout.Width+len(s.Fields))
	clear(m.given)
	for i, name := range p.Columns {
		if err := m.take(field.Number(name, valueAt(p.X, i)), -1); err != nil {
			return err
		}
	}
	for i := range p.Fields {
		if err := m.take(p.Fields[i], i); err != nil {
			return err
		}
	}
	if m.NoteLearned = p.Note != "" && m.learnsNote(&p, learnNote); m.NoteLearned {
		if err := m.take(field.String(field.Note, p.Note), -1); err != nil {
			return err
		}
	}
	return m.finish()
}

func valueAt(x vec.Vector, i int) float32 {
	if x.Bytes != nil {
		return float32(x.Bytes[i])
	}
	return x.Floats[i]
}

func (m *Match) learnsNote(p *Point, asked bool) bool {
	_, before := m.schema.places[field.Note]
	alone := m.layout.Width == 0 && len(m.kinds) == 0
	return (asked || before || alone) && !slices.ContainsFunc(p.Fields, func(f field.Field) bool { return f.Name == field.Note })
}

// takeDense takes p's vector if that is the dense part as it stands, and leaves in
// p what is still to be placed by name.
func (m *Match) takeDense(p *Point) error {
	s, l, n := m.schema, &m.layout, p.X.Len()
	if s.Points == 0 && n == 0 { // the first point's numbers are the dense part
		for _, f := range p.Fields {
			if f.Kind == field.KindNumber || f.Kind == field.KindFlag {
				m.columns = append(m.columns, Feature{Name: strings.Clone(f.Name), Kind: f.Kind})
			}
		}
		if n = len(m.columns); s.Width != 0 && n != s.Width {
			return fmt.Errorf("the point has %d numbers; this model takes %d", n, s.Width)
		}
		*l = Layout{Width: n, Named: n > 0, Late: n == 0}
		return nil
	}
	// Names are given to a dense part that has none if they are as many, and new.
	names := p.Columns != nil && !s.Named && (s.Points == 0 || n == s.Width && len(s.Fields) == 0)
	switch {
	case n == 0 || p.Columns != nil && !names && !m.inOrder(p.Columns) && len(s.Columns)+len(s.Fields) > 0:
		return nil
	case s.Width != 0 && n != s.Width:
		return fmt.Errorf("x has %d values; this model takes %d", n, s.Width)
	case !vec.Finite(p.X.Floats) && (p.Columns == nil || slices.ContainsFunc(p.X.Floats, isInfinite)):
		return errors.New("x holds a value that is not a finite number")
	}
	if names {
		for _, name := range p.Columns {
			m.columns = append(m.columns, Feature{Name: strings.Clone(name), Kind: field.KindNumber})
		}
	}
	l.Width, l.Named = n, s.Named || names
	m.X, m.known, p.Columns = p.X, n, nil
	return nil
}

func isInfinite(v float32) bool { return math.IsInf(float64(v), 0) }

// inOrder reports whether names are the schema's columns. The rows of a file share
// one list, which is compared once.
func (m *Match) inOrder(names []string) bool {
	if len(names) == len(m.ordered) && &names[0] == &m.ordered[0] {
		return true
	}
	own := m.schema.Columns
	byPlace := len(names) == len(own) && (names[0] == field.Placeholder(1) || own[0].Name == field.Placeholder(1))
	if !byPlace && !slices.EqualFunc(names, own, func(name string, f Feature) bool { return name == f.Name }) {
		return false
	}
	m.ordered = names
	return true
}

// Forget drops what m remembers of earlier points, whose memory may be used again.
func (m *Match) Forget() { m.ordered = nil }

// place returns a name's place as Schema.places has it, and makes one for a new name.
// Most points have their fields in one order, so it tries the guess first.
func (m *Match) place(name string, guess int) (place int, old bool, err error) {
	s := m.schema
	if guess >= 0 && guess < len(s.Fields) && s.Fields[guess].Name == name {
		return guess, true, nil
	}
	if place, old = s.places[name]; old {
		return place, true, nil
	}
	if j := slices.IndexFunc(m.columns, func(f Feature) bool { return f.Name == name }); j >= 0 {
		return ^j, false, nil
	}
	if j := slices.IndexFunc(m.added, func(f Feature) bool { return f.Name == name }); j >= 0 {
		return len(s.Fields) + j, false, nil
	}
	if len(m.kinds) == MaxFields {
		return 0, false, fmt.Errorf("field %.40q is one too many; a model has at most %d beside its first point's numbers", name, MaxFields)
	}
	m.added, m.kinds, m.given = append(m.added, Feature{Name: strings.Clone(name)}), append(m.kinds, field.KindMissing), append(m.given, false)
	return len(m.kinds) - 1, false, checkName(name)
}

// take puts a value in the dense part or among the entries.
func (m *Match) take(f field.Field, guess int) error {
	place, old, err := m.place(f.Name, guess)
	if err != nil {
		return err
	}
	kind, slot := field.KindNumber, ^place
	if place >= 0 {
		if kind, slot = field.KindMissing, m.layout.Width+place; old {
			kind = m.schema.Fields[place].Kind
		}
	}
	if m.given[slot] || place < 0 && m.X.Len() > 0 && !m.scattered() {
		return fmt.Errorf("field %.40q is given twice", f.Name)
	}
	m.given[slot] = true
	if f, err = convert(f, kind); err != nil || f.Kind == field.KindMissing {
		return err
	}
	if old {
		m.known++
	}
	switch {
	case place < 0:
		m.scatter()[slot] = f.Number
	case f.Kind == field.KindString:
		if m.length += len(f.String); m.length > field.MaxTotalLength {
			return fmt.Errorf("the point has more than %d bytes of text", field.MaxTotalLength)
		}
		m.entries, m.kinds[place] = appendString(m.entries, place, f.String), f.Kind
	default:
		m.entries, m.kinds[place] = appendNumber(m.entries, place, f.Number), f.Kind
	}
	return nil
}

func (m *Match) scattered() bool {
	return len(m.X.Floats) > 0 && len(m.dense) > 0 && &m.X.Floats[0] == &m.dense[0]
}

// scatter returns the dense part, to be filled by name.
func (m *Match) scatter() []float32 {
	if m.X.Len() == 0 {
		m.dense = num.Resized(m.dense, m.layout.Width)
		num.Fill(m.dense, missing)
		m.X.Floats = m.dense
	}
	return m.dense
}

// convert returns f as a value of a field of the given kind.
func convert(f field.Field, kind field.Kind) (field.Field, error) {
	switch f.Kind {
	case field.KindMissing:
	case field.KindString:
		text := strings.TrimSpace(f.String)
		switch {
		case len(f.String) > field.MaxStringLength:
			return f, fmt.Errorf("field %.40q is %d bytes long; the limit is %d", f.Name, len(f.String), field.MaxStringLength)
		case field.IsBlank(text):
			return field.Missing(f.Name), nil
		case kind == field.KindString || kind == field.KindMissing:
			return field.String(f.Name, text), nil
		}
		if v, err := strconv.ParseFloat(text, 32); err == nil {
			return convert(field.Number(f.Name, float32(v)), kind)
		} else if flag, err := strconv.ParseBool(text); err == nil {
			return convert(field.Flag(f.Name, flag), kind)
		}
		return f, fmt.Errorf("field %.40q holds numbers, and %.40q is none", f.Name, text)
	default:
		switch {
		case isMissing(f.Number):
			return field.Missing(f.Name), nil
		case isInfinite(f.Number):
			return f, fmt.Errorf("field %.40q is infinite, or too large for a 32-bit float", f.Name)
		case kind == field.KindString && f.Kind == field.KindFlag:
			return field.String(f.Name, strconv.FormatBool(f.Number != 0)), nil
		case kind == field.KindString:
			return field.String(f.Name, strconv.FormatFloat(float64(f.Number), 'f', -1, 32)), nil
		case kind == field.KindNumber:
			f.Kind = kind
		}
	}
	return f, nil
}

func (m *Match) finish() error {
	s := m.schema
	if m.layout.Named && m.X.Len() == 0 {
		m.scatter()
	}
	if !vec.Finite(m.X.Floats) {
		for j, v := range m.X.Floats {
			if isMissing(v) {
				m.gaps = append(m.gaps, j)
			}
		}
	}
	names := make(map[string]bool, len(m.columns))
	for _, f := range m.columns {
		if err := checkName(f.Name); err != nil {
			return err
		} else if names[f.Name] {
			return fmt.Errorf("field %.40q is given twice", f.Name)
		}
		names[f.Name] = true
	}
	switch {
	case m.known == 0 && s.Points > 0 && len(s.places) == 0:
		return fmt.Errorf("x is missing; this model takes %d values without names", s.Width)
	case m.known == 0 && s.Points > 0 && m.added != nil:
		return fmt.Errorf("this model has none of the fields %s; it has %s", list(m.added), list(slices.Concat(s.Columns, s.Fields)))
	case m.X.Len() == len(m.gaps) && len(m.entries) == 0 && s.Points > 0:
		return fmt.Errorf("the point has no values; this model has %s", list(slices.Concat(s.Columns, s.Fields)))
	case m.X.Len() == len(m.gaps) && len(m.entries) == 0:
		return errors.New("the point has no values")
	}
	return nil
}

// AppendRow appends the point's row to dst.
func (m *Match) AppendRow(dst []byte) packed.Row {
	if len(m.entries) > 0 || len(m.gaps) > 0 || m.layout.Late || m.X.Len() == 0 {
		return m.layout.appendRecord(dst, m.X, m.entries)
	}
	size := packed.Size(m.X)
	dst = append(dst, make([]byte, size)...)
	packed.Pack(dst[len(dst)-size:], m.X)
	return dst
}

// Warning names the point's fields that the schema lacks, and those that the point is
// the first to lack, since either may be a slip. It must be called before [Schema.Add].
func (m *Match) Warning() string {
	s := m.schema
	var lacking []Feature
	for _, j := range m.gaps {
		if j < len(s.Columns) && s.Columns[j].Missing == 0 {
			lacking = append(lacking, s.Columns[j])
		}
	}
	for j := range s.Fields {
		if m.kinds[j] == field.KindMissing && s.Fields[j].Missing == 0 {
			lacking = append(lacking, s.Fields[j])
		}
	}
	if !s.Named && s.Width > 0 && m.X.Len() == 0 && s.NoVector == 0 {
		lacking = append(lacking, Feature{Name: "x"})
	}
	var parts []string
	if m.added != nil && s.Points > 0 {
		parts = append(parts, "not seen before: "+list(m.added))
	}
	if lacking != nil && s.Points > 0 {
		parts = append(parts, "missing: "+list(lacking))
	}
	return strings.Join(parts, "; ")
}

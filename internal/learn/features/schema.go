package features

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

// The most values in a dense part, and the most fields outside it.
const (
	MaxWidth  = 16384
	MaxFields = 1024
)

// Feature is a name that a model has seen.
type Feature struct {
	Name    string
	Kind    field.Kind // that of its first value
	Missing int        // in how many points
}

// Schema holds the features of a model. The zero value has seen no point.
type Schema struct {
	Layout
	Columns  []Feature // of the dense part, if that is named
	Fields   []Feature // the others
	Points   int
	NoVector int // points that lacked a dense part without names

	places map[string]int // in Fields, or the complement of the place in Columns
}

// Clone returns a copy that later points do not reach.
func (s *Schema) Clone() Schema {
	c := *s
	c.Columns, c.Fields = slices.Clone(s.Columns), slices.Clone(s.Fields)
	return c
}

// index replaces places, which clones share.
func (s *Schema) index() {
	s.places = make(map[string]int, len(s.Columns)+len(s.Fields))
	for j, f := range s.Columns {
		s.places[f.Name] = ^j
	}
	for j, f := range s.Fields {
		s.places[f.Name] = j
	}
}

// Code stores or restores s.
func (s *Schema) Code(c *codec.Coder) {
	s.Layout.Code(c)
	c.Count(&s.Points, &s.NoVector)
	for _, list := range []*[]Feature{&s.Columns, &s.Fields} {
		codec.Slice(c, list, func(f *Feature, c *codec.Coder) {
			codec.Text(c, &f.Name)
			codec.Int(c, &f.Kind)
			c.Count(&f.Missing)
			c.Check(f.Kind <= field.KindString, "a field is of no known kind")
		})
	}
	c.Check(len(s.Fields) <= MaxFields && (s.Named && len(s.Columns) == s.Width || !s.Named && s.Columns == nil), "the names do not fit the width")
	if c.Reading() {
		s.index()
	}
}

// Add counts a point that has been matched to s and stored, and takes its new names.
// It reports whether the point brings a feature that no point has had a value for.
func (s *Schema) Add(m *Match) (novel bool) {
	novel = m.layout != s.Layout
	s.Layout = m.layout
	if m.columns != nil || m.added != nil {
		s.Columns = append(s.Columns, m.columns...)
		for _, f := range m.added {
			s.Fields = append(s.Fields, Feature{Name: f.Name, Missing: s.Points})
		}
		s.index()
	}
	s.Points++
	for j, kind := range m.kinds {
		if f := &s.Fields[j]; kind == field.KindMissing {
			f.Missing++
		} else {
			f.Kind, novel = kind, novel || f.Kind == field.KindMissing
		}
	}
	for _, j := range m.gaps {
		s.Columns[j].Missing++
	}
	if !s.Named && m.X.Len() == 0 {
		s.NoVector++
	}
	return novel
}

// AddPlain counts a point for which [Schema.IsPlain] holds.
func (s *Schema) AddPlain(width int) { s.Width, s.Points = width, s.Points+1 }

// IsPlain reports whether a point with nothing but a vector needs no matching.
func (s *Schema) IsPlain() bool { return len(s.Fields) == 0 && !s.Late }

// Unpack returns a row's values: its dense part if that is whole, and all else by name.
func (s *Schema) Unpack(row packed.Row) (x []float32, fields []field.Field) {
	x = make([]float32, s.Width)
	if s.unpack(x, row); !vec.Finite(x) || s.Width == 0 {
		for j, f := range s.Columns {
			fields = append(fields, f.holding(x[j]))
		}
		x = nil
	}
	for e := range s.entries(row) {
		switch {
		case e.field >= len(s.Fields):
		case e.text != nil:
			fields = append(fields, field.String(s.Fields[e.field].Name, string(e.text)))
		default:
			fields = append(fields, s.Fields[e.field].holding(e.number))
		}
	}
	return x, fields
}

func (f Feature) holding(v float32) field.Field {
	if f.Kind == field.KindFlag && (v == 0 || v == 1) {
		return field.Flag(f.Name, v == 1)
	}
	return field.Number(f.Name, v)
}

func checkName(name string) error {
	switch {
	case name == "":
		return errors.New("a field has no name")
	case len(name) > field.MaxNameLength:
		return fmt.Errorf("the name of field %.40q is %d bytes long; the limit is %d", name, len(name), field.MaxNameLength)
	}
	return nil
}

// list quotes the first few names.
func list(features []Feature) string {
	const shown = 8
	var names []string
	for _, f := range features[:min(len(features), shown)] {
		names = append(names, fmt.Sprintf("%.40q", f.Name))
	}
	if len(features) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(features)-shown)
	}
	return strings.Join(names, ", ")
}

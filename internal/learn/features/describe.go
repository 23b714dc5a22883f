package features

import (
	"fmt"
	"slices"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/report"
)

// Describe lists the columns and then the fields, as e reads them. It may be nil.
func (s *Schema) Describe(e *Encoder) (all []report.Feature) {
	if e == nil {
		e = new(Encoder)
	}
	for j, f := range slices.Concat(s.Columns, s.Fields) {
		r := report.Feature{Name: f.Name, Kind: [...]string{"", "number", "flag", "category"}[f.Kind], Missing: float64(f.Missing) / float64(max(s.Points, 1))}
		var n *number
		at := -1
		if k := j - len(s.Columns); k < 0 && j < len(e.usual) {
			n, at = &e.usual[j], j
		} else if k >= 0 && k < len(e.fields) {
			if n, at = e.fields[k].number, e.fields[k].at; e.fields[k].isText {
				r.Kind, r.Unused = "text", e.fields[k].text == nil
			}
		}
		if n != nil && n.binary {
			r.Kind = "flag"
		}
		if n != nil && !isMissing(n.standIn) {
			r.StandIn, r.Missing = new(n.standIn), min(1, r.Missing+float64(n.stoodIn))
		}
		if at >= 0 && e.blocks != nil && !slices.ContainsFunc(e.blocks, func(b block) bool { return b.from <= at && at < b.from+len(b.center) }) {
			r.Unused = true
		}
		all = append(all, r)
	}
	return all
}

// mostOmissions bounds the work of an explanation.
const mostOmissions = 1024

// Omissions returns copies of a row that each lack one named value, or one word of a
// text, and says what each lacks.
func (s *Schema) Omissions(e *Encoder, row packed.Row) (rows []packed.Row, omitted []report.Cause) {
	var x vec.Vector
	if dense, _ := s.split(row); len(dense) > 0 {
		x.Floats = make([]float32, s.Width)
		s.unpack(x.Floats, row)
	}
	entries := slices.Collect(s.entries(row))
	add := func(name string, value any) {
		var rest []byte
		for _, e := range entries {
			if len(e.text) > 0 {
				rest = appendString(rest, e.field, string(e.text))
			} else if e.text == nil && !isMissing(e.number) {
				rest = appendNumber(rest, e.field, e.number)
			}
		}
		rows, omitted = append(rows, s.appendRecord(nil, x, rest)), append(omitted, report.Cause{Field: name, Value: field.Clip(fmt.Sprint(value), 256)})
	}
	for i, own := range entries {
		switch {
		case own.field >= min(len(s.Fields), len(e.fields)):
		case own.text == nil:
			entries[i].number = missing
			add(s.Fields[own.field].Name, s.Fields[own.field].holding(own.number).Value())
		case e.fields[own.field].text == nil:
			entries[i].text = []byte{}
			add(s.Fields[own.field].Name, string(own.text))
		default:
			folded, seen := fold(nil, own.text), map[string]bool{}
			for word := range words(folded) {
				if !seen[string(word)] && len(seen) < mostOmissions/mostTexts {
					seen[string(word)], entries[i].text = true, blankOut(folded, word)
					add(s.Fields[own.field].Name, string(word))
				}
			}
		}
		entries[i] = own
	}
	for j, v := range x.Floats[:min(len(x.Floats), len(s.Columns), mostOmissions)] {
		if x.Floats[j] = missing; !isMissing(v) {
			add(s.Columns[j].Name, s.Columns[j].holding(v).Value())
		}
		x.Floats[j] = v
	}
	return rows, omitted
}

// blankOut returns a copy of text with spaces in place of a word.
func blankOut(text, word []byte) []byte {
	rest := slices.Clone(text)
	for other := range words(text) {
		if string(other) == string(word) {
			from := cap(text) - cap(other)
			for i := range other {
				rest[from+i] = ' '
			}
		}
	}
	return rest
}

package stream

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/wickml/wick/field"
)

// maxFields bounds what one point can make a decoder allocate.
const maxFields = 1 << 14

// field appends the fields that a value makes. Those of an object are named
// name.key, and those of a list name.0 and so on; but a list of strings is one text.
func (d *Decoder) field(r *reader, name string, value token, depth int) {
	switch {
	case r.problem != nil:
	case len(name) > field.MaxNameLength:
		r.refusef("the name of field %q is longer than %d bytes", clip(name, 40), field.MaxNameLength)
	case !utf8.ValidString(name):
		r.refusef("the name of a field is not valid UTF-8")
	case len(d.fields)-d.firstField >= maxFields:
		r.refusef("a point may have at most %d fields", maxFields)
	case depth > maxDepth:
		r.refuse(errTooDeep)
	case value.kind == kindObject:
		if name != "" {
			name += "."
		}
		for r.more(&value) {
			d.field(r, name+r.key(), r.next(), depth+1)
		}
		return
	case value.kind == kindArray:
		var texts []string
		for i := 0; r.more(&value); i++ {
			if item := r.next(); item.kind == kindString {
				texts = append(texts, r.text(name, item))
			} else {
				d.field(r, name+"."+strconv.Itoa(i), item, depth+1)
			}
		}
		if texts != nil {
			d.fields = append(d.fields, field.String(name, strings.Join(texts, " ")))
		}
		return
	case value.kind == kindString || value.kind == kindBinary:
		d.fields = append(d.fields, field.String(name, r.text(name, value)))
	case value.kind == kindBool:
		d.fields = append(d.fields, field.Flag(name, value.bits == 1))
	case value.kind == kindNull:
		d.fields = append(d.fields, field.Missing(name))
	default:
		d.fields = append(d.fields, field.Number(name, r.float(name, value)))
	}
	r.ignore(value)
}

// names reads columns, which hold for the rest of the message.
func (d *Decoder) names(r *reader, array token) {
	d.columns = nil
	for r.is("columns", array, kindArray) && r.more(&array) {
		if name := r.text("a column's name", r.next()); len(d.columns) < maxFields {
			d.columns = append(d.columns, name)
		} else {
			r.refusef("a point may have at most %d columns", maxFields)
		}
	}
}

func sameNames(a, b []string) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || slices.Equal(a, b))
}

// class reads a point's label, which labelling tools often write as a list.
func (r *reader) class(value token) (class string) {
	if value.kind != kindArray {
		return r.text("label", value)
	}
	for n := 0; r.more(&value); n++ {
		if class = r.text("label", r.next()); n > 0 {
			r.refusef("label is a list of several; a point takes one")
		}
	}
	return class
}

func (w *writer) fields(fields []Field) {
	w.object(len(fields))
	for i := range fields {
		switch f := &fields[i]; f.Kind {
		case field.KindNumber:
			w.textKey(f.Name).float(f.Number)
		case field.KindFlag:
			w.textKey(f.Name).library(f.Number != 0)
		default:
			w.textKey(f.Name).textOrNull(f.String)
		}
	}
	w.close('}')
}

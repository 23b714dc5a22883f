// Package field holds the named values that a point may have beside its vector, or
// in place of one. Packages online and stream both use them.
package field

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Kind is the type of a value.
type Kind uint8

// The kinds.
const (
	KindMissing Kind = iota
	KindNumber
	KindFlag   // Number is 0 or 1
	KindString // a category or a text; the learner tells which
)

// Field is a name and its value.
type Field struct {
	Name   string
	Kind   Kind
	Number float32
	String string
}

// Note is the name of the field that a point's note is learned as.
const Note = "note"

// Limits on a point's fields. Lengths are in bytes.
const (
	MaxNameLength   = 256
	MaxStringLength = 16 << 10
	MaxTotalLength  = 64 << 10 // of all its strings
)

// Number returns a field that holds a number. NaN is a missing value.
func Number(name string, value float32) Field {
	if value != value {
		return Missing(name)
	}
	return Field{Name: name, Kind: KindNumber, Number: value}
}

// Flag returns a field that holds a truth value.
func Flag(name string, value bool) Field {
	f := Field{Name: name, Kind: KindFlag}
	if value {
		f.Number = 1
	}
	return f
}

// String returns a field that holds a category or a text. An empty one is a missing value.
func String(name, value string) Field {
	if value == "" {
		return Missing(name)
	}
	return Field{Name: name, Kind: KindString, String: value}
}

// Missing returns a field without a value.
func Missing(name string) Field { return Field{Name: name} }

// Value returns nil, a float32, a bool or a string.
func (f Field) Value() any {
	switch f.Kind {
	case KindNumber:
		return f.Number
	case KindFlag:
		return f.Number != 0
	case KindString:
		return f.String
	}
	return nil
}

// IsBlank reports whether text is one of the usual ways to write that a value is missing.
func IsBlank(text string) bool {
	switch text {
	case "", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL", "nan", "NaN", `\N`:
		return true
	}
	return false
}

// Placeholder returns the name of the nth column, from 1, of a table that has no names.
// Such columns are matched to any others by their order.
func Placeholder(n int) string { return "#" + strconv.Itoa(n) }

// Clip returns text, cut with an ellipsis if it has more than limit bytes.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("…")], "") + "…"
}

// ToMap returns the values of some fields by name, or nil if there are none.
func ToMap(fields []Field) map[string]any {
	if len(fields) == 0 {
		return nil
	}
	values := make(map[string]any, len(fields))
	for _, f := range fields {
		values[f.Name] = f.Value()
	}
	return values
}

// FromMap undoes [ToMap], in order of name. It also takes the float64 that JSON makes of a number.
func FromMap(values map[string]any) (fields []Field) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		f := Missing(name)
		switch v := values[name].(type) {
		case string:
			f = String(name, v)
		case bool:
			f = Flag(name, v)
		case float32:
			f = Number(name, v)
		case float64:
			f = Number(name, float32(v))
		}
		fields = append(fields, f)
	}
	return fields
}

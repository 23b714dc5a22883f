package stream

import (
	"errors"
	"time"
)

// Label gives a point its class, before or after the point arrives.
type Label struct {
	ID     string
	Label  string // empty retracts the source's label or, with no source, all of the point's; it is null on the wire
	Source string // who or what gave the label

	// Blank, in place of a Label, says that a person left the point without one. If queries had offered it, it is skipped.
	Blank bool
	// If, unless nil, is the label that the sender saw, or "" for none. With any other the change is rejected.
	If *string
	// GivenAt, unless zero, places the label among the point's others, as when an export is read back.
	GivenAt   time.Time
	Confirmed bool

	// With its point's values, as a [Point] has them, the label applies however old its point is.
	X        Vector
	Fields   []Field
	Columns  []string
	Note     string
	Embedder string

	// Err is set by decoding if the label must be rejected. It is never sent.
	Err error
}

// Changed begins the error of a change that was refused because the label is not the one that its sender saw.
const Changed = "changed:"

var (
	errNoID    = errors.New("id is missing")
	errNoLabel = errors.New(`label is missing or empty; to retract, send "label": null`)
)

// DecodeLabels appends the labels of a message to dst, as [Decoder.Points] does points.
func DecodeLabels(dst []Label, body []byte) ([]Label, error) {
	return decodeBatch(dst, body, new(Decoder).label, func(l *Label, err error) { l.Err = err })
}

// label reads a point whose values are optional, and which has some keys of its own.
func (d *Decoder) label(r *reader, object token, l *Label) {
	var p Point
	retracts := false
	d.values(r, object, &p, func(key string, value token) bool {
		switch key {
		case "label":
			l.Label, retracts = r.text(key, value), value.kind == kindNull
		case "if_label":
			l.If = new(r.text(key, value))
		case "blank":
			l.Blank = r.is(key, value, kindBool) && value.bits == 1
		case "confirmed":
			l.Confirmed = r.is(key, value, kindBool) && value.bits == 1
		case "given_at":
			if text := r.text(key, value); text != "" && l.GivenAt.UnmarshalText([]byte(text)) != nil {
				r.refusef("given_at %q is not a time such as 2026-03-01T09:30:00Z", clip(text, 40))
			}
		default:
			return false
		}
		return true
	})
	l.ID, l.Source, l.X, l.Fields, l.Columns, l.Note, l.Embedder = p.ID, p.Source, p.X, p.Fields, p.Columns, p.Note, p.Embedder
	if l.ID == "" {
		r.refuse(errNoID)
	}
	// A misspelt field or a blank cell must not undo a label.
	if l.Blank = l.Blank && l.Label == "" && !retracts; l.Label == "" && !retracts && !l.Blank {
		r.refuse(errNoLabel)
	}
}

// label writes l as [writer.point] does a point.
func (w *writer) label(l *Label, columns []string) []string {
	p := Point{ID: l.ID, Source: l.Source, X: l.X, Fields: l.Fields, Columns: l.Columns, Note: l.Note, Embedder: l.Embedder}
	columns = w.values(&p, l.X.Len() > 0, columns, 1+present(l.If != nil, l.Confirmed, !l.GivenAt.IsZero()))
	if l.Blank {
		w.key("blank").library(true)
	} else {
		w.key("label").textOrNull(l.Label)
	}
	if l.If != nil {
		w.key("if_label").textOrNull(*l.If)
	}
	if l.Confirmed {
		w.key("confirmed").library(true)
	}
	if !l.GivenAt.IsZero() {
		w.key("given_at").text(l.GivenAt.Format(time.RFC3339Nano))
	}
	w.close('}')
	return columns
}

// AppendLabels appends a message that holds the labels.
func AppendLabels(dst []byte, enc Encoding, labels []Label) []byte {
	w := newWriter(dst, enc)
	var columns []string
	writeList(w, labels, func(w *writer, l *Label) { columns = w.label(l, columns) })
	return w.finish()
}

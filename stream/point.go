package stream

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/math/vec"
)

// Vector holds a point's values, either as floats or as bytes.
type Vector = vec.Vector

// Field is a named value. Package field makes them.
type Field = field.Field

// Point is something to answer and learn from. It needs X, Fields or a Note.
type Point struct {
	ID       string // joins the point to its labels; made from its place in the stream if empty
	X        Vector
	Label    string // its class; empty if unlabelled
	Source   string // who or what gave the label
	Note     string // a text or address to show to people; learned from only if there is nothing else
	Embedder string // what made the vector, so that two spaces of one width are not mixed

	Fields []Field
	// Columns, if set, names the values of X, of which NaN is then a missing one. For the
	// numbers of a table it is far quicker than Fields, if the points share one list.
	Columns []string

	// Err is set by decoding if the point must be rejected. It is never sent.
	Err error
}

// CheckEmbedder refuses a point that names another embedder than the model's.
// A point or a model that names none matches any.
func (p *Point) CheckEmbedder(model string) error {
	if p.Embedder == "" || model == "" || p.Embedder == model {
		return nil
	}
	return fmt.Errorf("embedder is %q; this model takes %q", clip(p.Embedder, 128), model)
}

// A Decoder decodes points into memory that it reuses. The zero value is ready.
type Decoder struct {
	// Rename, if set, is given each field's name and returns the name to read it by.
	// It lets files with other names for the fields be read by the same rules. The
	// name "fields." takes the value as one of Fields.
	Rename func(field string) string

	floats     []float32
	bytes      []byte
	fields     []Field
	firstField int      // of the point being read
	columns    []string // the last in this message
}

// Reset lets the decoder overwrite the vectors and fields of the points it has returned.
func (d *Decoder) Reset() { d.floats, d.bytes, d.fields = d.floats[:0], d.bytes[:0], d.fields[:0] }

// Points appends the points of a message to dst. A bad point is appended too,
// with its Err set. An error means that the whole message is unreadable, and
// nothing is appended.
//
// Strings and u8 vectors share the memory of body, which must not change while
// they are in use. Other vectors, and fields, are valid until Reset.
func (d *Decoder) Points(dst []Point, body []byte) ([]Point, error) {
	d.columns = nil
	return decodeBatch(dst, body, d.point, func(p *Point, err error) {
		if err != nil {
			p.X, p.Fields, p.Columns, p.Err = Vector{}, nil, nil, err
		}
	})
}

// ErrNoVector is the Err of a point that lacks only its values.
var ErrNoVector = errors.New("x is missing, and there are no fields and no text")

// longestNote is the most of a text that is kept as the note of a point with other values.
const longestNote = 2048

func (d *Decoder) point(r *reader, object token, p *Point) {
	if d.values(r, object, p, nil); p.X.Len() == 0 && p.Fields == nil && p.Note == "" {
		r.refuse(ErrNoVector)
	}
}

// values reads a point that may lack its values. It first offers each key to take, unless that is nil.
func (d *Decoder) values(r *reader, object token, p *Point, take func(key string, value token) bool) {
	var packed token // x as bytes, which cannot be read until dtype is known
	var dtype, numpyType, text string
	null := -1 // the first place in x that has one
	d.firstField = len(d.fields)
	for r.more(&object) {
		key, value := r.key(), r.next()
		if take != nil && take(key, value) {
			continue
		}
		name := key
		if d.Rename != nil {
			key = d.Rename(key)
		}
		switch key {
		case "id":
			p.ID = r.text(key, value)
		case "x":
			p.X, packed, numpyType = Vector{}, token{}, ""
			switch value.kind {
			case kindArray:
				p.X.Floats, null = d.numbers(r, value)
			case kindString, kindBinary:
				packed = value
			case kindObject:
				packed, numpyType = r.numpyArray(value)
			case kindNull:
			default:
				r.wrongType(key, value, "an array of numbers, or bytes")
			}
		case "fields":
			if r.is(key, value, kindObject) {
				d.field(r, "", value, 0)
			}
		case "fields.":
			d.field(r, name, value, 1)
		case "columns":
			d.names(r, value)
		case "text":
			if value.kind == kindString {
				text = strings.ToValidUTF8(value.text, "\ufffd")
			}
			r.ignore(value)
		case "dtype":
			dtype = r.text(key, value)
		case "label":
			p.Label = r.class(value)
		case "source":
			p.Source = r.text(key, value)
		case "note":
			p.Note = r.text(key, value)
		case "embedder":
			p.Embedder = r.text(key, value)
		default:
			r.ignore(value)
		}
	}
	if numpyType != "" {
		dtype = numpyType
	}
	if len(d.fields) > d.firstField {
		p.Fields = slices.Clip(d.fields[d.firstField:])
	}
	hasX := packed.kind != kindNull || p.X.Floats != nil
	if p.Note == "" {
		if p.Note = text; hasX || p.Fields != nil {
			p.Note = field.Clip(text, longestNote)
		}
	}
	if !hasX {
		return
	}
	switch p.Columns = d.columns; {
	case r.problem != nil:
	case packed.kind != kindNull:
		p.X = d.unpack(r, packed, dtype)
	case null >= 0 && p.Columns == nil:
		r.refusef("x[%d] is null; x must be a flat array of numbers", null)
	}
	r.checkVector(p.X, p.Columns != nil)
}

// point writes p, which follows one with the given columns in its message. It returns
// the columns that hold after it.
func (w *writer) point(p *Point, columns []string) []string {
	columns = w.values(p, p.X.Len() > 0 || len(p.Fields) == 0 && p.Note == "", columns, 0)
	w.close('}')
	return columns
}

// values writes p into an object that it leaves open for some more keys.
func (w *writer) values(p *Point, hasX bool, columns []string, more int) []string {
	renames := hasX && !sameNames(p.Columns, columns)
	w.object(more + present(hasX, renames, len(p.Fields) > 0, hasX && p.X.Bytes != nil, p.ID != "", p.Label != "", p.Source != "", p.Note != "", p.Embedder != ""))
	w.optional("id", p.ID)
	if renames {
		columns = p.Columns
		writeList(w.key("columns"), columns, func(w *writer, name *string) { w.text(*name) })
	}
	if hasX {
		w.vector(p.X)
	}
	if len(p.Fields) > 0 {
		w.key("fields").fields(p.Fields)
	}
	w.optional("label", p.Label)
	w.optional("source", p.Source)
	w.optional("note", p.Note)
	w.optional("embedder", p.Embedder)
	return columns
}

// AppendPoints appends a message that holds the points. Vectors go as bytes.
func AppendPoints(dst []byte, enc Encoding, points []Point) []byte {
	w := newWriter(dst, enc)
	var columns []string
	writeList(w, points, func(w *writer, p *Point) { columns = w.point(p, columns) })
	return w.finish()
}

package stream

import (
	"errors"
	"fmt"

	"github.com/wickml/wick/internal/math/vec"
)

// Vector holds a point's values, either as floats or as bytes.
type Vector = vec.Vector

// Point is a vector to answer and learn from. Only X is required.
type Point struct {
	ID       string // joins the point to its labels; made from its place in the stream if empty
	X        Vector
	Label    string // its class; empty if unlabelled
	Source   string // who or what gave the label
	Note     string // a short text or address, shown to people and never learned from
	Embedder string // what made the vector, so that two spaces of one width are not mixed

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
	// It lets files with other names for the fields be read by the same rules.
	Rename func(field string) string

	floats []float32
	bytes  []byte
}

// Reset lets the decoder overwrite the vectors of the points it has returned.
func (d *Decoder) Reset() { d.floats, d.bytes = d.floats[:0], d.bytes[:0] }

// Points appends the points of a message to dst. A bad point is appended too,
// with its Err set. An error means that the whole message is unreadable, and
// nothing is appended.
//
// Strings and u8 vectors share the memory of body, which must not change while
// they are in use. Other vectors are valid until Reset.
func (d *Decoder) Points(dst []Point, body []byte) ([]Point, error) {
	return decodeBatch(dst, body, d.point, func(p *Point, err error) {
		if err != nil {
			p.X, p.Err = Vector{}, err
		}
	})
}

// ErrNoVector is the Err of a point that lacks only its vector.
var ErrNoVector = errors.New("x is missing")

func (d *Decoder) point(r *reader, object token, p *Point) {
	var packed token // x as bytes, which cannot be read until dtype is known
	var dtype, numpyType string
	for r.more(&object) {
		key, value := r.key(), r.next()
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
				p.X.Floats = d.numbers(r, value)
			case kindString, kindBinary:
				packed = value
			case kindObject:
				packed, numpyType = r.numpyArray(value)
			default:
				r.wrongType(key, value, "an array of numbers, or bytes")
			}
		case "dtype":
			dtype = r.text(key, value)
		case "label":
			p.Label = r.text(key, value)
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
	switch {
	case r.problem != nil:
	case packed.kind != kindNull:
		p.X = d.unpack(r, packed, dtype)
	case p.X.Floats == nil:
		r.refuse(ErrNoVector)
	}
	r.checkVector(p.X)
}

func (w *writer) point(p *Point) {
	w.object(1 + present(p.X.Bytes != nil, p.ID != "", p.Label != "", p.Source != "", p.Note != "", p.Embedder != ""))
	w.optional("id", p.ID)
	w.vector(p.X)
	w.optional("label", p.Label)
	w.optional("source", p.Source)
	w.optional("note", p.Note)
	w.optional("embedder", p.Embedder)
	w.close('}')
}

// AppendPoints appends a message that holds the points. Vectors go as bytes.
func AppendPoints(dst []byte, enc Encoding, points []Point) []byte {
	w := newWriter(dst, enc)
	writeList(w, points, (*writer).point)
	return w.finish()
}

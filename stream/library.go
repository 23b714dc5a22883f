package stream

import (
	"encoding/json"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
)

// Only points and predictions are worth reading and writing by hand. The rest
// goes through the libraries.

// library decodes the value that t, the last token read, begins. The MessagePack
// library trusts the lengths and the nesting that a body claims, so the scanner
// walks the value first.
func (r *reader) library(t token, value any) {
	start := r.start
	if r.ignore(t); r.err != nil || r.problem != nil {
		return
	}
	body := r.body[start:r.pos]
	if r.json {
		r.refuse(json.Unmarshal(bytesOf(body), value))
		return
	}
	d := msgpack.NewDecoder(strings.NewReader(body))
	d.SetCustomStructTag("json")
	r.refuse(d.Decode(value))
}

// library writes a value that cannot fail to encode.
func (w *writer) library(value any) {
	if !w.json {
		_ = w.pack.Encode(value)
		return
	}
	body, _ := Marshal(JSON, value)
	w.out = append(append(w.out, body...), ',')
}

// A scalar is a field that the libraries leave for the reader to judge, so that a
// number stands for a name by the same rules in every message.
type scalar struct{ token }

func (s *scalar) UnmarshalJSON(body []byte) error {
	s.token = (&scanner{body: string(body), json: true}).next()
	return nil
}

func (s *scalar) UnmarshalMsgpack(body []byte) error {
	s.token = (&scanner{body: string(body)}).next()
	return nil
}

func (s *scalar) name(r *reader, field string) string {
	var alone reader // with no body, so that skipping a wrong value does not move r
	defer func() { r.refuse(alone.problem) }()
	return alone.text(field, s.token)
}

// count reads a whole number that is not negative. Null is 0.
func (s *scalar) count(r *reader, field string) uint64 {
	var alone reader
	defer func() { r.refuse(alone.problem) }()
	return alone.count(field, s.token)
}

package stream

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// Encoding is the form of a message body. The zero value means JSON.
type Encoding string

// The encodings.
const (
	JSON    Encoding = "json"
	MsgPack Encoding = "msgpack"
)

// Detect tells a body's encoding by its first byte. An empty body is JSON.
func Detect(body []byte) Encoding {
	if len(body) > 0 {
		c := body[0]
		if msgpcode.IsFixedMap(c) || msgpcode.IsFixedArray(c) || c >= msgpcode.Array16 && c <= msgpcode.Map32 {
			return MsgPack
		}
	}
	return JSON
}

// Marshal encodes any of this package's messages, or a slice of them.
// [AppendFeed] and [Publisher] are quicker for the feed and for points.
func Marshal(enc Encoding, message any) ([]byte, error) {
	var out bytes.Buffer
	if enc == MsgPack {
		err := newEncoder(&out).Encode(message)
		return out.Bytes(), err
	}
	e := json.NewEncoder(&out)
	e.SetEscapeHTML(false)
	err := e.Encode(message)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// Check returns the error in a reply: a [Failure], or why it is malformed.
func Check(reply []byte) error {
	var message string
	err := decodeObject(reply, func(r *reader, object token) {
		for r.more(&object) {
			if key, value := r.key(), r.next(); key == "error" {
				message = r.text(key, value)
			} else {
				r.ignore(value)
			}
		}
	})
	if err == nil && message != "" {
		return &Failure{message}
	}
	return err
}

func newEncoder(w io.Writer) *msgpack.Encoder {
	e := msgpack.NewEncoder(w)
	e.SetCustomStructTag("json")
	e.UseCompactInts(true)
	return e
}

// Unmarshal decodes a reply in either encoding. If the body is a [Failure], it
// returns that as the error.
func Unmarshal(body []byte, reply any) error {
	if err := Check(body); err != nil {
		return err
	}
	return decodeObject(body, func(r *reader, object token) { r.library(object, reply) })
}

// Count returns the number of points, labels or controls in a message, good or
// bad, or why the whole message is unreadable.
func Count(body []byte) (int, error) {
	items, err := decodeBatch(nil, body, func(r *reader, object token, _ *struct{}) { r.ignore(object) }, func(*struct{}, error) {})
	return len(items), err
}

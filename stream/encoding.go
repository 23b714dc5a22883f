package stream

import (
	"bytes"
	"encoding/json"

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
		e := msgpack.NewEncoder(&out)
		e.SetCustomStructTag("json")
		e.UseCompactInts(true)
		err := e.Encode(message)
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

// Unmarshal decodes a reply in either encoding. If the body is a [Failure], it
// returns that as the error.
func Unmarshal(body []byte, reply any) error {
	// The MessagePack library trusts the lengths and the nesting that a body
	// claims, so it sees only bodies that Check has walked.
	if err := Check(body); err != nil {
		return err
	}
	if Detect(body) == JSON {
		return json.Unmarshal(body, reply)
	}
	d := msgpack.NewDecoder(bytes.NewReader(body))
	d.SetCustomStructTag("json")
	return d.Decode(reply)
}

// Count returns the number of points, labels or controls in a message, good or
// bad, or why the whole message is unreadable.
func Count(body []byte) (int, error) {
	items, err := decodeBatch(nil, body, func(r *reader, object token, _ *struct{}) { r.ignore(object) }, func(*struct{}, error) {})
	return len(items), err
}

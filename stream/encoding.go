package stream

import (
	"bytes"
	"encoding/json"
	"fmt"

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

// Unmarshal decodes a reply in either encoding. If the body is a [Failure], it
// returns that as the error.
func Unmarshal(body []byte, reply any) error {
	// The MessagePack library trusts the lengths and the nesting that a body
	// claims, so it sees only bodies that the scanner has walked.
	var failure Failure
	s := newScanner(body)
	top := s.next()
	if top.kind != kindObject {
		s.fail("expected an object")
	}
	for s.more(&top) {
		key, value := s.key(), s.next()
		if key == "error" && value.kind == kindString {
			failure.Message = value.text
		}
		if err := s.skip(value); err != nil {
			return err
		}
	}
	switch err := s.end(); {
	case err != nil:
		return err
	case failure.Message != "":
		return &failure
	case s.json:
		return json.Unmarshal(body, reply)
	}
	d := msgpack.NewDecoder(bytes.NewReader(body))
	d.SetCustomStructTag("json")
	if err := d.Decode(reply); err != nil {
		return fmt.Errorf("unexpected reply: %w", err)
	}
	return nil
}

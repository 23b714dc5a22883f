package stream

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unsafe"
)

// maxDepth is how deeply the value of a field may nest.
const maxDepth = 32

var errTooDeep = fmt.Errorf("a field nests more than %d deep", maxDepth)

var littleEndian, bigEndian = binary.LittleEndian, binary.BigEndian

type kind uint8

const (
	kindNull    kind = iota // or absent, or after a syntax error
	kindBool                // bits is 0 or 1
	kindInt                 // bits is an int64
	kindUint                // bits
	kindFloat               // bits is a float64
	kindLiteral             // text is a JSON number
	kindString              // text
	kindBinary              // text
	kindArray
	kindObject
	kindExtension
)

func (k kind) String() string {
	return [...]string{"null", "a boolean", "a number", "a number", "a number", "a number",
		"a string", "bytes", "an array", "an object", "a MessagePack extension"}[k]
}

// A token is a whole scalar, or the opening of an array or object. For those,
// bits counts the elements left (MessagePack) or the elements begun (JSON).
type token struct {
	text string
	bits uint64
	kind kind
}

func (t token) nests() bool { return t.kind == kindArray || t.kind == kindObject }

func (t token) number() (float64, bool) {
	switch t.kind {
	case kindInt:
		return float64(int64(t.bits)), true
	case kindUint:
		return float64(t.bits), true
	case kindFloat:
		return math.Float64frombits(t.bits), true
	case kindLiteral:
		f, _ := strconv.ParseFloat(t.text, 64) // the syntax is checked, and an overflow gives an infinity
		return f, true
	}
	return 0, false
}

func (t token) float32() (float32, bool) {
	if t.kind == kindLiteral {
		if t.bits&rounded != 0 {
			return math.Float32frombits(uint32(t.bits)), true
		}
		f, _ := strconv.ParseFloat(t.text, 32)
		return float32(f), true
	}
	f, ok := t.number()
	return float32(f), ok
}

func floatToken(f float64) token { return token{kind: kindFloat, bits: math.Float64bits(f)} }

// A scanner reads either encoding as the same tokens, so that the rules of a
// message are written once. It never recurses, and allocates nothing on a
// body's say-so. After a syntax error every token is null and every
// container empty, so callers check only at the end.
type scanner struct {
	body  string
	pos   int
	start int // of the last token
	json  bool
	err   error
}

// newScanner returns a scanner whose tokens share the body's memory.
func newScanner(body []byte) scanner {
	s := scanner{body: unsafe.String(unsafe.SliceData(body), len(body)), json: Detect(body) == JSON}
	if s.json {
		s.body = strings.TrimPrefix(s.body, "\ufeff")
	}
	return s
}

// bytesOf returns the memory of a string, which must not be written to.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func (s *scanner) fail(problem string) token {
	if s.err == nil {
		name := "MessagePack"
		if s.json {
			name = "JSON"
		}
		if s.pos >= len(s.body) {
			problem = "it ends too soon"
		}
		s.err = fmt.Errorf("malformed %s at byte %d: %s", name, s.pos, problem)
	}
	s.pos = len(s.body)
	return token{}
}

// next reads a value. If that nests, the caller goes through it with more, or skips it.
func (s *scanner) next() token {
	if s.start = s.pos; s.json {
		return s.nextJSON()
	}
	return s.nextMsgPack()
}

// more reports whether the container has another element, and closes it if not.
func (s *scanner) more(container *token) bool {
	switch {
	case s.err != nil:
		return false
	case s.json:
		return s.moreJSON(container)
	case container.bits == 0:
		return false
	}
	container.bits--
	return true
}

// key reads the name of an object's next field. A name that is not text is "".
func (s *scanner) key() string {
	t := s.next()
	switch {
	case s.json && (t.kind != kindString || !s.eat(':')):
		s.fail("expected a quoted name and a colon")
	case t.nests():
		s.fail("a key is " + t.kind.String())
	}
	return t.text
}

// floats appends an array's next elements for as long as they are in the usual
// forms. It is only a short cut: the caller reads whatever it leaves.
func (s *scanner) floats(dst []float32, array *token) []float32 {
	if s.json {
		return s.floatsJSON(dst, array)
	}
	return s.floatsMsgPack(dst, array)
}

// skip passes over what is left of a value, however deep, and reports one that is too deep.
func (s *scanner) skip(t token) error {
	if !t.nests() {
		return nil
	}
	type level struct {
		count uint32
		kind  kind
	}
	var err error
	outer := make([]level, 0, maxDepth)
	for {
		if !s.more(&t) {
			if len(outer) == 0 {
				return err
			}
			last := outer[len(outer)-1]
			t, outer = token{kind: last.kind, bits: uint64(last.count)}, outer[:len(outer)-1]
			continue
		}
		if t.kind == kindObject {
			s.key()
		}
		if inner := s.next(); inner.nests() {
			outer = append(outer, level{uint32(t.bits), t.kind})
			t = inner
			if len(outer) >= maxDepth {
				err = errTooDeep
			}
		}
	}
}

// end returns the first syntax error, counting anything that follows the value.
func (s *scanner) end() error {
	if s.json {
		s.peek()
	}
	if s.pos < len(s.body) {
		s.fail("more follows the value; put several objects in an array")
	}
	return s.err
}

package stream

import (
	"encoding/json"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/wickml/wick/internal/math/decimal"
)

// words are JSON's bare words, and those that Python's encoder adds. Reading
// NaN lets its point be rejected alone.
var words = [...]struct {
	text  string
	value token
}{
	{"null", token{kind: kindNull}},
	{"true", token{kind: kindBool, bits: 1}},
	{"false", token{kind: kindBool}},
	{"NaN", floatToken(math.NaN())},
	{"Infinity", floatToken(math.Inf(1))},
	{"-Infinity", floatToken(math.Inf(-1))},
}

// peek passes over white space and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.pos < len(s.body); s.pos++ {
		if c := s.body[s.pos]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (s *scanner) eat(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.pos++
	return true
}

func (s *scanner) nextJSON() token {
	switch s.peek() {
	case '"':
		return s.quoted()
	case '{':
		s.pos++
		return token{kind: kindObject}
	case '[':
		s.pos++
		return token{kind: kindArray}
	}
	rest := s.body[s.pos:]
	if f, n, exact := decimal.Parse(rest); n > 0 {
		s.pos += n
		return literalToken(rest[:n], f, exact)
	}
	for _, word := range words {
		if strings.HasPrefix(rest, word.text) {
			s.pos += len(word.text)
			return word.value
		}
	}
	return s.fail("expected a value")
}

func (s *scanner) moreJSON(container *token) bool {
	closer := byte(']')
	if container.kind == kindObject {
		closer = '}'
	}
	if s.eat(closer) {
		return false
	}
	if container.bits > 0 && !s.eat(',') {
		s.fail("expected a comma or " + string(closer))
		return false
	}
	container.bits++
	return true
}

// quoted reads a string. Invalid UTF-8 is passed on, for its field to refuse.
func (s *scanner) quoted() token {
	rest := s.body[s.pos+1:]
	n := plainPrefix(rest)
	if n < len(rest) && rest[n] == '"' {
		s.pos += n + 2
		return token{kind: kindString, text: rest[:n]}
	}
	for ; n < len(rest) && rest[n] != '"'; n++ {
		if rest[n] == '\\' {
			n++
		}
	}
	literal := s.body[s.pos:min(s.pos+n+2, len(s.body))]
	var text string
	if json.Unmarshal(bytesOf(literal), &text) != nil {
		return s.fail("a string is unfinished, or holds a control character or a bad escape")
	}
	if !utf8.ValidString(literal) {
		text = literal
	}
	s.pos += len(literal)
	return token{kind: kindString, text: text}
}

// plainPrefix counts the leading bytes that stand for themselves in a JSON string.
func plainPrefix(text string) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	i := 0
	for ; i+8 <= len(text); i += 8 {
		w := littleEndian.Uint64(bytesOf(text[i : i+8]))
		quote, slash := w^(ones*'"'), w^(ones*'\\')
		if ((w-ones*' ')|(quote-ones)|(slash-ones))&^w&highs != 0 {
			break
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] != '"' && text[i] != '\\' {
		i++
	}
	return i
}

// rounded marks a literal token whose low bits hold its value as a float32.
const rounded = 1 << 32

func literalToken(text string, f float32, exact bool) token {
	t := token{kind: kindLiteral, text: text}
	if exact {
		t.bits = rounded | uint64(math.Float32bits(f))
	}
	return t
}

// floatsJSON is the quick loop of scanner.floats.
func (s *scanner) floatsJSON(dst []float32, array *token) []float32 {
	body, pos, before := s.body, s.pos, len(dst)
	for first := array.bits == 0; ; first = false {
		at := pos
		if !first {
			if at+1 >= len(body) || body[at] != ',' {
				break
			}
			if at++; body[at] == ' ' {
				at++
			}
		}
		f, n, exact := decimal.Parse(body[at:])
		if !exact {
			break
		}
		dst, pos = append(dst, f), at+n
	}
	s.pos = pos
	array.bits += uint64(len(dst) - before)
	return dst
}

package stream

import (
	"math"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// take returns the next n bytes, if the body has them.
func (s *scanner) take(n uint64) string {
	if n > uint64(len(s.body)-s.pos) {
		s.pos = len(s.body)
		s.fail("")
		return ""
	}
	s.pos += int(n)
	return s.body[s.pos-int(n) : s.pos]
}

// unsigned reads a big-endian integer of 1<<logSize bytes.
func (s *scanner) unsigned(logSize byte) (value uint64) {
	for _, c := range bytesOf(s.take(1 << logSize)) {
		value = value<<8 | uint64(c)
	}
	return value
}

func (s *scanner) nextMsgPack() token {
	if s.pos >= len(s.body) {
		return s.fail("")
	}
	c := s.body[s.pos]
	s.pos++
	switch {
	case msgpcode.IsFixedString(c):
		return token{kind: kindString, text: s.take(uint64(c & msgpcode.FixedStrMask))}
	case msgpcode.IsFixedNum(c):
		return token{kind: kindInt, bits: uint64(int8(c))}
	case msgpcode.IsFixedMap(c):
		return token{kind: kindObject, bits: uint64(c & msgpcode.FixedMapMask)}
	case msgpcode.IsFixedArray(c):
		return token{kind: kindArray, bits: uint64(c & msgpcode.FixedArrayMask)}
	}
	switch c {
	case msgpcode.Nil:
		return token{kind: kindNull}
	case msgpcode.False, msgpcode.True:
		return token{kind: kindBool, bits: uint64(c - msgpcode.False)}
	case msgpcode.Float:
		return floatToken(float64(math.Float32frombits(uint32(s.unsigned(2)))))
	case msgpcode.Double:
		return token{kind: kindFloat, bits: s.unsigned(3)}
	case msgpcode.Uint8, msgpcode.Uint16, msgpcode.Uint32, msgpcode.Uint64:
		return token{kind: kindUint, bits: s.unsigned(c - msgpcode.Uint8)}
	case msgpcode.Int8, msgpcode.Int16, msgpcode.Int32, msgpcode.Int64:
		spare := 64 - 8<<uint(c-msgpcode.Int8)
		return token{kind: kindInt, bits: uint64(int64(s.unsigned(c-msgpcode.Int8)) << spare >> spare)}
	case msgpcode.Str8, msgpcode.Str16, msgpcode.Str32:
		return token{kind: kindString, text: s.take(s.unsigned(c - msgpcode.Str8))}
	case msgpcode.Bin8, msgpcode.Bin16, msgpcode.Bin32:
		return token{kind: kindBinary, text: s.take(s.unsigned(c - msgpcode.Bin8))}
	case msgpcode.Array16, msgpcode.Array32:
		return token{kind: kindArray, bits: s.unsigned(c - msgpcode.Array16 + 1)}
	case msgpcode.Map16, msgpcode.Map32:
		return token{kind: kindObject, bits: s.unsigned(c - msgpcode.Map16 + 1)}
	case msgpcode.FixExt1, msgpcode.FixExt2, msgpcode.FixExt4, msgpcode.FixExt8, msgpcode.FixExt16:
		s.take(1 + 1<<(c-msgpcode.FixExt1))
		return token{kind: kindExtension}
	case msgpcode.Ext8, msgpcode.Ext16, msgpcode.Ext32:
		s.take(1 + s.unsigned(c-msgpcode.Ext8))
		return token{kind: kindExtension}
	}
	s.pos--
	return s.fail("0xc1 is not a type")
}

// floatsMsgPack is the quick loop of scanner.floats.
func (s *scanner) floatsMsgPack(dst []float32, array *token) []float32 {
	rest, left := bytesOf(s.body[s.pos:]), array.bits
loop:
	for ; left > 0 && len(rest) >= 9; left-- {
		switch c := rest[0]; {
		case c == msgpcode.Double:
			dst, rest = append(dst, float32(math.Float64frombits(bigEndian.Uint64(rest[1:])))), rest[9:]
		case c == msgpcode.Float:
			dst, rest = append(dst, math.Float32frombits(bigEndian.Uint32(rest[1:]))), rest[5:]
		case msgpcode.IsFixedNum(c):
			dst, rest = append(dst, float32(int8(c))), rest[1:]
		case c == msgpcode.Uint8:
			dst, rest = append(dst, float32(rest[1])), rest[2:]
		default:
			break loop
		}
	}
	s.pos, array.bits = len(s.body)-len(rest), left
	return dst
}

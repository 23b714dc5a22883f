package stream

import (
	"encoding/base64"
	"math"
	"strconv"
	"sync"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// buffer is where the MessagePack encoder writes. It cannot fail, which is
// why the writer drops the encoder's errors.
type buffer []byte

func (b *buffer) Write(p []byte) (int, error) { *b = append(*b, p...); return len(p), nil }
func (b *buffer) WriteByte(c byte) error      { *b = append(*b, c); return nil }

// A writer appends the hot messages in either encoding, without reflection.
// In JSON it follows every value with a comma, which close takes back.
type writer struct {
	out     buffer
	json    bool
	pack    *msgpack.Encoder
	scratch []byte

	// The last float written, since a confidence is mostly also the top score.
	lastFloat uint32
	lastText  []byte
}

var writers = sync.Pool{New: func() any {
	w := new(writer)
	w.pack = newEncoder(&w.out)
	return w
}}

func newWriter(dst []byte, enc Encoding) *writer {
	w := writers.Get().(*writer)
	w.out, w.json = dst, enc != MsgPack
	return w
}

// finish returns the bytes and gives the writer up.
func (w *writer) finish() []byte {
	out := w.out
	if w.json {
		out = out[:len(out)-1]
	}
	w.out = nil
	writers.Put(w)
	return out
}

// present counts the optional fields that an object has.
func present(fields ...bool) (n int) {
	for _, has := range fields {
		if has {
			n++
		}
	}
	return n
}

func (w *writer) object(fields int) {
	if w.json {
		w.out = append(w.out, '{')
		return
	}
	_ = w.pack.EncodeMapLen(fields)
}

func (w *writer) array(length int) {
	if w.json {
		w.out = append(w.out, '[')
		return
	}
	_ = w.pack.EncodeArrayLen(length)
}

func (w *writer) close(bracket byte) {
	if !w.json {
		return
	}
	if last := len(w.out) - 1; w.out[last] == ',' {
		w.out = w.out[:last]
	}
	w.out = append(w.out, bracket, ',')
}

// key begins a field that the protocol names, so its name is short and plain.
func (w *writer) key(name string) *writer {
	if w.json {
		w.out = append(append(append(w.out, '"'), name...), '"', ':')
	} else {
		w.out = append(append(w.out, msgpcode.FixedStrLow|byte(len(name))), name...)
	}
	return w
}

// textKey begins a field whose name is a user's text.
func (w *writer) textKey(name string) *writer {
	w.text(name)
	if w.json {
		w.out[len(w.out)-1] = ':'
	}
	return w
}

func (w *writer) text(s string) {
	if !w.json {
		_ = w.pack.EncodeString(s)
		return
	}
	const hex = "0123456789abcdef"
	out := w.out
	out = append(out, '"')
	for {
		n := plainPrefix(s)
		if out = append(out, s[:n]...); n == len(s) {
			break
		}
		if c := s[n]; c < ' ' {
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		} else {
			out = append(out, '\\', c)
		}
		s = s[n+1:]
	}
	out = append(out, '"', ',')
	w.out = out
}

func (w *writer) textOrNull(s string) {
	switch {
	case s != "":
		w.text(s)
	case w.json:
		w.out = append(w.out, "null,"...)
	default:
		_ = w.pack.EncodeNil()
	}
}

// optional writes a field unless it is empty.
func (w *writer) optional(name, s string) {
	if s != "" {
		w.key(name).text(s)
	}
}

func (w *writer) count(n uint64) {
	if w.json {
		w.out = append(strconv.AppendUint(w.out, n, 10), ',')
		return
	}
	_ = w.pack.EncodeUint(n)
}

func (w *writer) float(f float32) {
	switch bits := math.Float32bits(f); {
	case !w.json:
		_ = w.pack.EncodeFloat32(f)
	case math.IsNaN(float64(f)) || math.IsInf(float64(f), 0):
		w.textOrNull("")
	default:
		if bits != w.lastFloat || w.lastText == nil {
			w.lastFloat, w.lastText = bits, append(strconv.AppendFloat(w.lastText[:0], float64(f), 'g', -1, 32), ',')
		}
		w.out = append(w.out, w.lastText...)
	}
}

func (w *writer) binary(b []byte) {
	if w.json {
		w.out = append(base64.StdEncoding.AppendEncode(append(w.out, '"'), b), '"', ',')
		return
	}
	_ = w.pack.EncodeBytesLen(len(b))
	w.out = append(w.out, b...)
}

func writeList[T any](w *writer, items []T, write func(*writer, *T)) {
	w.array(len(items))
	for i := range items {
		write(w, &items[i])
	}
	w.close(']')
}

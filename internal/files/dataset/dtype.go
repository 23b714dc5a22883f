package dataset

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/x448/float16"

	"github.com/wickml/wick/internal/math/vec"
)

// dtype is the type of an array's elements.
type dtype struct {
	kind      byte // NumPy's letter: b, i, u, f, S or U
	size      int  // in bytes
	bigEndian bool
}

var dtypeByte = dtype{kind: 'u', size: 1}

// parseDtype reads a NumPy type string such as <f4.
func parseDtype(descr string) (dtype, error) {
	name := strings.TrimLeft(descr, "<>|=")
	if strings.HasPrefix(name, "O") {
		return dtype{}, errors.New("the array holds pickled Python objects, which are never loaded; save it with .astype(str) or .astype('float32')")
	}
	if len(name) > 1 {
		size, err := strconv.Atoi(name[1:])
		t := dtype{kind: name[0], size: size}
		sizes := map[byte][]int{'b': {1}, 'i': {1, 2, 4, 8}, 'u': {1, 2, 4, 8}, 'f': {2, 4, 8}}[t.kind]
		if t.kind == 'U' {
			t.size *= 4
		}
		t.bigEndian = descr[0] == '>' && t.size > 1
		if err == nil && (slices.Contains(sizes, size) || t.isText() && size > 0 && size <= 1<<16) {
			return t, nil
		}
	}
	return dtype{}, fmt.Errorf("arrays of type %s are not read; save it with .astype('float32')", Quote(descr))
}

func (t dtype) isText() bool { return t.kind == 'S' || t.kind == 'U' }

// isNative reports whether the elements can be used as they lie. Floats need a little-endian processor
// that does not mind their alignment, which an NPZ file leaves to chance.
func (t dtype) isNative() bool {
	return t == dtypeByte || t == dtype{kind: 'f', size: 4} && (runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64")
}

// view returns native elements as a vector that shares their memory.
func (t dtype) view(src []byte) vec.Vector {
	if t == dtypeByte {
		return vec.Vector{Bytes: src}
	}
	return vec.Vector{Floats: unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(src))), len(src)/4)}
}

// littleEndian puts the elements of src in the byte order that the methods below expect.
func (t dtype) littleEndian(src []byte) {
	unit := t.size
	if t.kind == 'U' {
		unit = 4
	}
	if t.bigEndian && t.kind != 'S' {
		for element := range slices.Chunk(src, unit) {
			slices.Reverse(element)
		}
	}
}

// floats converts the numbers in src.
func (t dtype) floats(dst []float32, src []byte) {
	le := binary.LittleEndian
	switch {
	case t.kind == 'f' && t.size == 4:
		for i := range dst {
			dst[i] = math.Float32frombits(le.Uint32(src[4*i:]))
		}
	case t.kind == 'f' && t.size == 8:
		for i := range dst {
			dst[i] = float32(math.Float64frombits(le.Uint64(src[8*i:])))
		}
	case t.kind == 'f':
		for i := range dst {
			dst[i] = float16.Frombits(le.Uint16(src[2*i:])).Float32()
		}
	case t.kind == 'i':
		for i := range dst {
			dst[i] = float32(t.signed(src[t.size*i:]))
		}
	default:
		for i := range dst {
			dst[i] = float32(t.unsigned(src[t.size*i:]))
		}
	}
}

func (t dtype) unsigned(src []byte) uint64 {
	switch t.size {
	case 1:
		return uint64(src[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(src))
	case 4:
		return uint64(binary.LittleEndian.Uint32(src))
	}
	return binary.LittleEndian.Uint64(src)
}

func (t dtype) signed(src []byte) int64 {
	spare := 64 - 8*t.size
	return int64(t.unsigned(src)<<spare) >> spare
}

// text returns one element as a label or an id.
func (t dtype) text(src []byte) string {
	switch t.kind {
	case 'S':
		return string(bytes.TrimRight(src, "\x00"))
	case 'U':
		var runes []rune
		for char := range slices.Chunk(src, 4) {
			runes = append(runes, rune(binary.LittleEndian.Uint32(char)))
		}
		return strings.TrimRight(string(runes), "\x00")
	case 'b':
		return strconv.FormatBool(src[0] != 0)
	case 'i':
		return strconv.FormatInt(t.signed(src), 10)
	case 'u':
		return strconv.FormatUint(t.unsigned(src), 10)
	}
	if t.size == 8 {
		return floatText(math.Float64frombits(t.unsigned(src)), 64)
	}
	var value [1]float32
	t.floats(value[:], src)
	return floatText(float64(value[0]), 32)
}

// floatText returns a number as a label or an id. NaN is how NumPy and pandas write a blank.
func floatText(v float64, bits int) string {
	if math.IsNaN(v) {
		return ""
	}
	return strconv.FormatFloat(v+0, 'f', -1, bits) // adding 0 turns -0 into 0
}

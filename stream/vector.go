package stream

import (
	"cmp"
	"encoding/base64"
	"errors"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/x448/float16"
	"golang.org/x/sys/cpu"

	"github.com/wickml/wick/internal/math/vec"
)

var errEmptyVector = errors.New("x has no values")

func (r *reader) checkVector(x Vector, named bool) {
	if x.Len() == 0 {
		r.refuse(errEmptyVector)
	}
	if vec.Finite(x.Floats) {
		return
	}
	for i, v := range x.Floats {
		if math.IsNaN(float64(v)) && !named {
			r.refusef("x[%d] is NaN", i)
			return
		} else if math.IsInf(float64(v), 0) {
			r.refusef("x[%d] is infinite, or too large for a 32-bit float", i)
			return
		}
	}
}

// numbers reads x as an array. The result is not nil. A null is NaN, and it
// returns the place of the first, or -1.
func (d *Decoder) numbers(r *reader, array token) (x []float32, null int) {
	null = -1
	d.floats = slices.Grow(d.floats, 1)
	start := len(d.floats)
	for d.floats = r.floats(d.floats, &array); r.more(&array); d.floats = r.floats(d.floats, &array) {
		t := r.next()
		f, ok := t.float32()
		if t.kind == kindNull {
			if f = float32(math.NaN()); null < 0 {
				null = len(d.floats) - start
			}
		} else if !ok && r.problem == nil {
			r.refusef("x[%d] is %v; x must be a flat array of numbers", len(d.floats)-start, t.kind)
		}
		r.ignore(t)
		d.floats = append(d.floats, f)
	}
	return slices.Clip(d.floats[start:]), null
}

// dtypeSize returns the bytes in a value of a dtype, or 0 if there is no such dtype.
func dtypeSize(dtype string) int {
	switch dtype {
	case "u8", "i8":
		return 1
	case "f16":
		return 2
	case "f32":
		return 4
	case "f64":
		return 8
	}
	return 0
}

// unpack reads x as little-endian bytes, which a string holds in base64.
func (d *Decoder) unpack(r *reader, packed token, dtype string) Vector {
	size := dtypeSize(dtype)
	if size == 0 {
		dtype = cmp.Or(numpyTypes[dtype], dtype, "f32")
		size = dtypeSize(dtype)
	}
	if size == 0 {
		r.refusef("dtype %q is not one of f32, f64, f16, u8 and i8", clip(dtype, 32))
		return Vector{}
	}
	raw := bytesOf(packed.text)
	if packed.kind == kindString {
		start := len(d.bytes)
		all, err := base64.RawStdEncoding.AppendDecode(d.bytes, bytesOf(strings.TrimRight(packed.text, "=\r\n")))
		if err != nil {
			r.refusef("x is a string but not base64: %w", err)
			return Vector{}
		}
		raw, d.bytes = slices.Clip(all[start:]), all
	}
	if len(raw)%size != 0 {
		r.refusef("x has %d bytes, which is not a whole number of %s values; check dtype", len(raw), dtype)
		return Vector{}
	}
	if dtype == "u8" {
		return Vector{Bytes: raw}
	}
	start, n := len(d.floats), len(raw)/size
	d.floats = slices.Grow(d.floats, n)[:start+n]
	x := slices.Clip(d.floats[start:])
	switch dtype {
	case "f32":
		copyWords(memoryOf(x), raw)
	case "f64":
		for i := range x {
			x[i] = float32(math.Float64frombits(littleEndian.Uint64(raw[8*i:])))
		}
	case "f16":
		for i := range x {
			x[i] = float16.Frombits(littleEndian.Uint16(raw[2*i:])).Float32()
		}
	case "i8":
		for i := range x {
			x[i] = float32(int8(raw[i]))
		}
	}
	return Vector{Floats: x}
}

var numpyTypes = map[string]string{
	"<f4": "f32", "<f8": "f64", "<f2": "f16", "|u1": "u8", "|i1": "i8",
	"float32": "f32", "float64": "f64", "float16": "f16", "uint8": "u8", "int8": "i8",
}

// numpyArray reads x as the map that Python's msgpack-numpy makes of an array.
func (r *reader) numpyArray(object token) (data token, dtype string) {
	var numpyType string
	length, longAxes := uint64(1), 0
	for r.more(&object) {
		switch key, value := r.key(), r.next(); {
		case key == "type" && !value.nests():
			numpyType = r.text(key, value)
		case key == "data" && value.kind == kindBinary:
			data = value
		case key == "shape" && value.kind == kindArray:
			for r.more(&value) {
				if n := r.count(key, r.next()); n != 1 {
					length, longAxes = n, longAxes+1
				}
			}
		default:
			r.ignore(value)
		}
	}
	dtype = numpyTypes[numpyType]
	switch want := length * uint64(dtypeSize(dtype)); {
	case data.kind != kindBinary:
		r.refusef("x is an object; it must be an array of numbers, or bytes")
	case dtype == "":
		r.refusef("x is a msgpack-numpy array of type %q; convert it to float32", clip(numpyType, 32))
	case longAxes > 1:
		r.refusef("x is a msgpack-numpy array with %d dimensions; send one flat vector a point", longAxes)
	case want != uint64(len(data.text)):
		r.refusef("x is a msgpack-numpy array with %d bytes of data; its shape needs %d", len(data.text), want)
	}
	return data, dtype
}

// vector writes the field x, and dtype if it is not the default.
func (w *writer) vector(x Vector) {
	w.key("x")
	if x.Bytes != nil {
		w.binary(x.Bytes)
		w.optional("dtype", "u8")
		return
	}
	w.scratch = slices.Grow(w.scratch[:0], 4*len(x.Floats))[:4*len(x.Floats)]
	copyWords(w.scratch, memoryOf(x.Floats))
	w.binary(w.scratch)
}

func memoryOf(x []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(x))), 4*len(x))
}

// copyWords copies 32-bit words between the wire's byte order and the machine's.
func copyWords(dst, src []byte) {
	if copy(dst, src); cpu.IsBigEndian {
		for word := range slices.Chunk(dst, 4) {
			slices.Reverse(word)
		}
	}
}

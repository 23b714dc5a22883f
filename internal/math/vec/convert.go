package vec

import (
	"encoding/binary"
	"math"
)

// The assembly versions of these kernels take whole vectors only, and leave the
// last few values to their twins.

// wholeVectors returns how many of n values fill whole vectors.
func wholeVectors(n int) int { return n &^ (lanes - 1) }

// widenAll sets dst[i] = x[i].
func widenAll(dst []float32, x []uint8) {
	n := wholeVectors(len(x))
	for i := 0; i < n; i += PieceLen {
		widen(piece(dst[:n], i), x[i:])
	}
	widenGo(dst[n:len(x)], x[n:])
}

func widenGo(dst []float32, x []uint8) {
	for i := range dst {
		dst[i] = float32(x[i])
	}
}

// Narrow reports whether every value of x is an integer in 0..255, and if so
// leaves them at the start of dst.
func Narrow(dst []uint8, x []float32) bool {
	dst = dst[:len(x)]
	n := wholeVectors(len(x))
	for i := 0; i < n; i += PieceLen {
		if narrow(dst[i:], piece(x[:n], i)) != 0 {
			return false
		}
	}
	return narrowGo(dst[n:], x[n:]) == 0
}

// narrowGo returns 0 if nothing was lost.
func narrowGo(dst []uint8, x []float32) uint32 {
	for i, v := range x {
		dst[i] = uint8(int32(v))
		if float32(dst[i]) != v {
			return 1
		}
	}
	return 0
}

// EncodeBF16 writes x to the start of dst as little-endian bfloat16, two bytes a
// value. It rounds to the nearest finite value, and ties to even.
func EncodeBF16(dst []byte, x []float32) {
	dst = dst[:2*len(x)]
	n := wholeVectors(len(x))
	for i := 0; i < n; i += PieceLen {
		encodeBF16(dst[2*i:], piece(x[:n], i))
	}
	encodeBF16Go(dst[2*n:], x[n:])
}

func encodeBF16Go(dst []byte, x []float32) {
	const largest = 0x1.fep127
	for i, v := range x {
		bits := math.Float32bits(clamp(v, largest))
		binary.LittleEndian.PutUint16(dst[2*i:], uint16((bits+0x7fff+bits>>16&1)>>16))
	}
}

// DecodeBF16 fills dst from the little-endian bfloat16 values at the start of src.
func DecodeBF16(dst []float32, src []byte) {
	src = src[:2*len(dst)]
	n := wholeVectors(len(dst))
	for i := 0; i < n; i += PieceLen {
		decodeBF16(piece(dst[:n], i), src[2*i:])
	}
	decodeBF16Go(dst[n:], src[2*n:])
}

func decodeBF16Go(dst []float32, src []byte) {
	for i := range dst {
		dst[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(src[2*i:])) << 16)
	}
}

// AddWide sets dst[i] += x[i], for sums that must not lose precision.
func AddWide(dst []float64, x []float32) {
	mustMatch(len(dst), len(x))
	n := wholeVectors(len(x))
	for i := 0; i < n; i += PieceLen {
		addWide(dst[i:], piece(x[:n], i))
	}
	addWideGo(dst[n:], x[n:])
}

func addWideGo(dst []float64, x []float32) {
	for i, v := range x {
		dst[i] += float64(v)
	}
}

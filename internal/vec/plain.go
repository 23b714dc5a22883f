package vec

import (
	"encoding/binary"
	"math"
)

// Mul sets dst = a b.
func Mul(dst, a, b Matrix) { clear(dst.Data); MulAdd(dst, a, b) }

// MulAdd sets dst += a b.
func MulAdd(dst, a, b Matrix) {
	mustMatch(a.Cols, b.Rows)
	mustMatch(a.Rows, dst.Rows)
	for i := range a.Rows {
		for k, v := range a.Row(i) {
			Axpy(dst.Row(i), v, b.Row(k))
		}
	}
}

// MulAddT sets dst += a' b.
func MulAddT(dst, a, b Matrix) { MulAdd(dst, a.T(), b) }

// Dot returns the sum of a[i]*b[i].
func Dot(a, b []float32) (s float32) {
	mustMatch(len(a), len(b))
	for i, v := range a {
		s += v * b[i]
	}
	return s
}

// SqDist returns the sum of (a[i]-b[i])².
func SqDist(a, b []float32) (s float32) {
	mustMatch(len(a), len(b))
	for i, v := range a {
		s += (v - b[i]) * (v - b[i])
	}
	return s
}

// WeightedSqDist returns the sum of w[i]*(a[i]-b[i])².
func WeightedSqDist(a, b, w []float32) (s float32) {
	for i, v := range a {
		s += w[i] * (v - b[i]) * (v - b[i])
	}
	return s
}

// Sum returns the sum of a.
func Sum(a []float32) (s float32) {
	for _, v := range a {
		s += v
	}
	return s
}

// Max returns the largest value in a, or -Inf if there is none.
func Max(a []float32) float32 {
	s := float32(math.Inf(-1))
	for _, v := range a {
		s = max(s, v)
	}
	return s
}

// Axpy sets dst += alpha x.
func Axpy(dst []float32, alpha float32, x []float32) {
	mustMatch(len(dst), len(x))
	for i, v := range x {
		dst[i] += alpha * v
	}
}

// Scale sets dst *= alpha.
func Scale(dst []float32, alpha float32) {
	for i := range dst {
		dst[i] *= alpha
	}
}

// MulElems sets dst[i] *= x[i].
func MulElems(dst, x []float32) {
	for i := range dst {
		dst[i] *= x[i]
	}
}

// Standardize sets dst = (dst-center)*scale, clamped to ±limit.
func Standardize(dst, center, scale []float32, limit float32) {
	for i, v := range dst {
		dst[i] = max(-limit, min(limit, (v-center[i])*scale[i]))
	}
}

// Exp replaces each value by its exponential.
func Exp(dst []float32) {
	for i, v := range dst {
		dst[i] = 0
		if v > -60 {
			dst[i] = float32(math.Exp(float64(min(v, 88))))
		}
	}
}

// Relu replaces negative values by zero.
func Relu(dst []float32) {
	for i, v := range dst {
		dst[i] = max(v, 0)
	}
}

// ReluGrad zeroes grad wherever activation is not positive.
func ReluGrad(grad, activation []float32) {
	for i, v := range activation {
		if v <= 0 {
			grad[i] = 0
		}
	}
}

// Combine adds weights[k] * m.Row(rows[k]) to dst, for each k.
func Combine(dst []float32, m Matrix, rows []int32, weights []float32) {
	for k, r := range rows {
		Axpy(dst, weights[k], m.Row(int(r)))
	}
}

// Finite reports whether x is free of NaNs and infinities.
func Finite(x []float32) bool {
	for _, v := range x {
		if v-v != 0 {
			return false
		}
	}
	return true
}

// Narrow copies x to dst and reports whether every value is an integer in 0..255.
func Narrow(dst []uint8, x []float32) bool {
	for i, v := range x {
		dst[i] = uint8(int32(v))
		if float32(dst[i]) != v {
			return false
		}
	}
	return true
}

func widen(dst []float32, x []uint8) {
	for i, v := range x {
		dst[i] = float32(v)
	}
}

// EncodeBF16 writes x to dst as little-endian bfloat16.
func EncodeBF16(dst []byte, x []float32) {
	for i, v := range x {
		b := math.Float32bits(max(-0x1.fep127, min(v, 0x1.fep127)))
		binary.LittleEndian.PutUint16(dst[2*i:], uint16((b+0x7fff+b>>16&1)>>16))
	}
}

// DecodeBF16 fills dst from the little-endian bfloat16 values in src.
func DecodeBF16(dst []float32, src []byte) {
	for i := range dst {
		dst[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(src[2*i:])) << 16)
	}
}

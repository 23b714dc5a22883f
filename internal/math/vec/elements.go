package vec

import "math"

// Axpy sets dst += alpha x.
func Axpy(dst []float32, alpha float32, x []float32) {
	mustMatch(len(dst), len(x))
	for i := 0; i < len(dst); i += PieceLen {
		axpy(piece(dst, i), alpha, piece(x, i))
	}
}

func axpyGo(dst []float32, alpha float32, x []float32) {
	for i, v := range x {
		dst[i] = fma(alpha, v, dst[i])
	}
}

// Scale sets dst *= alpha.
func Scale(dst []float32, alpha float32) {
	for i := 0; i < len(dst); i += PieceLen {
		scaleBy(piece(dst, i), alpha)
	}
}

func scaleByGo(dst []float32, alpha float32) {
	for i := range dst {
		dst[i] *= alpha
	}
}

// MulElems sets dst[i] *= x[i].
func MulElems(dst, x []float32) {
	mustMatch(len(dst), len(x))
	for i := 0; i < len(dst); i += PieceLen {
		mulElems(piece(dst, i), piece(x, i))
	}
}

func mulElemsGo(dst, x []float32) {
	for i, v := range x {
		dst[i] *= v
	}
}

// AddSqDiff sets dst[i] += (x[i]-c)².
func AddSqDiff(dst, x []float32, c float32) {
	mustMatch(len(dst), len(x))
	for i := 0; i < len(dst); i += PieceLen {
		addSqDiff(piece(dst, i), piece(x, i), c)
	}
}

func addSqDiffGo(dst, x []float32, c float32) {
	for i, v := range x {
		dst[i] = fma(v-c, v-c, dst[i])
	}
}

// Standardize sets dst[i] = (dst[i]-center[i])*scale[i], clamped to ±limit.
// NaN becomes -limit.
func Standardize(dst, center, scale []float32, limit float32) {
	mustMatch(len(dst), len(center))
	mustMatch(len(dst), len(scale))
	for i := 0; i < len(dst); i += PieceLen {
		standardize(piece(dst, i), piece(center, i), piece(scale, i), limit)
	}
}

func standardizeGo(dst, center, scale []float32, limit float32) {
	for i, v := range dst {
		dst[i] = clamp((v-center[i])*scale[i], limit)
	}
}

// clamp limits v to ±limit as amd64's instructions do: NaN becomes -limit.
func clamp(v, limit float32) float32 {
	if !(v > -limit) {
		v = -limit
	}
	if v < limit {
		return v
	}
	return limit
}

// Relu replaces negative values by zero.
func Relu(dst []float32) { ReluGrad(dst, dst) }

// ReluGrad zeroes grad wherever activation is not positive.
func ReluGrad(grad, activation []float32) {
	mustMatch(len(grad), len(activation))
	for i := 0; i < len(grad); i += PieceLen {
		keepPositive(piece(grad, i), piece(activation, i))
	}
}

func keepPositiveGo(dst, x []float32) {
	for i, v := range x {
		if !(v > 0) {
			dst[i] = 0
		}
	}
}

// Exp replaces each value by its exponential, to within 3 parts in 10⁷.
//
// NaN and anything up to -43 give 0, so that not even the product of two results
// is denormal, which is very slow on some processors. Anything above 88 counts as 88.
func Exp(dst []float32) {
	for i := 0; i < len(dst); i += PieceLen {
		exp(piece(dst, i))
	}
}

// expConstants is read by the assembly too.
var expConstants = struct {
	low, high, log2e float32
	rounder          float32    // adding it leaves the nearest integer in the low bits
	minusLn2         [2]float32 // in two parts, for precision
	series           [6]float32 // 1/6! to 1/1!
}{
	-43, 88, math.Log2E, 0x1.8p23,
	[2]float32{-0x1.63p-1, 0x1.63p-1 - math.Ln2},
	[6]float32{1. / 720, 1. / 120, 1. / 24, 1. / 6, 1. / 2, 1},
}

// expGo writes x as n ln 2 + r, sums Taylor's series for r, and adds n to the exponent.
func expGo(dst []float32) {
	c := &expConstants
	for i, x := range dst {
		if !(x > c.low) {
			dst[i] = 0
			continue
		}
		x = min(x, c.high)
		rounded := fma(x, c.log2e, c.rounder)
		for _, part := range c.minusLn2 {
			x = fma(rounded-c.rounder, part, x)
		}
		y := c.series[0]
		for _, term := range c.series[1:] {
			y = fma(y, x, term)
		}
		dst[i] = math.Float32frombits(math.Float32bits(fma(y, x, 1)) + math.Float32bits(rounded)<<23)
	}
}

// Root replaces each value by the square root of its magnitude, keeping its sign.
func Root(dst []float32) {
	for i := 0; i < len(dst); i += PieceLen {
		root(piece(dst, i))
	}
}

func rootGo(dst []float32) {
	for i, v := range dst {
		dst[i] = float32(math.Copysign(math.Sqrt(math.Abs(float64(v))), float64(v)))
	}
}

// Flush zeroes NaNs, and values so small that the product of two could be denormal.
func Flush(dst []float32) { FlushTo(dst, 0x1p-63) }

// FlushTo zeroes NaNs, and values whose magnitude is at most limit.
func FlushTo(dst []float32, limit float32) {
	for i := 0; i < len(dst); i += PieceLen {
		flush(piece(dst, i), limit)
	}
}

func flushGo(dst []float32, limit float32) {
	for i, v := range dst {
		if !(v > limit || v < -limit) {
			dst[i] = 0
		}
	}
}

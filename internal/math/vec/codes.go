package vec

import "math"

// MaxCode is the largest magnitude of a code. AVX2 adds pairs of products in 16
// bits, and 2 × (90+90) × 90 just fits.
const MaxCode = 90

// CodeRoom returns the number of words that encoding a point overwrites.
func CodeRoom(cols int) int { return roundUp(cols, lanes) / 4 }

// EncodeRow rounds (x-center)*scale, clamped to ±limit, to the codes of a row of
// [Tiles], and returns the row's share of a squared distance.
func EncodeRow(dst []int32, x, center []float32, scale, limit float32) int32 {
	return quantize(dst[:CodeRoom(len(x))], x, center, scale, limit, codeOffset, 0)
}

// EncodeQuery is EncodeRow for a query. The two shares, less twice the dot product
// of the codes, make the squared distance between the codes.
func EncodeQuery(dst []int32, x, center []float32, scale, limit float32) int32 {
	return quantize(dst[:CodeRoom(len(x))], x, center, scale, limit, 0, 2*codeOffset)
}

// EncodeBytes rounds (x-center)*scale, clamped to ±127, and writes each result plus 128 as a
// byte: four to a word, low byte first.
func EncodeBytes(dst []int32, x, center []float32, scale float32) {
	quantize(dst[:CodeRoom(len(x))], x, center, scale, math.MaxInt8, 128, 0)
}

// quantizeGo rounds (x-center)*scale, clamped to ±limit, to integers v, and returns
// the sum of v(v+cross). It writes the bytes v+offset to dst, four to a word and low
// byte first, and pads them to whole vectors as if v were 0.
func quantizeGo(dst []int32, x, center []float32, scale, limit float32, offset, cross int32) (norm int32) {
	clear(dst)
	for i := range 4 * len(dst) {
		var v int32
		if i < len(x) {
			v = int32(math.RoundToEven(float64(clamp((x[i]-center[i])*scale, limit))))
		}
		norm += v * (v + cross)
		dst[i/4] |= (v + offset) & 0xff << (i % 4 * 8)
	}
	return norm
}

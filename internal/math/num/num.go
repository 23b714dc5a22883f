// Package num holds the small float32 helpers that the learners share.
package num

import (
	"math"
	"slices"

	"github.com/wickml/wick/internal/math/vec"
)

// Sqrt returns the square root of x.
func Sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// Log returns the natural logarithm of x.
func Log(x float32) float32 { return float32(math.Log(float64(x))) }

// Pow returns x to the power y.
func Pow(x, y float32) float32 { return float32(math.Pow(float64(x), float64(y))) }

// Abs returns the absolute value of x.
func Abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

// Clamp returns the value in [low, high] nearest to x.
func Clamp[T int | float32](x, low, high T) T {
	if x < low {
		return low
	}
	if x > high {
		return high
	}
	return x
}

// Padded rounds a count of columns up to a whole number of vector registers.
func Padded(columns int) int { return (max(columns, 1) + 15) &^ 15 }

// Fill sets every value in dst to v.
func Fill[T float32 | int32](dst []T, v T) {
	const short = 32 // past this, copying is quicker
	for i := range dst[:min(len(dst), short)] {
		dst[i] = v
	}
	for n := short; n < len(dst); {
		n += copy(dst[n:], dst[:min(n, 1<<12)])
	}
}

// Zeroed gives m a new shape and fills it with zeros.
func Zeroed(m *vec.Matrix, rows, cols int) {
	m.Resize(rows, cols)
	clear(m.Data)
}

// Resized returns a slice of n elements that reuses the memory of s.
func Resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// ArgMax returns the place of the first largest value in x.
func ArgMax(x []float32) int { return max(0, slices.Index(x, vec.Max(x))) }

// Spread returns at most limit places below n, evenly spaced.
func Spread(n, limit int) []int {
	places := make([]int, min(n, limit))
	for i := range places {
		places[i] = i * n / len(places)
	}
	return places
}

// Quantile returns the value below which lies the share q of x, or 0 if x is empty.
func Quantile(x []float32, q float32) float32 {
	if len(x) == 0 {
		return 0
	}
	keys, place := make([]uint64, len(x)), min(len(x)-1, int(q*float32(len(x))))
	for i, v := range x {
		keys[i] = uint64(vec.SortKey(v))<<32 | uint64(i)
	}
	vec.SelectLeast(keys, place)
	return x[uint32(slices.Min(keys[place:]))]
}

// Never is a logit whose probability is zero.
const Never = -1e9

// Softmax turns each row of logits into probabilities. Columns from classes on
// are padding, and become zero.
func Softmax(logits vec.Matrix, classes int) {
	Pad(logits, classes)
	vec.Softmax(logits)
}

// Pad sets the columns of logits from classes on to Never.
func Pad(logits vec.Matrix, classes int) {
	for i := range logits.Rows {
		Fill(logits.Row(i)[classes:], Never)
	}
}

// Mix scrambles n into a well-spread hash, by the SplitMix64 finaliser.
func Mix(n uint64) uint64 {
	n += 0x9e3779b97f4a7c15
	n = (n ^ n>>30) * 0xbf58476d1ce4e5b9
	n = (n ^ n>>27) * 0x94d049bb133111eb
	return n ^ n>>31
}

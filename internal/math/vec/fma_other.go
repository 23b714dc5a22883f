//go:build !arm64

package vec

import "math"

// fma returns a*b + c, rounded once.
func fma(a, b, c float32) float32 {
	product := float64(a) * float64(b) // exact
	sum := product + float64(c)
	bits := math.Float64bits(sum)
	if bits&(1<<28-1) != 0 {
		return float32(sum)
	}
	// The sum may have been rounded onto a tie between two float32s. If so, step
	// off it towards the true value, whose distance Knuth's two-sum gives.
	part := sum - product
	switch lost := (product - (sum - part)) + (float64(c) - part); {
	case lost*sum > 0:
		bits++
	case lost*sum < 0:
		bits--
	}
	return float32(math.Float64frombits(bits))
}

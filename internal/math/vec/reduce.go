package vec

import "math"

const infBits = 0x7f800000

var inf = math.Float32frombits(infBits)

// Sum returns the sum of a.
func Sum(a []float32) (s float32) {
	for i := 0; i < len(a); i += PieceLen {
		s += sum(piece(a, i))
	}
	return s
}

// Dot returns the sum of a[i]*b[i].
func Dot(a, b []float32) (s float32) {
	mustMatch(len(a), len(b))
	for i := 0; i < len(a); i += PieceLen {
		s += dot(piece(a, i), piece(b, i))
	}
	return s
}

// SqDist returns the sum of (a[i]-b[i])².
func SqDist(a, b []float32) (s float32) {
	mustMatch(len(a), len(b))
	for i := 0; i < len(a); i += PieceLen {
		s += sqDist(piece(a, i), piece(b, i))
	}
	return s
}

// WeightedSqDist returns the sum of w[i]*(a[i]-b[i])².
func WeightedSqDist(a, b, w []float32) (s float32) {
	mustMatch(len(a), len(b))
	mustMatch(len(a), len(w))
	for i := 0; i < len(a); i += PieceLen {
		s += weightedSqDist(piece(a, i), piece(b, i), piece(w, i))
	}
	return s
}

// Max returns the largest value in a, or -Inf if there is none. It ignores NaNs.
func Max(a []float32) float32 {
	m := -inf
	for i := 0; i < len(a); i += PieceLen {
		m = max(m, largest(piece(a, i)))
	}
	return m
}

// MaxAbs returns the largest magnitude in a: 0 if a is empty, NaN if it holds one.
func MaxAbs(a []float32) float32 {
	var bits uint32
	for i := 0; i < len(a); i += PieceLen {
		bits = max(bits, largestAbsBits(piece(a, i)))
	}
	return math.Float32frombits(bits)
}

// Finite reports whether x is free of NaNs and infinities.
func Finite(x []float32) bool { return MaxAbs(x) < inf }

// total sums n terms in the order that the package comment gives. add returns acc plus term i.
func total(n int, add func(acc float32, i int) float32) float32 {
	var acc [4 * lanes]float32
	halve := func(from, to int) {
		for half := from / 2; half >= to; half /= 2 {
			for j := range half {
				acc[j] += acc[half+j]
			}
		}
	}
	whole := n &^ (len(acc) - 1)
	if whole > 0 {
		for i := range whole {
			acc[i%len(acc)] = add(acc[i%len(acc)], i)
		}
		halve(len(acc), lanes)
	}
	for i := whole; i < n; i++ {
		acc[i%lanes] = add(acc[i%lanes], i)
	}
	halve(lanes, 1)
	return acc[0]
}

func sumGo(a []float32) float32 {
	return total(len(a), func(acc float32, i int) float32 { return acc + a[i] })
}

func dotGo(a, b []float32) float32 {
	return total(len(a), func(acc float32, i int) float32 { return fma(a[i], b[i], acc) })
}

func sqDistGo(a, b []float32) float32 {
	return total(len(a), func(acc float32, i int) float32 { return fma(a[i]-b[i], a[i]-b[i], acc) })
}

func weightedSqDistGo(a, b, w []float32) float32 {
	return total(len(a), func(acc float32, i int) float32 { return fma(a[i]-b[i], (a[i]-b[i])*w[i], acc) })
}

func largestGo(a []float32) float32 {
	m := -inf
	for _, v := range a {
		if v > m {
			m = v
		}
	}
	return m
}

func largestAbsBitsGo(a []float32) (bits uint32) {
	for _, v := range a {
		bits = max(bits, math.Float32bits(v)&math.MaxInt32)
	}
	return bits
}

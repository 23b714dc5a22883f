// Package decimal reads the numbers of text vectors, several times as fast as strconv.
package decimal

import (
	"encoding/binary"
	"math"
)

var powersOfTen = [...]float64{1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}

// digits appends the decimal digits at text[i:] to value, which may wrap.
func digits(text string, i int, value uint64) (int, uint64) {
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		value = value*10 + uint64(text[i]-'0')
	}
	return i, value
}

// eightsOfDigits is digits for as long as they come eight at a time. It sums
// them within one word: in pairs, then fours, then all eight.
func eightsOfDigits(text string, i int, value uint64) (int, uint64) {
	const ones = 0x0101010101010101
	for ; i+8 <= len(text); i += 8 {
		w := binary.LittleEndian.Uint64([]byte(text[i:i+8])) ^ ones*'0'
		if (w|(w+ones*(0x80-10)))&(ones*0x80) != 0 {
			break
		}
		w = (w*10 + w>>8) & 0x00ff00ff00ff00ff
		w = (w*100 + w>>16) & 0x0000ffff0000ffff
		value = value*1e8 + uint64(uint32(w*10000+w>>32))
	}
	return i, value
}

// Parse measures the JSON number that text starts with; n is 0 if there
// is none. If exact, f is the nearest float32, which one multiplication or
// division finds for nearly all numbers. The rest are left to strconv.
func Parse(text string) (f float32, n int, exact bool) {
	start := 0
	if text == "" {
		return 0, 0, false
	}
	if text[0] == '-' {
		start = 1
	}
	n, mantissa := digits(text, start, 0)
	count, exponent := n-start, 0
	if count == 0 || count > 1 && text[start] == '0' {
		return 0, 0, false
	}
	if n < len(text) && text[n] == '.' {
		from := n + 1
		first := from
		if mantissa == 0 && count == 1 {
			for count = 0; first < len(text) && text[first] == '0'; {
				first++
			}
		}
		n, mantissa = eightsOfDigits(text, first, mantissa)
		if n, mantissa = digits(text, n, mantissa); n == from {
			return 0, 0, false
		}
		count, exponent = count+n-first, from-n
	}
	if n < len(text) && text[n]|0x20 == 'e' {
		from, sign := n+1, 1
		if from < len(text) && (text[from] == '-' || text[from] == '+') {
			if text[from] == '-' {
				sign = -1
			}
			from++
		}
		var power uint64
		if n, power = digits(text, from, 0); n == from {
			return 0, 0, false
		}
		if n-from > 4 {
			return 0, n, false
		}
		exponent += sign * int(power)
	}
	if count > 19 || exponent <= -len(powersOfTen) || exponent >= len(powersOfTen) {
		return 0, n, false
	}
	value := float64(mantissa)
	if exponent < 0 {
		value /= powersOfTen[-exponent]
	} else {
		value *= powersOfTen[exponent]
	}
	// value is within two units of the truth. That decides the rounding unless
	// the 29 bits that float32 drops are as close as that to one half.
	const dropped, half = 1<<29 - 1, 1 << 28
	bits := math.Float64bits(value)
	return float32(math.Float64frombits(bits | uint64(start)<<63)), n, (bits-half+4)&dropped > 8
}

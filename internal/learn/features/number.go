package features

import (
	"slices"
	"strconv"
	"strings"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/num"
)

// number is what is usual in a column of numbers.
type number struct {
	median  float32
	standIn float32 // a value such as -9999 that means missing; else NaN
	stoodIn float32 // the share of the sample that has it
	binary  bool    // its values are 0 and 1
	flag    int     // the column that marks a missing value; 0 for none
}

// fitNumber describes the values that a column has in a sample of the given size, and
// sorts them. It reports whether enough are missing for that to tell anything.
func fitNumber(values []float32, rows int) (n number, oftenMissing bool) {
	slices.Sort(values)
	var rest []float32
	if n.standIn, rest = findStandIn(values); len(rest) > 0 {
		n.median = rest[len(rest)/2]
		n.binary = rest[0] == 0 && rest[len(rest)-1] == 1 && !slices.ContainsFunc(rest, func(v float32) bool { return v != 0 && v != 1 })
	}
	n.stoodIn = float32(len(values)-len(rest)) / float32(rows)
	return n, len(rest) > 0 && 200*(rows-len(rest)) > rows
}

// findStandIn looks for a value at one end of a sorted column that lies far from all
// the others, and returns it and them. One of nines alone, the usual choice, must be
// the only negative one, or lie three times as far off as the others spread: nearer, it
// may be a cap on a long tail. Any other value must recur, ten times as far off.
func findStandIn(sorted []float32) (standIn float32, rest []float32) {
	if len(sorted) == 0 {
		return missing, nil
	}
	low, high := sorted[0], sorted[len(sorted)-1]
	above, below := slices.IndexFunc(sorted, func(v float32) bool { return v > low }), slices.Index(sorted, high)
	if above < 0 {
		return missing, sorted
	}
	for _, end := range []struct {
		value float32
		rest  []float32
	}{{low, sorted[above:]}, {high, sorted[:below]}} {
		least, most := end.rest[0], end.rest[len(end.rest)-1]
		gap, recurs := max(least-end.value, end.value-most), len(sorted)-len(end.rest) > 1
		if len(end.rest) < 4 || least == most || num.Abs(end.value) < 99 {
			continue
		}
		nines := strings.Trim(strconv.FormatFloat(float64(end.value), 'f', -1, 32), "-.9") == ""
		if nines && (gap > 3*(most-least) || end.value < 0 && least >= 0) || recurs && gap > 10*(most-least) {
			return end.value, end.rest
		}
	}
	return missing, sorted
}

// mend replaces dst[j] by the median if it is missing, and marks that.
func (n *number) mend(dst []float32, j int) {
	if v := dst[j]; isMissing(v) || v == n.standIn {
		if dst[j] = n.median; n.flag > 0 {
			dst[n.flag] = 1
		}
	}
}

func (n *number) code(c *codec.Coder) {
	c.Float(&n.median, &n.standIn, &n.stoodIn)
	c.Bool(&n.binary)
	c.Count(&n.flag)
}

package space

import (
	"math"
	"slices"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// features holds robust statistics of each column of some data.
type features struct {
	median   []float32
	spread   []float32 // like a standard deviation; 0 for a constant column
	negative bool      // some value is below zero
	floored  float32   // the share of columns that come down to near zero
}

func describe(x vec.Matrix) features {
	f := features{median: make([]float32, x.Cols), spread: make([]float32, x.Cols)}
	columns := x.T()
	for j := range columns.Rows {
		column := columns.Row(j)
		f.median[j] = num.Quantile(column, 0.5)
		f.spread[j] = spread(column, f.median[j])
		least := slices.Min(column)
		if f.negative = f.negative || least < 0; least <= f.spread[j]/4 {
			f.floored += 1 / float32(x.Cols)
		}
	}
	return f
}

// spread returns the root mean square deviation of a column, with the
// outer tenths drawn in so that outliers do not count. A column that seldom
// leaves its median is measured by a typical departure.
//
// An indicator, of 0 and 1, is left as it is. Scaled by its spread, each of a
// category's many columns would count for more than a whole column of numbers.
func spread(column []float32, median float32) float32 {
	if slices.Contains(column, 0) && slices.Contains(column, 1) && !slices.ContainsFunc(column, func(v float32) bool { return v != 0 && v != 1 }) {
		return 1
	}
	low, high := num.Quantile(column, 0.1), num.Quantile(column, 0.9)
	if low == high {
		var departures []float32
		for _, v := range column {
			if v != median {
				departures = append(departures, num.Abs(v/4-median/4))
			}
		}
		return 1.5 * num.Quantile(departures, 0.5)
	}
	var sum float64
	for _, v := range column {
		deviation := float64(num.Clamp(v, low, high)) - float64(median)
		sum += deviation * deviation
	}
	return float32(min(1.2*math.Sqrt(sum/float64(len(column))), math.MaxFloat32))
}

// space returns the given metric, scaled to these features, with no projection.
func (f features) space(metric Metric, width int, weights []float32) *Space {
	s := &Space{Metric: metric, Width: width, Dims: width}
	if metric.Angular() {
		return s
	}
	s.center, s.scale = f.median, make([]float32, width)
	widest := vec.Max(f.spread)
	if widest == 0 {
		widest = max(vec.Max(f.median), -slices.Min(f.median))
	}
	for j, spread := range f.spread {
		if metric == Raw {
			spread = widest
		}
		if spread > 1e-36 {
			s.scale[j] = max(1/spread, 1e-37)
		} else if metric == Raw {
			s.scale[j] = 1
		}
	}
	if metric == Weighted {
		s.weights = weights
	}
	return s
}

// guess picks a metric from the look of the features. Many features of one
// kind, such as pixels, counts or an embedding, compare best by angle; features
// in different units need scaling.
func (f features) guess() Metric {
	spreads := slices.DeleteFunc(slices.Clone(f.spread), func(s float32) bool { return s == 0 })
	if len(f.spread) > wide && (len(spreads) == 0 || vec.Max(spreads) <= 8*num.Quantile(spreads, 0.5)) {
		if !f.negative && f.floored > 0.5 {
			return Root
		}
		return Unit
	}
	// In two or three dimensions a long axis is more often shape than units.
	alike := float32(4)
	if len(spreads) <= 3 {
		alike = 50
	}
	if len(spreads) == 0 || vec.Max(spreads) <= alike*slices.Min(spreads) {
		return Raw
	}
	return Scaled
}

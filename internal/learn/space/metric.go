package space

import (
	"math"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/summary"
)

// Metric is a way to compare vectors.
type Metric = summary.Metric

// The metrics.
const (
	Auto     Metric = "auto"     // chosen from the data and the labels
	Raw      Metric = "raw"      // Euclidean distance
	Unit     Metric = "unit"     // cosine distance
	Root     Metric = "root"     // cosine distance of square roots, as suits counts and intensities
	Scaled   Metric = "scaled"   // each feature by its own robust spread, with heavy tails pulled in
	Weighted Metric = "weighted" // Scaled, with each feature weighted by what it says of the labels
)

const (
	// rawLimit keeps squared distances finite, in units of the data's spread.
	rawLimit = 1e4
	// knee is where Scaled turns from linear to logarithmic.
	knee = 2.5
)

// measure rewrites x's rows so that Euclidean distance between them is the metric.
func (s *Space) measure(x vec.Matrix) {
	for i := range x.Rows {
		row := x.Row(i)
		switch s.Metric {
		case Root:
			vec.Root(row)
			normalize(row)
		case Unit:
			normalize(row)
		case Raw:
			vec.Standardize(row, s.center, s.scale, rawLimit)
		default:
			vec.Standardize(row, s.center, s.scale, math.MaxFloat32)
			squash(row)
			if s.Metric == Weighted {
				vec.MulElems(row, s.weights)
			}
		}
	}
}

func normalize(row []float32) {
	length := vec.Dot(row, row)
	if length > 1e-30 && length < 1e30 {
		vec.Scale(row, 1/num.Sqrt(length))
		return
	}
	var wide float64 // the square has left float32's range
	for _, v := range row {
		wide += float64(v) * float64(v)
	}
	if wide > 0 {
		for j, v := range row {
			row[j] = float32(float64(v) / math.Sqrt(wide))
		}
	}
}

func squash(row []float32) {
	for j, v := range row {
		if v > knee {
			row[j] = knee + num.Log(1+v-knee)
		} else if v < -knee {
			row[j] = -knee - num.Log(1-v-knee)
		}
	}
}

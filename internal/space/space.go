// Package space maps raw vectors into the small Euclidean space where wick
// measures distance: a metric, then principal components.
package space

import (
	"math"
	"slices"
	"sync"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/num"
	"github.com/wickml/wick/internal/packed"
	"github.com/wickml/wick/internal/vec"
)

// Metric is a way to compare vectors.
type Metric string

// The metrics.
const (
	Auto     Metric = "auto"     // chosen from the data and the labels
	Raw      Metric = "raw"      // Euclidean distance
	Unit     Metric = "unit"     // cosine distance
	Root     Metric = "root"     // cosine distance of square roots, as suits counts and intensities
	Scaled   Metric = "scaled"   // each feature by its own robust spread, with heavy tails pulled in
	Weighted Metric = "weighted" // Scaled, with each feature weighted by what it says of the labels
)

// Known reports whether m is one of the metrics.
func (m Metric) Known() bool {
	return slices.Contains([]Metric{Auto, Raw, Unit, Root, Scaled, Weighted}, m)
}

// Angular reports whether m ignores a vector's length.
func (m Metric) Angular() bool { return m == Unit || m == Root }

const (
	// rawLimit keeps squared distances finite, in units of the data's spread.
	rawLimit = 1e4
	// knee is where Scaled turns from linear to logarithmic.
	knee = 2.5
	// Tile is the number of rows that are worth embedding together.
	Tile = 48
)

// Space is a fitted metric and projection. It never changes once fitted.
type Space struct {
	Metric Metric
	Width  int // of raw vectors
	Dims   int // of embedded ones

	center, scale []float32 // unless Angular
	weights       []float32 // if Weighted

	basis  vec.Matrix // Width x Dims; empty where vectors are narrow enough as they are
	offset []float32  // the mean's image under basis
	gain   []float32  // of each component

	rounded *vec.Rounded // the basis; nil where the data has detail that rounding would blur

	stranger *stranger // nil until there is enough data
}

// Embed maps the vectors of src to dst's rows, on one core. If oddness is not nil it
// gets, for each, how much of it the projection loses; above 1 is stranger than nearly
// all the data that the space was fitted to.
func (s *Space) Embed(dst vec.Matrix, src packed.Source, oddness []float32) {
	x := scratches.Get().(*vec.Matrix)
	defer scratches.Put(x)
	clear(oddness)
	screening := oddness != nil && s.stranger != nil
	step := vec.RoundedRows * max(1, 1024/s.Width) // rows that stay in the nearest cache
	for from := 0; from < src.Len; from += step {
		points := dst.Slice(from, min(from+step, src.Len))
		src.Load(x, from, from+points.Rows)
		s.measure(*x)
		if s.basis.Rows == 0 {
			copy(points.Data, x.Data)
			continue
		}
		s.project(points, *x)
		if screening {
			s.stranger.screen(oddness[from:], *x)
		}
	}
	if screening {
		s.stranger.score(oddness, s, src, dst)
	}
	for i := 0; i < dst.Rows && s.basis.Rows > 0; i++ {
		vec.MulElems(dst.Row(i), s.gain)
		if s.Metric.Angular() {
			normalize(dst.Row(i))
		}
	}
}

var scratches = sync.Pool{New: func() any { return new(vec.Matrix) }}

// EmbedAll returns the embedding of every vector in src, using every core.
func (s *Space) EmbedAll(src packed.Source) vec.Matrix {
	points := vec.NewMatrix(src.Len, s.Dims)
	vec.Parallel(src.Len, 4*Tile, func(from, to int) { s.Embed(points.Slice(from, to), src.Slice(from, to), nil) })
	return points
}

func (s *Space) project(dst, x vec.Matrix) {
	if s.rounded != nil {
		s.rounded.Mul(dst, x)
	} else {
		vec.Mul(dst, x, s.basis)
	}
	for i := range dst.Rows {
		vec.Axpy(dst.Row(i), -1, s.offset)
	}
}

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

// Code stores or restores s.
func (s *Space) Code(c *codec.Coder) {
	codec.Text(c, &s.Metric)
	c.Count(&s.Width, &s.Dims)
	for _, values := range []*[]float32{&s.center, &s.scale, &s.weights, &s.offset, &s.gain} {
		codec.Numbers(c, values)
	}
	c.Matrix(&s.basis)
	rounded := s.rounded != nil
	c.Bool(&rounded)
	codec.Optional(c, &s.stranger, func(st *stranger, c *codec.Coder) { st.code(c, s) })
	c.Check(s.Metric.Known() && s.Metric != Auto && s.Dims > 0 && s.Dims <= mostDims, "the metric is unknown")
	c.Check(s.Metric.Angular() || len(s.center) == s.Width && len(s.scale) == s.Width, "the metric has the wrong width")
	c.Check(s.Metric != Weighted || len(s.weights) == s.Width, "the feature weights have the wrong width")
	c.Check(s.basis.Rows == 0 && s.Dims == s.Width ||
		s.basis.Rows == s.Width && s.basis.Cols == s.Dims && len(s.offset) == s.Dims && len(s.gain) == s.Dims,
		"the projection has the wrong shape")
	if c.Reading() && rounded {
		s.rounded = vec.Round(s.basis)
	}
	if c.Reading() && s.stranger != nil {
		s.stranger.prepare(s)
	}
}

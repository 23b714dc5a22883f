// Package space maps raw vectors into the small Euclidean space where wick
// measures distance: a metric, then principal components.
package space

import (
	"sync"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

// Tile is the number of rows that are worth embedding together.
const Tile = 48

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

	residual *residual // nil until there is enough data
}

// Embed maps the vectors of src to dst's rows, on one core. If residuals is not nil it
// gets, for each, how much of it the projection loses; above 1 is more than for nearly
// all the data that the space was fitted to.
func (s *Space) Embed(dst vec.Matrix, src packed.Source, residuals []float32) {
	x := scratches.Get().(*vec.Matrix)
	defer scratches.Put(x)
	clear(residuals)
	screening := residuals != nil && s.residual != nil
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
			s.residual.screen(residuals[from:], *x)
		}
	}
	if screening {
		s.residual.score(residuals, s, src, dst)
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
	codec.Optional(c, &s.residual, func(r *residual, c *codec.Coder) { r.code(c, s) })
	c.Check(s.Metric.Known() && s.Metric != Auto && s.Dims > 0, "the metric is unknown")
	c.Check(s.Metric.Angular() || len(s.center) == s.Width && len(s.scale) == s.Width, "the metric has the wrong width")
	c.Check(s.Metric != Weighted || len(s.weights) == s.Width, "the feature weights have the wrong width")
	c.Check(s.basis.Rows == 0 && s.Dims == s.Width ||
		s.basis.Rows == s.Width && s.basis.Cols == s.Dims && len(s.offset) == s.Dims && len(s.gain) == s.Dims,
		"the projection has the wrong shape")
	if c.Reading() && rounded {
		s.rounded = vec.Round(s.basis)
	}
	if c.Reading() && s.residual != nil {
		s.residual.prepare(s)
	}
}

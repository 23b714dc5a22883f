package model

import (
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/math/vec"
)

// Result is the model's answer for one point.
type Result struct {
	pool.Answer
	View    pool.View // whose weights gave it
	Outlier Outlier
}

// Batch holds what answering finds out about some points, a row each.
type Batch struct {
	Points  vec.Matrix // embedded
	Links   []diffuse.Link
	Results []Result
}

// Extend adds room for n points of the given dimensions, and returns that part.
func (b *Batch) Extend(n, dims int) Batch {
	from := len(b.Links)
	b.Points = vec.Matrix{Rows: from + n, Cols: dims, Data: extended(b.Points.Data[:from*dims], n*dims)}
	b.Links, b.Results = extended(b.Links, n), extended(b.Results, n)
	return b.slice(from, from+n)
}

// Room returns the part that [Batch.Extend] would, which keeps what is written to it.
func (b *Batch) Room(n, dims int) Batch {
	from := len(b.Links)
	part := b.Extend(n, dims)
	*b = b.slice(0, from)
	return part
}

func extended[T any](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s[:len(s)+n]
	}
	return append(s, make([]T, n)...)
}

// Clear empties b and keeps its memory.
func (b *Batch) Clear() { *b = b.slice(0, 0) }

func (b *Batch) slice(from, to int) Batch {
	points := vec.Matrix{Rows: to - from, Cols: b.Points.Cols, Data: b.Points.Data[from*b.Points.Cols : to*b.Points.Cols]}
	return Batch{points, b.Links[from:to], b.Results[from:to]}
}

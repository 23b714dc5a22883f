// Package diffuse holds the edges of a summary graph and spreads labels over them.
package diffuse

import (
	"math"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/vec"
)

// Fan is the number of nodes that stand for one point.
const Fan = 4

// Link is z(x): the nodes nearest to a point, nearest first, with weights
//
//	z_k ~ exp(-2.2 (d_k² - d_1²) / min(d_2², 4 d_1²))
//
// that sum to 1. They depend on ratios of distances, so need no bandwidth. In a
// graph with fewer than Fan nodes the spare places have no weight.
type Link struct {
	Nodes   [Fan]int32
	Weights [Fan]float32
	Dist    float32 // squared, to the nearest node
}

// Locate sets the link of each row of points. The index must have a row.
func Locate(links []Link, points vec.Matrix, index *knn.Index) {
	const tile = 64
	var near [tile * Fan]knn.Neighbor
	var weights [tile * Fan]float32
	for from := 0; from < points.Rows; from += tile {
		n := min(tile, points.Rows-from)
		index.Nearest(near[:n*Fan], points.Slice(from, from+n), Fan)
		for i := range n {
			nearest := near[i*Fan].Dist
			scale := -2.2 / max(min(near[i*Fan+1].Dist, 4*nearest), 1e-12)
			for k := i * Fan; k < (i+1)*Fan; k++ {
				weights[k] = (near[k].Dist - nearest) * scale
				if !(weights[k] > -20) {
					weights[k] = -math.MaxFloat32
				}
			}
			weights[i*Fan] = 0
		}
		vec.Exp(weights[:n*Fan])
		for i := range n {
			link, w := &links[from+i], weights[i*Fan:][:Fan]
			scale := 1 / (w[0] + w[1] + w[2] + w[3])
			for k, neighbor := range near[i*Fan:][:Fan] {
				link.Nodes[k], link.Weights[k] = max(neighbor.Index, 0), w[k]*scale
			}
			link.Dist = near[i*Fan].Dist
		}
	}
}

// LocateAll returns the links of the rows of points, using every core.
func LocateAll(points vec.Matrix, index *knn.Index) []Link {
	links := make([]Link, points.Rows)
	vec.Parallel(points.Rows, 512, func(from, to int) { Locate(links[from:to], points.Slice(from, to), index) })
	return links
}

// Linked reports whether l has nodes. The zero Link has none.
func (l *Link) Linked() bool { return l.Weights[0] > 0 }

// Mix adds to dst the mean of the rows of m at the link's nodes.
func (l *Link) Mix(dst []float32, m vec.Matrix) { vec.Combine(dst, m, l.Nodes[:], l.Weights[:]) }

// Mean returns the mean of values at the link's nodes.
func (l *Link) Mean(values []float32) (mean float32) {
	for k, node := range l.Nodes {
		mean += l.Weights[k] * values[node]
	}
	return mean
}

// Code stores or restores a link into a graph with the given number of nodes.
func (l *Link) Code(c *codec.Coder, nodes int) {
	for k := range Fan {
		codec.Int(c, &l.Nodes[k])
		c.Float(&l.Weights[k])
		c.Check(l.Nodes[k] >= 0 && int(l.Nodes[k]) < max(nodes, 1), "a link leaves the graph")
	}
	c.Float(&l.Dist)
}

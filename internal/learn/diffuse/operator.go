package diffuse

import (
	"math"
	"slices"
	"sync"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

const (
	// floor is the least score. It keeps distant scores from turning denormal.
	floor = 1e-30
	// faint is the share of a node's degree below which an edge is ignored.
	faint = 0.001
	// firm is the share of a node's degree that an edge needs for a label to
	// count as reaching the node through it.
	firm = 0.002
)

// Operator solves the manifold-regularised problem on a graph,
//
//	((1 + tau) D - W) H = B,
//
// by successive over-relaxation. W is the co-occurrence count cubed, which
// weakens the few edges that cross between classes; D holds its row sums; and B
// has a column for each class, with a source at each label. Unlike the harmonic
// solution, H does not flatten when labels are few, and it is linear in them.
// A smaller tau spreads labels further.
type Operator struct {
	starts, cols []int32
	weights      []float32 // of each row's neighbours and itself in one sweep
	scale        []float32 // of each row's source in one sweep
	cutoff       float32   // the weight of a firm edge
}

// Reset prepares o for the given edges, reusing its memory.
func (o *Operator) Reset(e *Edges, tau float32) {
	n := e.Len()
	o.scale = num.Resized(o.scale, n)
	o.cols, o.weights = num.Resized(o.cols, n*(maxDegree+1)), num.Resized(o.weights, n*(maxDegree+1))
	// The cubes lie far enough on that the rows made from them never catch up.
	cubes := o.weights[n:]
	copy(cubes, e.weights)
	vec.MulElems(cubes, e.weights)
	vec.MulElems(cubes, e.weights)
	for node := range n {
		o.scale[node] = vec.Sum(cubes[node*maxDegree:][:maxDegree])
	}
	total := vec.Sum(o.scale)
	// Scores are relative to the mean degree, so that they stay put as counts
	// grow. A node with no edges still needs something on its diagonal.
	mean := max(total/float32(n), 1e-20)
	relax := 2 / (1 + 2*num.Sqrt(2*tau/(1+tau)))
	relax = num.Clamp(relax, 1, 1.95)
	o.cutoff = firm * relax / (1 + tau)
	o.starts = append(o.starts[:0], 0)
	cols, weights, next := o.cols, o.weights, 0
	for node := range int32(n) {
		degree := o.scale[node]
		step := relax / ((1+tau)*degree + 1e-4*tau*mean)
		to, _ := e.Of(node)
		// Comparing bits, as the weights are not negative, leaves no branch to mispredict.
		least := math.Float32bits(faint * degree)
		for k, w := range cubes[int(node)*maxDegree:][:len(to)] {
			cols[next], weights[next] = to[k], w*step
			next += int((least - math.Float32bits(w)) >> 31)
		}
		cols[next], weights[next] = node, 1-relax
		next++
		o.starts = append(o.starts, int32(next))
		o.scale[node] = step * mean
	}
}

// Sources makes b a matrix of the given columns with no sources in it.
func (o *Operator) Sources(b *vec.Matrix, columns int) {
	b.Resize(len(o.scale), columns)
	num.Fill(b.Data, floor)
}

// Add puts a source of the given mass in a column of b.
func (o *Operator) Add(b vec.Matrix, at *Link, column int, mass float32) {
	for k, node := range at.Nodes {
		b.Data[int(node)*b.Cols+column] += mass * at.Weights[k] * o.scale[node]
	}
}

// Solve brings h nearer to the solution for the sources b.
func (o *Operator) Solve(h, b vec.Matrix, sweeps int) {
	// Columns are independent, and a band of them stays in the cache through all its sweeps.
	const band = 32
	if h.Cols <= 3*band {
		for range sweeps {
			vec.Sweep(h, b, o.starts, o.cols, o.weights)
		}
		return
	}
	vec.Parallel(h.Cols, band, func(from, to int) {
		part := bands.Get().(*[2]vec.Matrix)
		defer bands.Put(part)
		for i, m := range [2]vec.Matrix{h, b} {
			part[i].Resize(m.Rows, to-from)
			part[i].View().Copy(m.View().ColRange(from, to))
		}
		o.Solve(part[0], part[1], sweeps)
		h.View().ColRange(from, to).Copy(part[0].View())
	})
}

var bands = sync.Pool{New: func() any { return new([2]vec.Matrix) }}

// Sweeps returns how many sweeps solve the problem from a start at zero.
func Sweeps(tau float32) int { return num.Clamp(int(2.5/num.Sqrt(tau)), 8, 300) }

// Hops takes hops with 0 at some nodes and -1 at the rest. It sets each node that
// hangs from one of the former by firm edges to the number of edges between them.
func (o *Operator) Hops(hops []int32) {
	var waiting []int32
	for node, h := range hops {
		if h < 0 {
			waiting = append(waiting, int32(node))
		}
	}
	for hop, before := int32(0), -1; len(waiting) != before; hop++ {
		before = len(waiting)
		waiting = slices.DeleteFunc(waiting, func(node int32) bool {
			for k := o.starts[node]; k < o.starts[node+1]; k++ {
				if hops[o.cols[k]] == hop && o.weights[k] > o.cutoff {
					hops[node] = hop + 1
					return true
				}
			}
			return false
		})
	}
}

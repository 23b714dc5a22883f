package graph

import (
	"math"
	"slices"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// embedSteps is few on purpose: stopping early keeps the weights off the corners of the simplex,
// where they would cut the graph.
const embedSteps = 10

// embedder finds locally linear weights. It holds scratch space only.
type embedder struct {
	point         []float32
	offsets, gram Matrix
	vectors       Matrix
}

// embed sets z to the point of the simplex that minimises |x - Σ z_k u_k|², where u_k is to.Row(near[k]).
// That is z'Cz, with C the Gram matrix of the offsets u_k - x.
func (e *embedder) embed(z, x []float32, to Matrix, near []int32, unit bool) {
	e.point = append(e.point[:0], x...)
	if unit {
		toUnit(e.point)
	}
	e.offsets.Resize(len(near), len(x))
	e.gram.Resize(len(near), len(near))
	var trace float32
	for j, row := range near {
		offset := e.offsets.Row(j)
		copy(offset, to.Row(int(row)))
		if unit {
			toUnit(offset)
		}
		vec.Axpy(offset, -1, e.point)
		for k := range j + 1 {
			dot := vec.Dot(offset, e.offsets.Row(k))
			e.gram.Row(j)[k], e.gram.Row(k)[j] = dot, dot
		}
		trace += e.gram.Row(j)[j]
	}
	if !unit && trace > 1e-30 {
		vec.Scale(e.gram.Data, 1/trace)
	}
	e.minimize(z)
}

func toUnit(x []float32) {
	if square := vec.Dot(x, x); square > 1e-30 {
		vec.Scale(x, 1/num.Sqrt(square))
	}
}

// minimize runs Nesterov's projected gradient method on z'Cz/2, from equal weights.
func (e *embedder) minimize(z []float32) {
	e.vectors.Resize(4, len(z))
	previous, v, gradient, step := e.vectors.Row(0), e.vectors.Row(1), e.vectors.Row(2), e.vectors.Row(3)
	for j := range z {
		z[j] = 1 / float32(len(z))
	}
	if !vec.Finite(e.gram.Data) {
		return
	}
	copy(previous, z)
	before, now, beta := 0.0, 1.0, float32(1)
	for range embedSteps {
		momentum := float32((before - 1) / now)
		for j := range z {
			v[j] = z[j] + momentum*(z[j]-previous[j])
		}
		copy(previous, z)
		for j := range z {
			gradient[j] = smallDot(e.gram.Row(j), v)
		}
		for ; ; beta *= 2 {
			for j := range z {
				z[j] = v[j] - gradient[j]/beta
			}
			toSimplex(z)
			for j := range z {
				step[j] = z[j] - v[j]
			}
			var curvature float32
			for j, s := range step {
				curvature += s * smallDot(e.gram.Row(j), step)
			}
			if curvature <= beta*smallDot(step, step) {
				break
			}
		}
		if slices.Equal(z, previous) {
			return
		}
		before, now = now, (1+math.Sqrt(1+4*now*now))/2
	}
}

// smallDot is inlined, which beats a kernel call on a handful of values.
func smallDot(a, b []float32) (sum float32) {
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

// toSimplex projects z onto the probability simplex, by Michelot's method.
func toSimplex(z []float32) {
	shift := float32(math.Inf(-1))
	for kept := len(z) + 1; ; {
		sum, count := float32(0), 0
		for _, v := range z {
			if v > shift {
				sum += v
				count++
			}
		}
		if count >= kept || count == 0 {
			break
		}
		kept, shift = count, (sum-1)/float32(count)
	}
	for j, v := range z {
		z[j] = max(v-shift, 0)
	}
}

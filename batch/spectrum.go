package batch

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/linalg"
	"github.com/wickml/wick/internal/num"
	"github.com/wickml/wick/internal/vec"
)

// MaxSpectrum is the most eigenvectors that NewSpectrum finds.
const MaxSpectrum = 2048

// Spectrum holds the smoothest solutions of (D - W) ψ = λ D ψ, a graph's Fourier basis.
type Spectrum struct {
	Values  []float32 // λ, ascending
	Vectors Matrix    // a row for each node and a column ψ for each value, with a degree-weighted mean square of 1
}

// NewSpectrum finds g's count smoothest eigenvectors: by a dense factorisation if they are more than a quarter
// of all, and otherwise by subspace iteration with a Chebyshev filter.
func NewSpectrum(g *graph.Graph, count int) (*Spectrum, error) {
	n := g.Len()
	if count = min(count, n); count < 1 || count > MaxSpectrum {
		return nil, fmt.Errorf("cannot find %d eigenvectors: ask for 1 to %d, or use Poisson, which needs none", count, MaxSpectrum)
	}
	scale := make([]float32, n)
	for i, degree := range g.Degree {
		scale[i] = indicator(degree > 0) / num.Sqrt(max(degree, 1e-30))
	}
	normalized := func(x Matrix) Matrix { return scaleRows(g.Apply(scaleRows(x.Clone(), scale)), scale) }

	var basis Matrix
	var values []float32
	if size := (count + count/4 + 31) &^ 15; 4*count > n && n <= MaxSpectrum || size >= n {
		basis = vec.NewMatrix(n, n)
		for i := range n {
			basis.Row(i)[i] = 1
		}
		values, basis = symmetricEigen(normalized(basis))
		basis = basis.T()
	} else {
		values, basis = iterateSubspace(normalized, n, size, count)
	}
	s := &Spectrum{Values: values[:count], Vectors: basis.T().Slice(0, count).T()}
	for k, v := range s.Values {
		s.Values[k] = max(1-v, 0)
	}
	vec.Scale(scaleRows(s.Vectors, scale).Data, num.Sqrt(vec.Sum(g.Degree)))
	return s, nil
}

// iterateSubspace returns size eigenpairs of an n × n operator with a spectrum in [-1, 1], of which
// the count largest are accurate.
func iterateSubspace(apply func(Matrix) Matrix, n, size, count int) (values []float32, basis Matrix) {
	basis = vec.NewMatrix(n, size)
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range basis.Data {
		basis.Data[i] = rng.Float32() - 0.5
	}
	for range 30 {
		squares, axes := symmetricEigen(linalg.Gram(basis))
		for k, square := range squares {
			vec.Scale(axes.Row(k), 1/num.Sqrt(max(square, 1e-6*squares[0], 1e-30)))
		}
		basis = product(basis, axes.T())
		small := vec.NewMatrix(size, size)
		vec.MulAddT(small, basis, apply(basis))
		previous := values
		values, axes = symmetricEigen(small)
		basis = product(basis, axes.T())
		if previous != nil && values[count-1]-previous[count-1] < 1e-3*(1-values[count-1])+1e-6 {
			break
		}
		basis = chebyshev(apply, basis, min(values[size-1], 0.9999))
	}
	return values, basis
}

// chebyshev applies a polynomial of the operator that stays within ±1 on [-1, cut] and grows to about 100 at 1,
// which is as much as a float32 basis can bear.
func chebyshev(apply func(Matrix) Matrix, x Matrix, cut float32) Matrix {
	half, middle := (cut+1)/2, (cut-1)/2
	degree := min(200, 1+int(math.Acosh(100)/math.Acosh(float64((1-middle)/half))))
	var before Matrix
	for step := range degree {
		next := apply(x)
		vec.Axpy(next.Data, -middle, x.Data)
		vec.Scale(next.Data, min(float32(step+1), 2)/half)
		if step > 0 {
			vec.Axpy(next.Data, -1, before.Data)
		}
		before, x = x, next
	}
	return x
}

package batch

import (
	"fmt"

	"gonum.org/v1/gonum/lapack"

	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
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
		values, basis = symmetricEigen(normalized(basis), lapack.EVCompute)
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

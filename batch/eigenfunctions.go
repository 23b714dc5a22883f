package batch

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/lapack"

	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

const (
	histogramBins = 50
	mostAxes      = 128
)

// Eigenfunctions approximates the smoothest eigenvectors of a graph Laplacian without a graph (Fergus, Weiss
// and Torralba, 2009). It takes the principal axes to be independent, and on each solves
//
//	(D̃ - P W P) g = σ P D̂ g
//
// over a histogram P, where W is a Gaussian affinity between the bins, and D̃ and D̂ hold the column sums of P W P
// and P W. The scores are sums of functions of one axis each, so it is quick but cannot follow a curved manifold.
type Eigenfunctions struct {
	x         Matrix
	axes      Matrix
	functions []eigenfunction // smoothest first
}

// eigenfunction interpolates values at even steps along one axis.
type eigenfunction struct {
	axis      int
	low, step float32
	values    []float32
	sigma     float32
}

// NewEigenfunctions finds the count smoothest eigenfunctions of x's density; 0 means 100. It retains x.
func NewEigenfunctions(x Matrix, count int, seed uint64) *Eigenfunctions {
	e := &Eigenfunctions{x: x}
	_, e.axes, _ = linalg.PCA(x, min(x.Cols, mostAxes), seed)
	rotated := linalg.Product(x, e.axes).T()
	var widest float32
	for axis := range rotated.Rows {
		along := rotated.Row(axis)
		slices.Sort(along)
		inner := along[len(along)/40 : len(along)-len(along)/40]
		if span := inner[len(inner)-1] - inner[0]; span > 0 {
			widest = cmp.Or(widest, span)
			e.functions = append(e.functions, axisFunctions(axis, inner, widest/20)...)
		}
	}
	slices.SortStableFunc(e.functions, func(a, b eigenfunction) int { return cmp.Compare(a.sigma, b.sigma) })
	e.functions = e.functions[:min(len(e.functions), cmp.Or(count, 100))]
	return e
}

// axisFunctions returns the eigenfunctions, but for the constant one, of the sorted values along an axis.
// Each has a mean square of 1.
func axisFunctions(axis int, along []float32, width float32) (functions []eigenfunction) {
	low, step := along[0], (along[len(along)-1]-along[0])/(histogramBins-1)
	// Each bin gets 0.1 before normalising, which keeps gaps from cutting the axis.
	const total = 1 + 0.1*histogramBins
	density := slices.Repeat([]float32{0.1 / total}, histogramBins)
	for _, v := range along {
		density[min(int((v-low)/step+0.5), histogramBins-1)] += 1 / (total * float32(len(along)))
	}
	// D̃ = P D̂, so the g are D̃^-½ times the eigenvectors of D̃^-½ P W P D̃^-½, whose eigenvalues are 1 - σ.
	affinity := vec.NewMatrix(histogramBins, histogramBins)
	scale := make([]float32, histogramBins)
	for a := range histogramBins {
		for b := range histogramBins {
			gap := float64(float32(a-b) * step / width)
			affinity.Row(a)[b] = density[a] * density[b] * float32(math.Exp(-gap*gap/2))
		}
		scale[a] = 1 / num.Sqrt(vec.Sum(affinity.Row(a)))
	}
	scaleColumns(affinity, scale)
	scaleRows(affinity, scale)
	values, vectors := symmetricEigen(affinity, lapack.EVCompute)
	for k := 1; k < len(values) && values[k] > 1e-4; k++ {
		g := vectors.Row(k)
		vec.MulElems(g, scale)
		vec.Scale(g, 1/num.Sqrt(vec.WeightedSqDist(g, make([]float32, len(g)), density)))
		functions = append(functions, eigenfunction{axis, low, step, g, 1 - values[k]})
	}
	return functions
}

// Basis returns the value of each eigenfunction at each row of x, and their eigenvalues σ.
func (e *Eigenfunctions) Basis(x Matrix) (u Matrix, sigma []float32) {
	u = vec.NewMatrix(x.Rows, len(e.functions))
	vec.Parallel(x.Rows, 1024, func(from, to int) {
		rotated := linalg.Product(x.Slice(from, to), e.axes)
		for i := range rotated.Rows {
			for k, f := range e.functions {
				at := (rotated.Row(i)[f.axis] - f.low) / f.step
				if !(at > 0) {
					at = 0
				}
				at = min(at, histogramBins-1)
				bin := min(int(at), histogramBins-2)
				u.Row(from + i)[k] = f.values[bin] + (at-float32(bin))*(f.values[bin+1]-f.values[bin])
			}
		}
	})
	for _, f := range e.functions {
		sigma = append(sigma, f.sigma)
	}
	return u, sigma
}

// Fit returns f = U a + b, with U the eigenfunctions and b a free intercept, where
//
//	(diag(σ) + λ Ul'Ul) a = λ Ul'Y,   λ = min(σ)/15.
func (e *Eigenfunctions) Fit(labels Labels) (Model, error) {
	if err := labels.check(e.x.Rows); err != nil {
		return nil, err
	}
	u, sigma := e.Basis(vec.Select(e.x, labels.Rows))
	penalty := vec.NewMatrix(len(sigma), len(sigma))
	for k, s := range sigma {
		penalty.Row(k)[k] = 15 * s / max(sigma[0], 1e-6)
	}
	y := labels.balanced()
	a, center, err := ridge(u, y, penalty)
	if err != nil {
		return nil, err
	}
	return withIntercept(func(x Matrix) Matrix {
		u, _ := e.Basis(x)
		return linalg.Product(u, a)
	}, a, center, linalg.ColumnMeans(y)), nil
}

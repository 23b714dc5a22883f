package batch_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/wickml/wick/batch"
	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/vec"
)

// In these tests the first 12 of 60 points are labelled, four with each of three classes.

func top(m *mat.Dense) mat.Matrix    { return m.Slice(0, 12, 0, m.RawMatrix().Cols) }
func bottom(m *mat.Dense) mat.Matrix { return m.Slice(12, 60, 0, m.RawMatrix().Cols) }

func constant(rows, cols int, v float64) *mat.Dense {
	return mat.NewDense(rows, cols, slices.Repeat([]float64{v}, rows*cols))
}

func TestGFHFMatchesItsFormula(t *testing.T) {
	onRandomGraphs(t, func(t *testing.T, _ batch.Matrix, g *graph.Graph, labels batch.Labels) {
		w, y := weightsOf(g), labelMatrix(60, labels)
		var f mat.Dense
		f.Stack(top(y), solve(t, laplacian(w).Slice(12, 60, 12, 60), mul(bottom(w), y)))
		checkClose(t, must(batch.GFHF(g, labels)), massNormalized(&f, eye(60)), 1e-3)
	})
}

func TestLGCMatchesItsFormula(t *testing.T) {
	onRandomGraphs(t, func(t *testing.T, _ batch.Matrix, g *graph.Graph, labels batch.Labels) {
		checkClose(t, must(batch.LGC(g, labels, 0)), massNormalized(mul(propagation(t, g, 0.01), labelMatrix(60, labels)), eye(60)), 1e-3)
	})
}

func TestPoissonMatchesItsFormula(t *testing.T) {
	onRandomGraphs(t, func(t *testing.T, _ batch.Matrix, g *graph.Graph, labels batch.Labels) {
		w, y := weightsOf(g), labelMatrix(60, labels)
		b := plus(y, -1, mul(sums(y, 1), constant(60, 3, 1.0/3)))
		b.Scale(1.0/12, b)
		zeroMean := mul(sums(w, 1), constant(60, 60, 1), sums(w, 1))
		u := solve(t, plus(laplacian(w), 1, zeroMean), b)
		kappa := math.Sqrt(2.0 / 3)
		for i := range 60 {
			kappa /= math.Pow(mat.Norm(u.RowView(i), 2), 1.0/60)
		}
		checkClose(t, must(batch.Poisson(g, labels)), plus(constant(60, 3, 1.0/3), kappa, u), 0.02)
	})
}

func TestVisualRankMatchesItsFormula(t *testing.T) {
	onRandomGraphs(t, func(t *testing.T, _ batch.Matrix, g *graph.Graph, labels batch.Labels) {
		w, restart := weightsOf(g), mul(labelMatrix(60, labels), constant(3, 1, 0.15/12))
		_, scores, err := batch.Rerank(g, 12, batch.ByVisualRank)
		checkClose(t, batch.Matrix{Rows: 60, Cols: 1, Data: must(scores, err)}, solve(t, plus(eye(60), -0.85, mul(w, sums(w, -1))), restart), 1e-3)
	})
}

// gaussian returns the exact kernel matrix of x.
func gaussian(x batch.Matrix, gamma float32) *mat.Dense {
	k := mat.NewDense(x.Rows, x.Rows, nil)
	k.Apply(func(i, j int, _ float64) float64 { return math.Exp(-float64(gamma * vec.SqDist(x.Row(i), x.Row(j)))) }, k)
	return k
}

// energy returns the Laplacian of w over its mean degree.
func energy(w *mat.Dense) *mat.Dense {
	l := laplacian(w)
	l.Scale(60/mat.Sum(w), l)
	return l
}

// centering subtracts the mean of the labelled rows from each of them, and zeroes the other rows.
func centering() *mat.Dense {
	c := mat.NewDense(60, 60, nil)
	c.Slice(0, 12, 0, 12).(*mat.Dense).Copy(plus(eye(12), -1, constant(12, 12, 1.0/12)))
	return c
}

// withMean moves each column of f to the mean 1/3.
func withMean(f *mat.Dense) *mat.Dense {
	return plus(plus(f, -1, mul(constant(60, 60, 1.0/60), f)), 1, constant(60, 3, 1.0/3))
}

// With every point a centre, LapRLS is the original f = K a, a = (J K + γA I + γI L K)⁻¹ y, here with an intercept.
func TestLapRLSMatchesItsFormula(t *testing.T) {
	onRandomGraphs(t, func(t *testing.T, x batch.Matrix, g *graph.Graph, labels batch.Labels) {
		kernel := must(graph.NewKernel(x, 0.5))
		k, j := gaussian(x, kernel.Gamma), centering()
		f := mul(k, solve(t, plus(mul(plus(j, 1, energy(weightsOf(g))), k), 0.01, eye(60)), mul(j, labelMatrix(60, labels))))
		m := must(batch.NewManifold(x, g, kernel, batch.ManifoldOptions{Ambient: 0.01, Intrinsic: 1}))
		checkClose(t, must(m.LapRLS(labels))(x), withMean(f), 2e-3)

		first := f.Slice(0, 60, 0, 1).(*mat.Dense)
		want := plus(first, 1, constant(60, 1, 1.0/3-mat.Sum(top(first))/12))
		checkClose(t, must(m.Regress(batch.Targets{Rows: labels.Rows, Values: slices.Repeat([]float32{1, 0, 0}, 4)}))(x), want, 2e-3)
	})
}

func TestPVMMatchesItsFormula(t *testing.T) {
	x, labels := cloud(1)
	kernel := must(graph.NewKernel(x.Slice(0, 20), 1))
	k := gaussian(x, kernel.Gamma)
	h, inner, y := k.Slice(0, 60, 0, 20), plus(k.Slice(0, 20, 0, 20), 0.001, eye(20)), labelMatrix(60, labels)
	w := mul(h, solve(t, inner, h.T()))
	a := solve(t, plus(mul(h.T(), plus(sums(y, 1), 0.1, energy(w)), h), 0.01, inner), mul(h.T(), y))
	checkClose(t, must(must(batch.NewPVM(x, kernel, batch.ManifoldOptions{})).Fit(labels))(x), massNormalized(mul(h, a), eye(60)), 2e-3)
}

// The squared hinge is least squares on the labels inside the margin, so the solution must reproduce itself.
func TestLapSVMMatchesItsFormula(t *testing.T) {
	onRandomGraphs(t, func(t *testing.T, x batch.Matrix, g *graph.Graph, labels batch.Labels) {
		kernel := must(graph.NewKernel(x, 0.5))
		scores := must(must(batch.NewManifold(x, g, kernel, batch.ManifoldOptions{Intrinsic: 0.05})).LapSVM(labels))(x)
		center := plus(eye(60), -1, constant(60, 60, 1.0/60))
		k := mul(center, gaussian(x, kernel.Gamma), center)
		for class := range 3 {
			inside, y := mat.NewDense(60, 60, nil), mat.NewDense(60, 1, nil)
			for i, c := range labels.Class {
				if score := scores.Row(i)[class]; c == class && score < 1 || c != class && score > 0 {
					inside.Set(i, i, 1)
					y.Set(i, 0, labelMatrix(60, labels).At(i, class)-1.0/3)
				}
			}
			f := mul(k, solve(t, plus(mul(plus(inside, 0.05, energy(weightsOf(g))), k), 0.01, eye(60)), y))
			checkClose(t, scores.T().Slice(class, class+1), plus(f, 1, constant(60, 1, 1.0/3)).T(), 5e-3)
		}
	})
}

func TestInductionMatchesItsFormula(t *testing.T) {
	x, labels := cloud(1)
	subset, opt := x.Slice(0, 20), graph.Options{K: 4}
	z := densify(graph.NewAnchors(subset, opt).Weigh(x))
	rest, y := z.Slice(20, 60, 0, 20), labelMatrix(20, labels)
	system := plus(laplacian(plus(weightsOf(graph.KNN(subset, opt)), 1, mul(rest.T(), rest))), 100, sums(y, 1))
	f := massNormalized(solve(t, system, y), plus(eye(20), 1, sums(rest.T(), 1)))
	checkClose(t, must(batch.Induction(x, []int{3, 12, 13, 14, 15, 16, 17, 18, 19}, labels, opt))(x), mul(z, f), 1e-3)
}

func TestHarmonicMixturesMatchesItsFormula(t *testing.T) {
	onRandomGraphs(t, func(t *testing.T, x batch.Matrix, g *graph.Graph, labels batch.Labels) {
		mixture := batch.NewMixture(x, graph.Centers(x, 10, 1))
		r, w, y := densify(mixture.Responsibilities(x)), weightsOf(g), labelMatrix(60, labels)
		ru, rl, epsilon := bottom(r), top(r), 0.01*mat.Sum(w)/60
		a := solve(t, plus(mul(ru.T(), laplacian(w).Slice(12, 60, 12, 60), ru), epsilon, mul(rl.T(), rl)),
			plus(mul(ru.T(), bottom(w), y), epsilon, mul(r.T(), y)))
		a.Apply(func(_, _ int, v float64) float64 { return min(max(v, 0), 1) }, a)
		checkClose(t, must(batch.HarmonicMixtures(x, g, mixture, labels))(x), mul(r, massNormalized(a, sums(r.T(), 1))), 1e-3)
	})
}

func TestEigenfunctionsMatchTheirFormula(t *testing.T) {
	x, labels := cloud(1)
	e := batch.NewEigenfunctions(x, 8, 1)
	basis, sigma := e.Basis(x)
	u, j, lambda := dense(basis), centering(), float64(sigma[0])/15
	a := solve(t, plus(sums(dense(batch.Matrix{Rows: 8, Cols: 1, Data: sigma}), 1), lambda, mul(u.T(), j, u)), mul(u.T(), j, labelMatrix(60, labels)))
	a.Scale(lambda, a)
	f := mul(u, a)
	checkClose(t, must(e.Fit(labels))(x), plus(plus(f, -1, mul(constant(60, 12, 1.0/12), top(f))), 1, constant(60, 3, 1.0/3)), 1e-3)
}

// On a uniform interval the eigenfunctions are cosines.
func TestEigenfunctionsOfAnInterval(t *testing.T) {
	x := vec.NewMatrix(2000, 1)
	for i := range x.Data {
		x.Data[i] = float32(i)
	}
	u, _ := batch.NewEigenfunctions(x, 3, 1).Basis(x)
	for k := range 3 {
		var match float64
		for i := 50; i < 1950; i++ {
			match += float64(u.Row(i)[k]) * math.Sqrt2 * math.Cos(math.Pi*float64((k+1)*(i-50))/1900) / 1900
		}
		if math.Abs(math.Abs(match)-1) > 0.05 {
			t.Errorf("eigenfunction %d: its product with the cosine is %.3f", k, match)
		}
	}
}

func TestSpectrumMatchesADenseFactorisation(t *testing.T) {
	x, _ := moons(100, 1)
	g := graph.KNN(x, graph.Options{})
	w := weightsOf(g)
	var eigen mat.EigenSym
	eigen.Factorize(mat.NewSymDense(200, mul(sums(w, -0.5), laplacian(w), sums(w, -0.5)).RawMatrix().Data), false)
	for _, count := range []int{10, 200} {
		s := must(batch.NewSpectrum(g, count))
		values := batch.Matrix{Rows: count, Cols: 1, Data: s.Values}
		checkClose(t, values, mat.NewDense(count, 1, eigen.RawValues()[:count]), 1e-3)
		checkClose(t, s.Vectors, plus(mul(sums(w, -1), w, dense(s.Vectors)), 1, mul(dense(s.Vectors), sums(dense(values), 1))), 1e-3)
	}
}

// At the lasso's solution each eigenvector's product with the residual is at most its penalty, and equal
// to it if the eigenvector is used.
func TestSparseSpectrumMeetsTheLassoConditions(t *testing.T) {
	onRandomGraphs(t, func(t *testing.T, _ batch.Matrix, g *graph.Graph, labels batch.Labels) {
		s := must(batch.NewSpectrum(g, 8))
		psi, y, f := dense(s.Vectors), labelMatrix(60, labels), dense(must(s.Classify(labels)))
		alpha, start, pull := solve(t, psi, f), mul(psi.T(), y), mul(top(psi).T(), top(plus(y, -1, f)))
		cost := func(k int) float64 { return math.Sqrt(float64(s.Values[k] + s.Values[7]/100)) }
		for class := range 3 {
			var penalty float64
			for k := range 8 {
				penalty = max(penalty, math.Abs(start.At(k, class))/cost(k)/128)
			}
			for k := range 8 {
				ratio, a := pull.At(k, class)/(penalty*cost(k)), alpha.At(k, class)
				if math.Abs(ratio) > 1.1 || math.Abs(a) > 1e-4 && math.Abs(ratio-math.Copysign(1, a)) > 0.1 {
					t.Errorf("class %d, eigenvector %d: coefficient %.4f at %.2f of its penalty", class, k, a, ratio)
				}
			}
		}
	})
}

package linalg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/wickml/wick/internal/math/vec"
)

// random returns a matrix whose element i, j is f of i, j and standard normal noise.
func random(rows, cols int, f func(i, j int, noise float64) float64) vec.Matrix {
	rng, m := rand.New(rand.NewPCG(uint64(rows), uint64(cols))), vec.NewMatrix(rows, cols)
	for at := range m.Data {
		m.Data[at] = float32(f(at/cols, at%cols, rng.NormFloat64()))
	}
	return m
}

func plain(_, _ int, noise float64) float64    { return noise }
func decaying(_, j int, noise float64) float64 { return 3 + noise/math.Sqrt(float64(1+j)) }

func product(a, b vec.Matrix) vec.Matrix {
	c := vec.NewMatrix(a.Rows, b.Cols)
	vec.Mul(c, a, b)
	return c
}

func identity(n int) vec.Matrix {
	m := vec.NewMatrix(n, n)
	for i := range n {
		m.Row(i)[i] = 1
	}
	return m
}

func mustBeNear(t *testing.T, name string, got, want vec.Matrix, tolerance float32) {
	t.Helper()
	difference := slices.Clone(got.Data)
	vec.Axpy(difference, -1, want.Data)
	if worst := vec.MaxAbs(difference); !(worst <= tolerance) {
		t.Errorf("%s, %d×%d: off by %g", name, got.Rows, got.Cols, worst)
	}
}

func positiveDefinite(n int) vec.Matrix {
	a := Gram(random(n, n, plain))
	vec.Scale(a.Data, 1/float32(n))
	vec.Axpy(a.Data, 0.1, identity(n).Data)
	return a
}

func TestGram(t *testing.T) {
	for _, shape := range [][2]int{{0, 3}, {3, 0}, {1, 1}, {2100, 17}, {50, 128}, {30, 300}} {
		x := random(shape[0], shape[1], plain)
		g := Gram(x)
		mustBeNear(t, "Gram", g, product(x.T(), x), 5e-6*float32(x.Rows))
		mustBeNear(t, "its transpose", g.T(), g, 0)
	}
}

func TestCholesky(t *testing.T) {
	for _, n := range []int{0, 1, 2, 16, 17, 33, 100, 290} {
		a := positiveDefinite(n)
		f, ok := Cholesky(a.Clone())
		if !ok {
			t.Fatalf("refused a matrix of size %d", n)
		}
		for _, cols := range []int{1, 10, 150} {
			b := random(n, cols, plain)
			x := b.Clone()
			f.Solve(x)
			mustBeNear(t, "Solve", product(a, x), b, 1e-4)
		}
		inverse, diagonal := identity(n), vec.NewMatrix(1, n)
		f.Solve(inverse)
		for i := range n {
			diagonal.Data[i] = inverse.Row(i)[i]
		}
		mustBeNear(t, "InverseDiagonal", vec.Matrix{Rows: 1, Cols: n, Data: f.InverseDiagonal()}, diagonal, 2e-5)
	}
}

func TestCholeskyRefuses(t *testing.T) {
	negative, undefined := positiveDefinite(50), positiveDefinite(50)
	negative.Row(49)[49] = -1
	undefined.Row(3)[40] = float32(math.NaN())
	for name, a := range map[string]vec.Matrix{
		"zero": vec.NewMatrix(3, 3), "singular": Gram(random(10, 50, plain)), "indefinite": negative, "NaN": undefined,
	} {
		if _, ok := Cholesky(a); ok {
			t.Errorf("factored a %s matrix", name)
		}
	}
}

func TestGaussian(t *testing.T) {
	for name, f := range map[string]func(i, j int, noise float64) float64{
		"plain":          plain,
		"far from zero":  func(_, _ int, noise float64) float64 { return 1e4 + noise },
		"tight clusters": func(i, _ int, noise float64) float64 { return float64(i%2*500) + noise },
	} {
		for _, cols := range []int{2, 48} {
			x, centers, gamma := random(130, cols, f), random(37, cols, f), 1/float32(cols)
			x.Row(5)[0] = math.MaxFloat32
			got, want := random(130, 37, plain), vec.NewMatrix(130, 37)
			Gaussian(got, x, NewCenters(centers, gamma))
			for i := range want.Data {
				want.Data[i] = float32(math.Exp(float64(-gamma * vec.SqDist(x.Row(i/37), centers.Row(i%37)))))
			}
			mustBeNear(t, name, got, want, 1e-5)
		}
	}
	Gaussian(vec.NewMatrix(2, 0), vec.NewMatrix(2, 3), NewCenters(vec.Matrix{}, 1))
}

// exactVariances returns all principal variances of x, from a singular value decomposition.
func exactVariances(x vec.Matrix) []float64 {
	d := mat.NewDense(x.Rows, x.Cols, nil)
	d.Apply(func(i, j int, _ float64) float64 { return float64(x.Row(i)[j]) }, d)
	var pc stat.PC
	pc.PrincipalComponents(d, nil)
	variances := pc.VarsTo(nil)
	for i := range variances {
		variances[i] *= float64(x.Rows-1) / float64(x.Rows)
	}
	return variances
}

func TestPCA(t *testing.T) {
	clusters := func(i, _ int, noise float64) float64 { return float64(1+i%2*499) + 0.3*noise }
	scaled := func(by float64) func(i, j int, noise float64) float64 {
		return func(i, j int, noise float64) float64 { return by * decaying(i, j, noise) }
	}
	for name, c := range map[string]struct {
		x          vec.Matrix
		dims, rank int
		tolerance  float64 // of each variance, relative
	}{
		"decaying":            {random(900, 100, decaying), 10, 10, 0.02},
		"all directions":      {random(500, 20, decaying), 64, 20, 1e-4},
		"one column":          {random(50, 1, plain), 8, 1, 1e-4},
		"tight clusters":      {random(2000, 2, clusters), 64, 2, 1e-3},
		"wide tight clusters": {random(600, 60, clusters), 4, 4, 0.2},
		"few wide rows":       {random(9, 4096, decaying), 64, 8, 1e-4},
		"huge":                {random(200, 9, scaled(1e18)), 4, 4, 1e-4},
		"tiny":                {random(200, 9, scaled(1e-18)), 4, 4, 1e-4},
		"low rank":            {product(random(300, 5, plain), random(5, 90, plain)), 20, 5, 1e-4},
		"constant columns": {random(300, 70, func(_, j int, noise float64) float64 {
			return 0.1 + float64(j/67)*noise
		}), 10, 3, 1e-4},
		"identical rows": {random(300, 30, func(_, j int, _ float64) float64 { return 0.1 * float64(j) }), 10, 0, 0},
		"one row":        {random(1, 5, plain), 3, 0, 0},
		"no rows":        {random(0, 5, plain), 3, 0, 0},
	} {
		mean, basis, variances := PCA(c.x, c.dims, 1)
		if len(mean) != c.x.Cols || basis.Rows != c.x.Cols || basis.Cols != c.rank || len(variances) != c.rank {
			t.Errorf("%s: basis is %d×%d with variances %v, want %d directions", name, basis.Rows, basis.Cols, variances, c.rank)
			continue
		}
		if c.rank == 0 {
			continue
		}
		mustBeNear(t, name, Gram(basis), identity(c.rank), 1e-5)
		centered := c.x.Clone()
		for i := range centered.Rows {
			vec.Axpy(centered.Row(i), -1, mean)
		}
		projected := product(centered, basis).T()
		for j, want := range exactVariances(c.x)[:c.rank] {
			var along float64
			for _, v := range projected.Row(j) {
				along += float64(v) * float64(v) / float64(c.x.Rows)
			}
			if !(math.Abs(along/want-1) < c.tolerance && math.Abs(float64(variances[j])/along-1) < 1e-3) {
				t.Errorf("%s: direction %d has variance %g, said to be %g, want %g", name, j, along, variances[j], want)
			}
		}
	}
}

func TestCoresChangeNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	x := random(1300, 140, decaying)
	run := func(cores int) [2]vec.Matrix {
		runtime.GOMAXPROCS(cores)
		_, basis, _ := PCA(x, 8, 1)
		f, _ := Cholesky(Gram(x))
		return [2]vec.Matrix{basis, {Data: f.InverseDiagonal()}}
	}
	if !reflect.DeepEqual(run(1), run(5)) {
		t.Error("results differ between 1 and 5 cores")
	}
}

func reportGFLOPS(b *testing.B, flops int) {
	b.ReportMetric(float64(flops)*float64(b.N)/float64(b.Elapsed()), "GFLOPS")
}

func BenchmarkPCA(b *testing.B) {
	for _, cols := range []int{784, 4096} {
		b.Run(fmt.Sprintf("4096x%d", cols), func(b *testing.B) {
			x := random(4096, cols, decaying)
			for b.Loop() {
				PCA(x, 64, 1)
			}
		})
	}
}

func BenchmarkGram(b *testing.B) {
	x := random(16384, 1024, plain)
	for b.Loop() {
		Gram(x)
	}
	reportGFLOPS(b, x.Rows*x.Cols*x.Cols)
}

func BenchmarkCholesky(b *testing.B) {
	for _, n := range []int{500, 2048} {
		a := positiveDefinite(n)
		f, _ := Cholesky(a.Clone())
		b.Run(fmt.Sprint("factor/", n), func(b *testing.B) {
			for b.Loop() {
				Cholesky(a.Clone())
			}
			reportGFLOPS(b, n*n*n/3)
		})
		b.Run(fmt.Sprint("inverse/", n), func(b *testing.B) {
			for b.Loop() {
				f.InverseDiagonal()
			}
			reportGFLOPS(b, n*n*n/3)
		})
		b.Run(fmt.Sprint("solve/", n), func(b *testing.B) {
			x := random(n, 16, plain)
			for b.Loop() {
				f.Solve(x.Clone())
			}
			reportGFLOPS(b, 2*n*n*16)
		})
	}
}

func BenchmarkGaussian(b *testing.B) {
	x, dst := random(256, 64, plain), vec.NewMatrix(256, 2048)
	for name, gamma := range map[string]float32{"expanded": 0.01, "direct": 10} {
		b.Run(name, func(b *testing.B) {
			c := NewCenters(random(2048, 64, plain), gamma)
			for b.Loop() {
				Gaussian(dst, x, c)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*x.Rows), "ns/point")
		})
	}
}

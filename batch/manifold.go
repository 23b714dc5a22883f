package batch

import (
	"cmp"
	"fmt"

	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/vec"
)

// ManifoldOptions adjust NewManifold and NewPVM.
type ManifoldOptions struct {
	Ambient   float32 // γA, the weight of the kernel norm; 0 means 0.01
	Intrinsic float32 // γI, the weight of smoothness along the graph; 0 means 1
}

// Manifold is manifold regularization (Belkin, Niyogi and Sindhwani, 2006). Its methods minimise
//
//	Σ loss(f(x_i), y_i) + γA |f|²_K + γI f'(D - W)f / mean degree
//
// over f(x) = φ(x)'w + b, where φ holds a kernel's Nyström features. With every point as a centre that is
// the original method; with m centres it costs n m² instead of n³. A Manifold holds all that does not
// depend on the labels, so it serves many sets of them, also concurrently.
type Manifold struct {
	kernel   *graph.Kernel
	features Matrix    // Φ, a row for each point
	mean     []float32 // of Φ's rows
	penalty  Matrix    // R: both regularisers together are w'Rw
	pinned   bool      // the caller set a weight
}

// NewManifold prepares to learn on the rows of x, which are g's nodes. If g is nil there is no graph term,
// and the methods learn from the labels alone.
func NewManifold(x Matrix, g *graph.Graph, kernel *graph.Kernel, opt ManifoldOptions) (*Manifold, error) {
	if g != nil && g.Len() != x.Rows {
		return nil, fmt.Errorf("the graph has %d nodes for %d points", g.Len(), x.Rows)
	}
	m, err := newManifold(x, kernel, opt)
	if err == nil && g != nil {
		// Where manifolds cross, no function of x can agree with the points that hang from both.
		m.addEnergy(cmp.Or(g.Core, g), cmp.Or(opt.Intrinsic, 1))
	}
	return m, err
}

func newManifold(x Matrix, kernel *graph.Kernel, opt ManifoldOptions) (*Manifold, error) {
	features, err := kernel.Features(x)
	if err != nil {
		return nil, err
	}
	size := features.Cols
	m := &Manifold{kernel: kernel, features: features, penalty: vec.NewMatrix(size, size), pinned: opt != ManifoldOptions{}}
	m.mean = linalg.ColumnMeans(m.features)
	for k := range size {
		m.penalty.Row(k)[k] = cmp.Or(opt.Ambient, 0.01)
	}
	return m, nil
}

// addEnergy adds weight Φ'(D - W)Φ / mean degree to the penalty.
func (m *Manifold) addEnergy(g *graph.Graph, weight float32) {
	laplacian, size := g.Laplacian(0), m.features.Cols
	var joined float32
	for _, degree := range g.Degree {
		joined += indicator(degree > 0)
	}
	weight *= joined / max(vec.Sum(g.Degree), 1e-20)
	vec.Parallel(size, 64, func(from, to int) {
		columns, rough := vec.NewMatrix(g.Len(), to-from), vec.NewMatrix(g.Len(), to-from)
		for i := range g.Len() {
			copy(columns.Row(i), m.features.Row(i)[from:to])
		}
		laplacian.MulAdd(rough, columns)
		vec.Scale(rough.Data, weight)
		vec.Flush(rough.Data)
		vec.MulAddT(m.penalty.Slice(from, to), rough, m.features)
	})
}

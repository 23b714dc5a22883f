package batch

import (
	"cmp"
	"errors"

	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/sparse"
	"github.com/wickml/wick/internal/math/vec"
)

// AGROptions adjust AGR.
type AGROptions struct {
	Gamma     float32 // the weight of smoothness against fit; 0 means 0.01
	Tolerance float32 // of the solver; 0 means 1e-5
}

// AGR is anchor graph regularization (Liu, He and Chang, 2010). It returns the scores A of g's anchors,
//
//	A = (Zl'Zl + γ (T - T Λ⁻¹ T) + 1e-6 I)⁻¹ Zl'Y,   T = Z'Z,
//
// after class-mass normalisation. Any point x then scores z(x)'A: see [OnAnchors].
// The system is solved by sparse products, so no anchors × anchors matrix is ever dense.
func AGR(g *graph.Graph, labels Labels, opt AGROptions) (Matrix, error) {
	if g.Z == nil {
		return Matrix{}, errors.New("AGR needs an anchor graph")
	}
	if err := labels.check(g.Len()); err != nil {
		return Matrix{}, err
	}
	gamma, t, size := cmp.Or(opt.Gamma, 0.01), g.Reduced.Edges, g.Reduced.Degree
	zl := g.Z.Select(labels.Rows)
	fit := sparse.Product(zl.Scaled(labels.weight).T(), zl)
	near := sparse.Sum(1, sparse.Sum(1, fit, gamma, t), 1e-6, sparse.Diagonal(ones(t.Rows)))
	far := t.Scaled(func(k int) float32 { return -gamma / max(size[k], 1e-20) })

	system := near.System()
	for k := range far.Rows {
		cols, values := far.Row(k)
		_, weights := t.Row(k)
		for e, j := range cols {
			system.Diagonal[j] += values[e] * weights[e]
		}
	}
	system.MulAdd = func(dst, x Matrix) {
		near.MulAdd(dst, x)
		t.MulAdd(dst, far.Apply(x))
	}
	scores := vec.NewMatrix(t.Rows, labels.Classes)
	if err := system.Solve(scores, sources(g.Z, labels, labels.weight), cmp.Or(opt.Tolerance, tolerance)); err != nil {
		return Matrix{}, err
	}
	labels.normalizeMass(scores, size)
	return scores, nil
}

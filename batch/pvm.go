package batch

import (
	"cmp"

	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/vec"
)

// PVM is the prototype vector machine (Zhang, Kwok and Parvin, 2009), in which one set of prototypes, a kernel's
// centres U, spans both the classifier and the graph. With H = K(x, U) and Km = K(U, U), the scores are H a:
//
//	a = (Hl'Hl + γI (H'DH - H'H Km⁻¹ H'H) / mean degree + γA Km)⁻¹ Hl'Y,
//
// followed by class-mass normalisation. The middle term is the energy on the Nyström graph. The paper's last term
// sums f² over the unlabelled points; the kernel norm does the same work without growing with their number.
type PVM struct{ manifold *Manifold }

// NewPVM prepares to learn on the rows of x. The kernel should have the width [graph.Narrow].
// An opt.Intrinsic of 0 means 0.1.
func NewPVM(x Matrix, kernel *graph.Kernel, opt ManifoldOptions) (*PVM, error) {
	m, err := newManifold(x, kernel, opt)
	if err != nil {
		return nil, err
	}
	m.addEnergy(graph.Nystrom(m.features), cmp.Or(opt.Intrinsic, 0.1))
	return &PVM{m}, nil
}

// Fit learns from the labels.
func (p *PVM) Fit(labels Labels) (Model, error) {
	m := p.manifold
	if err := labels.check(m.features.Rows); err != nil {
		return nil, err
	}
	w, err := leastSquares(vec.Select(m.features, labels.Rows), labels.oneHot(), m.penalty)
	if err != nil {
		return nil, err
	}
	scaleColumns(w, labels.massScale(linalg.Product(m.features, w), ones(m.features.Rows)))
	return m.kernel.Function(w), nil
}

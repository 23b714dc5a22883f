package batch

import (
	"cmp"

	"github.com/wickml/wick/batch/graph"
)

// NewPVM prepares the prototype vector machine (Zhang, Kwok and Parvin, 2009), in which one set of prototypes,
// the kernel's centres, spans both the classifier and the graph. With H = K(x, U) and f = H a, its regulariser is
//
//	γI a'(H'DH - H'H K(U, U)⁻¹ H'H)a / mean degree + γA |f|²_K,
//
// the energy on the Nyström graph. The paper's second term is the sum of f² over unlabelled points; the kernel
// norm does the same work without growing with their number. Fit it with [Manifold.LapRLS].
func NewPVM(x Matrix, kernel *graph.Kernel, opt ManifoldOptions) (*Manifold, error) {
	m, err := newManifold(x, kernel, opt)
	if err != nil {
		return nil, err
	}
	// The energy of a dense graph grows with the number of points, and would soon drown the labels.
	m.addEnergy(graph.Nystrom(m.features), cmp.Or(opt.Intrinsic, 1)/float32(x.Rows))
	return m, nil
}

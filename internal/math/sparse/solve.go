package sparse

import (
	"errors"

	"github.com/wickml/wick/internal/math/vec"
)

// ErrDiverged is returned by Solve when the system is not positive definite to working precision.
var ErrDiverged = errors.New("the linear system is singular or indefinite")

const (
	// panel is the number of columns solved together: the width at which vec.Combine is fastest.
	panel    = 16
	maxSteps = 20000
)

// System is a symmetric positive definite matrix A, known through its products.
type System struct {
	MulAdd   func(dst, x vec.Matrix) // dst += A x; called concurrently
	Diagonal []float32               // A's diagonal, or an estimate of it: the preconditioner
}

// System returns m, which must be symmetric and positive definite, as a System.
func (m *Matrix) System() System {
	diagonal := make([]float32, m.Rows)
	for i := range diagonal {
		diagonal[i] = m.At(i, i)
	}
	return System{MulAdd: m.MulAdd, Diagonal: diagonal}
}

// Solve improves x, which holds a first guess, until the residual of A x = b is at most tolerance times b,
// both in the norm that the diagonal gives. Unknowns whose diagonal is zero keep their guess.
func (s System) Solve(x, b vec.Matrix, tolerance float32) error {
	inverse := make([]float32, b.Rows*panel)
	for i, d := range s.Diagonal {
		if d > 1e-30 {
			for j := range panel {
				inverse[i*panel+j] = 1 / d
			}
		}
	}
	errs := make([]error, b.Cols/panel+1)
	vec.Parallel(b.Cols, panel, func(from, to int) {
		xs, bs := vec.NewMatrix(b.Rows, panel), vec.NewMatrix(b.Rows, panel)
		for i := range b.Rows {
			copy(xs.Row(i), x.Row(i)[from:to])
			copy(bs.Row(i), b.Row(i)[from:to])
		}
		errs[from/panel] = s.conjugateGradients(xs, bs, inverse, tolerance)
		for i := range b.Rows {
			copy(x.Row(i)[from:to], xs.Row(i))
		}
	})
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// conjugateGradients treats the columns as one long vector. They share A's spectrum, so that has the
// same bound on the steps as separate solves, and each update is one kernel call. It overwrites r.
func (s System) conjugateGradients(x, r vec.Matrix, inverse []float32, tolerance float32) error {
	p, q := vec.NewMatrix(x.Rows, panel), vec.NewMatrix(x.Rows, panel)
	precondition := func() float32 {
		copy(q.Data, r.Data)
		vec.MulElems(q.Data, inverse)
		return vec.Dot(r.Data, q.Data)
	}
	goal := tolerance * tolerance * precondition()
	if goal == 0 {
		clear(x.Data)
		return nil
	}
	s.MulAdd(p, x)
	vec.Axpy(r.Data, -1, p.Data)
	size := precondition()
	for range maxSteps {
		if size <= goal {
			return nil
		}
		p, q = q, p
		clear(q.Data)
		s.MulAdd(q, p)
		curvature := vec.Dot(p.Data, q.Data)
		if !(curvature > 0) {
			break
		}
		vec.Axpy(x.Data, size/curvature, p.Data)
		vec.Axpy(r.Data, -size/curvature, q.Data)
		previous := size
		size = precondition()
		vec.Axpy(q.Data, size/previous, p.Data)
	}
	return ErrDiverged
}

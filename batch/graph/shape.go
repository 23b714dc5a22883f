package graph

import (
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/vec"
)

// shape is a point and the covariance of its neighbours.
type shape struct {
	point      []float32
	covariance *mat.SymDense
	inverse    mat.SymDense
	logDet     float64
}

func localShapes(x Matrix, near []Neighbor, size int, seed uint64) []shape {
	if x.Cols > hellingerDims {
		if _, basis, _ := linalg.PCA(x, hellingerDims, seed); basis.Cols > 0 {
			projected := vec.NewMatrix(x.Rows, basis.Cols)
			vec.Mul(projected, x, basis)
			x = projected
		}
	}
	shapes := make([]shape, x.Rows)
	vec.Parallel(x.Rows, 1024, func(from, to int) {
		for i := from; i < to; i++ {
			shapes[i].fit(x, i, present(near[i*size:][:size]))
		}
	})
	return shapes
}

func (s *shape) fit(x Matrix, i int, near []Neighbor) {
	s.point, s.covariance = x.Row(i), mat.NewSymDense(x.Cols, nil)
	points := mat.NewDense(len(near)+1, x.Cols, nil)
	for r, n := range near { // offsets from the point, whose own row stays zero
		for c, v := range x.Row(int(n.Index)) {
			points.Set(r, c, float64(v-s.point[c]))
		}
	}
	if len(near) > 0 {
		stat.CovarianceMatrix(s.covariance, points, nil)
	}
	// The ridge gives thin directions a common variance. Without it the slightest curve would make two
	// patches of one manifold as unlike as two manifolds.
	ridge := 0.03*s.covariance.Trace()/float64(x.Cols) + 1e-30
	for c := range x.Cols {
		s.covariance.SetSym(c, c, s.covariance.At(c, c)+ridge)
	}
	var factor mat.Cholesky
	if factor.Factorize(s.covariance) && factor.InverseTo(&s.inverse) == nil {
		s.logDet = factor.LogDet()
	}
}

func (s *shape) mahalanobis(to []float32) float32 {
	var sum float64
	for a := range s.inverse.SymmetricDim() {
		for b := range s.point {
			sum += s.inverse.At(a, b) * float64(to[a]-s.point[a]) * float64(to[b]-s.point[b])
		}
	}
	return float32(sum)
}

func (s *shape) likeness(other *shape) float32 {
	var mean mat.SymDense
	mean.AddSym(s.covariance, other.covariance)
	mean.ScaleSym(0.5, &mean)
	square := 1.0
	if factor := new(mat.Cholesky); factor.Factorize(&mean) {
		square -= math.Exp(min(0, (s.logDet+other.logDet)/4-factor.LogDet()/2))
	}
	return float32(math.Exp(-square / (2 * hellingerWidth * hellingerWidth)))
}

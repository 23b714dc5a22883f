package graph

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/wickml/wick/internal/linalg"
	"github.com/wickml/wick/internal/vec"
)

const (
	// hellingerDims is the most dimensions in which a few dozen neighbours give a usable covariance.
	hellingerDims  = 8
	hellingerWidth = 0.2
)

// Hellinger returns the multi-manifold graph of Goldberg, Zhu, Singh, Xu and Nowak (2009), whose edges follow
// each of several crossing manifolds and are weak between them.
//
// Every point has the covariance Σ of its 3 ln n neighbours. A greedy cover picks m points whose
// neighbourhoods hold all the rest. Each is joined to the opt.K (by default 1.5 ln m) nearest of them under its
// own Mahalanobis distance, with the weight exp(-H²/(2·0.2²)), where
//
//	H² = 1 - det(Σi)^¼ det(Σj)^¼ / det((Σi + Σj)/2)^½.
//
// The paper drops the other points. Here each hangs by one edge from the cover point most like it, so that it
// gets an answer but cannot bridge two manifolds; the Core is the paper's graph.
//
// Data wider than 8 gives its covariances in its leading
// principal components. opt.Weights is ignored.
func Hellinger(x Matrix, opt Options) *Graph {
	if x.Rows < 2 {
		return FromEdges(x.Rows, nil)
	}
	size := min(x.Rows-1, int(3*math.Log(float64(x.Rows))))
	near := opt.others(x, size)
	shapes := localShapes(x, near, size, opt.Seed)
	cover := greedyCover(near, size)
	k := cmp.Or(opt.K, max(2, int(1.5*math.Log(float64(len(cover))))))
	reach := 4 * k
	candidates := opt.searcher(vec.Select(x, cover)).nearest(x, reach)

	edges := make([][]Edge, x.Rows)
	vec.Parallel(x.Rows, 1024, func(from, to int) {
		for i := from; i < to; i++ {
			var nearest []Neighbor
			for _, c := range present(candidates[i*reach:][:reach]) {
				if j := cover[c.Index]; j != i {
					nearest = append(nearest, Neighbor{Index: int32(j), Dist: shapes[i].mahalanobis(shapes[j].point)})
				}
			}
			slices.SortFunc(nearest, byDistance)
			_, covers := slices.BinarySearch(cover, i)
			count := k
			if !covers {
				count = 3
			}
			for _, n := range nearest[:min(count, len(nearest))] {
				edges[i] = append(edges[i], Edge{i, int(n.Index), shapes[i].likeness(&shapes[n.Index])})
			}
			if !covers && len(edges[i]) > 0 {
				edges[i] = []Edge{slices.MaxFunc(edges[i], func(a, b Edge) int { return cmp.Compare(a.Weight, b.Weight) })}
			}
		}
	})
	var core []Edge
	for _, i := range cover {
		core = append(core, edges[i]...)
	}
	g := FromEdges(x.Rows, slices.Concat(edges...))
	g.Cover, g.Core = cover, FromEdges(x.Rows, core)
	return g
}

// greedyCover returns, in order, points that are in the neighbourhood of no earlier one.
func greedyCover(near []Neighbor, size int) (cover []int) {
	covered := make([]bool, len(near)/size)
	for i := range covered {
		if !covered[i] {
			cover = append(cover, i)
			for _, n := range present(near[i*size:][:size]) {
				covered[n.Index] = true
			}
		}
	}
	return cover
}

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

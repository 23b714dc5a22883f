package batch

import (
	"fmt"
	"math"

	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/sparse"
	"github.com/wickml/wick/internal/math/vec"
)

// mixtureNear is the number of components that share a point; the others' responsibilities are taken as zero.
const mixtureNear = 4

// Mixture is a mixture of Gaussians that share one spherical variance.
type Mixture struct {
	means    *graph.Anchors
	logShare []float32
	variance float32
}

// NewMixture fits the weights and the variance of a mixture with the given means, such as k-means centres, to x.
func NewMixture(x, means Matrix) *Mixture {
	m := &Mixture{means: graph.NewAnchors(means, graph.Options{K: mixtureNear}), logShare: make([]float32, means.Rows)}
	near := m.means.Nearest(x)
	for i := range x.Rows {
		if n := near[i*mixtureNear]; n.Index >= 0 {
			m.logShare[n.Index]++
			m.variance += n.Dist / float32(len(x.Data))
		}
	}
	for k, count := range m.logShare {
		m.logShare[k] = float32(math.Log(float64(count + 1)))
	}
	return m
}

// Responsibilities returns the probability of each component given each row of x.
func (m *Mixture) Responsibilities(x Matrix) *graph.Sparse {
	near := m.means.Nearest(x)
	r, odds := sparse.New(len(m.logShare), len(near)), make([]float32, 0, mixtureNear)
	for i := range x.Rows {
		row := near[i*mixtureNear:][:mixtureNear]
		odds = odds[:0]
		for _, n := range row {
			if n.Index >= 0 {
				odds = append(odds, m.logShare[n.Index]-min((n.Dist-row[0].Dist)/(2*m.variance+1e-30), 30))
			}
		}
		vec.Exp(odds)
		for k, v := range odds {
			r.Add(row[k].Index, v/vec.Sum(odds))
		}
		r.EndRow()
	}
	return r
}

// HarmonicMixtures (Zhu and Lafferty, 2005) seeks the harmonic function among those that give each component
// of a mixture one score, f(x) = Σ p(k|x) a_k. With R the responsibilities of x's rows, which are g's nodes,
//
//	(Ru'Luu Ru + ε Rl'Rl) A = (Ru'Wul + ε Rl') Y.
//
// A is clipped to [0, 1] and class-mass normalised. The term in ε, a hundredth of the mean degree,
// settles components that hold labelled points only.
func HarmonicMixtures(x Matrix, g *graph.Graph, mixture *Mixture, labels Labels) (Model, error) {
	if g.Len() != x.Rows {
		return nil, fmt.Errorf("the graph has %d nodes for %d points", g.Len(), x.Rows)
	}
	if err := labels.check(x.Rows); err != nil {
		return nil, err
	}
	r, free, epsilon := mixture.Responsibilities(x), ones(x.Rows), 0.01*vec.Sum(g.Degree)/float32(x.Rows)
	for _, row := range labels.Rows {
		free[row] = 0
	}
	ru, rl := r.Scaled(func(i int) float32 { return free[i] }), r.Select(labels.Rows)
	rut := ru.T()
	own := sparse.Sum(1+1e-6, sparse.Product(rut, ru.Scaled(func(i int) float32 { return g.Degree[i] })), epsilon, sparse.Product(rl.T(), rl))
	system := own.System()
	system.MulAdd = func(dst, a Matrix) {
		own.MulAdd(dst, a)
		vec.Axpy(dst.Data, -1, rut.Apply(g.Apply(ru.Apply(a))).Data)
	}
	b := sources(r, labels, func(i int) float32 { return epsilon * labels.weight(i) })
	rut.MulAdd(b, g.Apply(labels.onNodes(x.Rows)))
	scores, err := solve(system, b)
	if err != nil {
		return nil, err
	}
	for i, v := range scores.Data {
		scores.Data[i] = min(max(v, 0), 1)
	}
	labels.normalizeMass(scores, r.T().Sums())
	return func(x Matrix) Matrix { return mixture.Responsibilities(x).Apply(scores) }, nil
}

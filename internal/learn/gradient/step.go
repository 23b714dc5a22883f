package gradient

import (
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/summary"
)

const (
	// fan is the number of edges from a point.
	fan = 5
	// The step sizes never change, so that the function can follow a stream that does.
	graphRate, labelRate = 1.25, 0.35
	// longestStep bounds what one step can add to a coefficient.
	longestStep = 4
)

// bound shortens a step that is too long. Ordinary streams take none such.
func bound(step []float32) {
	if length := vec.MaxAbs(step); length > longestStep {
		vec.Scale(step, longestStep/length)
	}
}

// labelStep descends the squared loss of one label.
func (f *Function) labelStep(p *plan, label *evidence.Label) {
	s := &f.scratch
	s.kernels.Resize(1, f.centers.Rows)
	if f.kernel(s.kernels.Data, label.Point) > p.Graph.Far() { // no centre stands for it any more
		return
	}
	f.evaluate(s)
	term, target := s.values.Data, p.targets[label.Class]
	term[label.Class] -= target
	vec.Scale(term, -min(labelRate*target, 1)*label.Mass())
	bound(term)
	f.project(f.coefficients, term, s.kernels.Data)
}

// graphSteps descends the graph term of each point in turn, for at most a round.
func (f *Function) graphSteps(p *plan, points vec.Matrix) {
	var found [roundSize * (fan + 1)]knn.Neighbor
	k := min(fan+1, f.centers.Rows)
	p.Index.Nearest(found[:k*points.Rows], points, k)
	for i := range points.Rows {
		near := found[i*k:][:k]
		f.scratch.kernels.Resize(1, f.centers.Rows)
		if own := f.scratch.kernels.Data; f.gamma*near[0].Dist <= slack { // the point is a centre
			copy(own, f.gram.Row(int(near[0].Index)))
			near = near[1:]
		} else {
			f.kernel(own, points.Row(i))
			near = near[:min(k, fan)]
		}
		if len(near) > 0 && near[0].Dist <= p.Graph.Far() {
			f.graphStep(p, near)
		}
	}
}

// graphStep pulls together the values at a point and at its neighbours. The scratch
// kernels must hold the point's alone.
func (f *Function) graphStep(p *plan, near []knn.Neighbor) {
	s := &f.scratch
	for _, n := range near {
		s.kernels.Append(f.gram.Row(int(n.Index)))
	}
	f.evaluate(s)
	own, pulls := s.values.Row(0), s.values.Slice(1, 1+len(near))
	for k := range near {
		vec.Axpy(pulls.Row(k), -1, own)
	}
	bound(pulls.Data)
	clear(own)
	weights := edgeWeights(p.Graph, near)
	for k, n := range near {
		vec.Axpy(f.coefficients.Row(int(n.Index)), -p.graphRate*weights[k], pulls.Row(k))
		vec.Axpy(own, p.graphRate*weights[k], pulls.Row(k))
	}
	f.project(f.coefficients, own, s.kernels.Row(0))
}

// edgeWeights returns the weights, which sum to 1, from a point x to its neighbours.
// A node stands for n points drawn from a round Gaussian, with mean c and variance v
// in each of d dimensions. The sum of exp(-|x-y|²/2s) over those points y is then about
//
//	n (1 + v/s)^(-d/2) exp(-|x-c|² / 2(s+v))
//
// In the buffer v is 0.
func edgeWeights(g *summary.Graph, near []knn.Neighbor) [fan]float32 {
	dims, w := float32(g.Nodes().Cols), make([]float32, num.Padded(fan))
	s := edgeWidth(near)
	for k, n := range near {
		v := g.Variance(n.Index) / dims
		w[k] = num.Log(g.Count(n.Index)) - dims/2*num.Log(1+v/s) - n.Dist/(2*(s+v))
	}
	num.Softmax(vec.Matrix{Rows: 1, Cols: len(w), Data: w}, len(near))
	return [fan]float32(w)
}

// edgeWidth returns s from the point's own distances, so that it suits any density.
func edgeWidth(near []knn.Neighbor) float32 {
	return max(near[0].Dist, near[len(near)-1].Dist/3, 1e-12) / 2
}

package gradient

import (
	"math"

	"github.com/wickml/wick/internal/model"
	"github.com/wickml/wick/internal/num"
	"github.com/wickml/wick/internal/vec"
	"github.com/wickml/wick/summary"
)

const (
	fan      = 5  // edges from a point
	tileSize = 64 // steps that are prepared together
)

var (
	graphStep = float32(0.5)
	labelStep = float32(0.5)
	decay     = float32(0.01)
	edgeFall  = float32(2)
	passes    = 8
	perTile   = 16
	memory    = float32(1)
	balance   = float32(1)
)

// Lesson is what has come since the function last learned.
type Lesson struct {
	Graph *summary.Graph // which has taken in Points
	Index *vec.Index     // of the graph's nodes

	Points  vec.Matrix
	Labels  []*model.Label // all that count, oldest first
	Fresh   int            // how many of them, at the end, are new
	Classes int

	Removed bool // a label has gone, or lost its meaning
	Settle  bool // no more points may come to spread the labels
	NoGraph bool // leave out the graph term
}

// Learn takes a step for each point, and revisits labels in between.
func (f *Function) Learn(l Lesson) {
	first := f.centers.Rows == 0
	f.follow(l.Graph, l.Index, l.Classes)
	nodes := f.centers.Rows
	f.age += l.Points.Rows
	f.outdated = f.outdated || l.Removed
	if f.outdated && (l.Settle || f.age >= passes*nodes || len(l.Labels) == 0) {
		clear(f.coefficients.Data)
		clear(f.average.Data)
		f.age, f.outdated, first = 0, false, true
	}
	if len(l.Labels) == 0 {
		return
	}
	fresh := l.Labels[len(l.Labels)-l.Fresh:]
	if !first && l.Classes > 1 {
		f.calibrate(fresh[max(0, len(fresh)-64):], l.Classes)
	}
	weights := classWeights(l.Labels, l.Classes)
	for from := 0; from < len(fresh); from += tileSize {
		f.labelSteps(fresh[from:min(from+tileSize, len(fresh))], weights)
	}
	f.sweep(&l, l.Points, weights)
	if first || l.Settle {
		for range passes {
			f.sweep(&l, f.centers, weights)
		}
	}
}

func classWeights(labels []*model.Label, classes int) []float32 {
	weights := make([]float32, classes)
	for _, l := range labels {
		weights[l.Class]++
	}
	mean := float32(len(labels)) / float32(classes)
	for c, n := range weights {
		weights[c] = num.Pow(mean/max(n, 1), balance)
	}
	return weights
}

func (f *Function) sweep(l *Lesson, points vec.Matrix, weights []float32) {
	nodes := float32(f.centers.Rows)
	for from := 0; from < points.Rows; from += tileSize {
		part := points.Slice(from, min(from+tileSize, points.Rows))
		vec.Scale(f.coefficients.Data, 1-decay*min(float32(part.Rows)/nodes, 1))
		vec.Flush(f.coefficients.Data)
		if !l.NoGraph {
			f.graphSteps(l, part)
		}
		due := make([]*model.Label, min(len(l.Labels), 1+part.Rows*perTile/tileSize))
		for i := range due {
			f.nextLabel = (f.nextLabel + 1) % len(l.Labels)
			due[i] = l.Labels[f.nextLabel]
		}
		f.labelSteps(due, weights)
		rate := min(float32(part.Rows)/(memory*nodes), 1)
		vec.Scale(f.average.Data, 1-rate)
		vec.Axpy(f.average.Data, rate, f.coefficients.Data)
		vec.Flush(f.average.Data)
	}
}

type tile struct {
	rows, values vec.Matrix
	residual     []float32
	near         []vec.Neighbor
}

func (f *Function) labelSteps(labels []*model.Label, weights []float32) {
	t := &f.tile
	t.rows.Resize(1, f.centers.Rows)
	t.values.Resize(1, f.coefficients.Cols)
	for _, l := range labels {
		f.kernel(t.rows.Data, l.Point)
		vec.Mul(t.values, t.rows, f.coefficients)
		miss := t.values.Data
		miss[l.Class]--
		vec.Scale(miss, -min(labelStep*weights[l.Class], 1)*l.Mass()/max(vec.MaxAbs(miss)/2, 1))
		p := f.project(t.rows.Data)
		p.add(f.coefficients, miss)
	}
}

func (f *Function) graphSteps(l *Lesson, points vec.Matrix) {
	t := &f.tile
	t.near = num.Resized(t.near, points.Rows*(fan+1))
	l.Index.Nearest(t.near, points, fan+1)
	for i := range points.Rows {
		near := t.near[i*(fan+1):][:fan+1]
		if f.gamma*near[0].Dist <= slack {
			near = near[1:]
		}
		near = near[:fan]
		for len(near) > 0 && near[len(near)-1].Index < 0 {
			near = near[:len(near)-1]
		}
		if len(near) == 0 {
			continue
		}
		w := edges(l.Graph, near, points.Cols)
		t.rows.Resize(1+len(near), f.centers.Rows)
		t.values.Resize(1+len(near), f.coefficients.Cols)
		f.kernel(t.rows.Row(0), points.Row(i))
		for k, n := range near {
			copy(t.rows.Row(k+1), f.gram.Row(int(n.Index)))
		}
		vec.Mul(t.values, t.rows, f.coefficients)
		own := t.values.Row(0)
		for k := range near {
			vec.Axpy(t.values.Row(k+1), -1, own)
		}
		clear(own)
		for k, n := range near {
			pull, size := t.values.Row(k+1), graphStep*w[k]
			vec.Axpy(f.coefficients.Row(int(n.Index)), -size, pull)
			vec.Axpy(own, size, pull)
		}
		p := f.project(t.rows.Row(0))
		p.add(f.coefficients, own)
	}
}

func edges(g *summary.Graph, near []vec.Neighbor, dims int) (w [fan]float32) {
	width := max(near[0].Dist, float32(0.3)*near[len(near)-1].Dist, 1e-12) / (2 * edgeFall)
	top := float32(-math.MaxFloat32)
	for k, n := range near {
		v := g.Variance(n.Index) / float32(dims)
		w[k] = num.Log(g.Count(n.Index)) - float32(dims)/2*num.Log(1+v/width) - n.Dist/(2*(width+v))
		top = max(top, w[k])
	}
	for k := range near {
		w[k] -= top
	}
	vec.Exp(w[:len(near)])
	vec.Scale(w[:], 1/vec.Sum(w[:]))
	return w
}

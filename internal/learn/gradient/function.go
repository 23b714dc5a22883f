package gradient

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

const (
	// falloff is minus the log of the kernel at the usual distance to a node's last neighbour.
	falloff = 5
	// slack is minus the log of the kernel between two places that count as one.
	slack = 0.05
	// widthSlack is the factor by which the best gamma must change before the kernel does.
	widthSlack = 1.25
)

// Function is the learned function. The zero value is ready to learn.
type Function struct {
	basis
	coefficients vec.Matrix // a row a centre, a column a class; padded
	classes      int
	calibration  calibration

	turn, rareTurn int  // of the labels to be revisited
	age            int  // points since the function last started from zero
	outdated       bool // it has learned from a label that no longer holds

	scratch scratch
}

// scratch holds some points' kernels with each centre, and the values at those points.
type scratch struct{ kernels, values vec.Matrix }

// evaluate sets s.values from s.kernels.
func (f *Function) evaluate(s *scratch) {
	s.values.Resize(s.kernels.Rows, f.coefficients.Cols)
	vec.Mul(s.values, s.kernels, f.coefficients)
	for i := range s.values.Rows {
		vec.Scale(s.values.Row(i), 1/vec.Sum(s.kernels.Row(i)))
	}
}

// follow moves the centres to the graph's nodes, and fits the kernel's width to
// them. The term around a centre that goes, by eviction, a split, a merge or the
// drift of a mean, is projected on the centres that there are afterwards.
func (f *Function) follow(l *Lesson) {
	nodes, before := l.Graph.Nodes(), f.centers.Rows
	f.classes = l.Classes
	f.makeRoom(nodes.Rows, num.Padded(l.Classes))
	var moved []int
	for i := range before {
		if f.gamma*vec.SqDist(f.centers.Row(i), nodes.Row(i)) > slack {
			moved = append(moved, i)
		}
	}
	gone, terms := vec.Select(f.centers, moved), vec.Select(f.coefficients, moved)
	for _, i := range moved {
		copy(f.centers.Row(i), nodes.Row(i))
		clear(f.coefficients.Row(i))
	}
	for i := before; i < nodes.Rows; i++ {
		f.centers.Append(nodes.Row(i))
	}
	if gamma := falloff / spacing(nodes, l.Index); nodes.Rows > before || gamma > widthSlack*f.gamma || f.gamma > widthSlack*gamma {
		f.gamma = gamma
		f.rebuild()
	} else {
		f.refresh(moved)
	}
	kernel := make([]float32, nodes.Rows)
	for k := range moved {
		if f.kernel(kernel, gone.Row(k)) <= l.Graph.Far() {
			f.project(f.coefficients, terms.Row(k), kernel)
		}
	}
}

// makeRoom pads the coefficients with zeros to at least the given shape.
func (f *Function) makeRoom(rows, cols int) {
	if old := f.coefficients; rows > old.Rows || cols > old.Cols {
		f.coefficients = vec.NewMatrix(rows, max(cols, old.Cols))
		for i := range old.Rows {
			copy(f.coefficients.Row(i), old.Row(i))
		}
	}
}

// spacing returns the median squared distance from a node to its last neighbour.
func spacing(nodes vec.Matrix, index *knn.Index) float32 {
	probes, k := num.Spread(nodes.Rows, 48), min(fan+1, nodes.Rows)
	near := make([]knn.Neighbor, k*len(probes))
	index.Nearest(near, vec.Select(nodes, probes), k)
	var distances []float32
	for i := range probes {
		if d := near[(i+1)*k-1].Dist; d > 1e-12 {
			distances = append(distances, d)
		}
	}
	if len(distances) == 0 {
		return 1
	}
	return num.Quantile(distances, 0.5)
}

// Clone is part of [evidence.Source].
func (f *Function) Clone() evidence.Source {
	c := *f
	c.centers, c.columns, c.gram = f.centers.Clone(), f.columns.Clone(), f.gram.Clone()
	c.coefficients, c.scratch = f.coefficients.Clone(), scratch{}
	return &c
}

// Code is part of [evidence.Source].
func (f *Function) Code(c *codec.Coder, s evidence.Shape) {
	learned, nodes := f.centers.Rows > 0, s.Nodes
	if c.Bool(&learned); !learned {
		return
	}
	if c.Reading() {
		f.classes = s.Classes
	}
	c.Matrix(&f.centers)
	c.Matrix(&f.coefficients)
	c.Float(&f.gamma, &f.calibration.gain, &f.calibration.evidence)
	c.Count(&f.turn, &f.rareTurn, &f.age)
	c.Bool(&f.outdated)
	c.Check(f.centers.Rows == nodes.Rows && f.centers.Cols == nodes.Cols && f.coefficients.Rows == nodes.Rows && f.gamma > 0 &&
		f.coefficients.Cols == num.Padded(s.Classes),
		"the kernel function does not fit the graph")
	if c.Reading() {
		f.rebuild()
	}
}

package gradient

import (
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/num"
	"github.com/wickml/wick/internal/vec"
	"github.com/wickml/wick/summary"
)

// Function is f(x) = sum of a_i K(c_i, x), with a centre c_i for each node of a
// summary graph and a value for each class. The zero value has no centres.
type Function struct {
	basis
	coefficients vec.Matrix // a row a centre; columns are padded
	average      vec.Matrix // of recent coefficients, which answers come from
	calibration  calibration

	nextLabel, nextNode int  // whose turn it is to be revisited
	age                 int  // points since the function last started from zero
	outdated            bool // it has learned from a label that has since gone

	tile tile // scratch
}

var (
	reach = float32(1)
	slack = float32(0.02)
)

// follow moves the centres to the graph's nodes. The term around a centre that
// goes is projected on the centres that there are afterwards.
func (f *Function) follow(g *summary.Graph, index *vec.Index, classes int) {
	nodes, before := g.Nodes(), f.centers.Rows
	var moved []int32
	for i := range before {
		if f.gamma*vec.SqDist(f.centers.Row(i), nodes.Row(i)) > slack {
			moved = append(moved, int32(i))
		}
	}
	f.coefficients = padded(f.coefficients, nodes.Rows, num.Padded(classes))
	f.average = padded(f.average, nodes.Rows, num.Padded(classes))
	gone, terms, averages := vec.Select(f.centers, moved), vec.Select(f.coefficients, moved), vec.Select(f.average, moved)
	for _, i := range moved {
		copy(f.centers.Row(int(i)), nodes.Row(int(i)))
		clear(f.coefficients.Row(int(i)))
		clear(f.average.Row(int(i)))
	}
	for i := before; i < nodes.Rows; i++ {
		f.centers.Append(nodes.Row(i))
	}
	gamma := reach / spacing(nodes, index)
	if gamma > 1.25*f.gamma || f.gamma > 1.25*gamma {
		f.gamma = gamma
		f.rebuild()
	} else if nodes.Rows > before {
		f.rebuild()
	} else {
		f.refresh(moved)
	}
	row := make([]float32, nodes.Rows)
	for k := range moved {
		f.kernel(row, gone.Row(k))
		p := f.project(row)
		p.add(f.coefficients, terms.Row(k))
		p.add(f.average, averages.Row(k))
	}
}

// padded returns m with zeros added to give it at least the given shape.
func padded(m vec.Matrix, rows, cols int) vec.Matrix {
	if rows <= m.Rows && cols <= m.Cols {
		return m
	}
	larger := vec.NewMatrix(rows, max(cols, m.Cols))
	for i := range m.Rows {
		copy(larger.Row(i), m.Row(i))
	}
	return larger
}

// spacing returns the usual squared distance from a node to the last of its neighbours.
func spacing(nodes vec.Matrix, index *vec.Index) float32 {
	var near [fan + 1]vec.Neighbor
	var distances []float32
	probes := min(nodes.Rows, 64)
	for i := range probes {
		node := i * nodes.Rows / probes
		index.Nearest(near[:], nodes.Slice(node, node+1), len(near))
		if d := near[min(fan, nodes.Rows-1)].Dist; d > 1e-12 {
			distances = append(distances, d)
		}
	}
	if len(distances) == 0 {
		return 1
	}
	return num.Quantile(distances, float32(0.5))
}

// Code stores or restores a function on the given nodes.
func (f *Function) Code(c *codec.Coder, nodes vec.Matrix) {
	c.Matrix(&f.centers)
	c.Matrix(&f.coefficients)
	c.Matrix(&f.average)
	c.Float(&f.gamma, &f.calibration.gain, &f.calibration.evidence)
	c.Count(&f.nextLabel, &f.nextNode, &f.age)
	c.Bool(&f.outdated)
	c.Check(f.centers.Rows == nodes.Rows && f.centers.Cols == nodes.Cols && f.gamma > 0 &&
		!slices.ContainsFunc([]vec.Matrix{f.coefficients, f.average}, func(m vec.Matrix) bool {
			return m.Rows != nodes.Rows || m.Cols != num.Padded(f.coefficients.Cols)
		}), "the kernel function does not fit the graph")
	if c.Reading() {
		f.rebuild()
	}
}

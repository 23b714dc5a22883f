package heldout

import (
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// folds holds the diffusion of each class's labels, split into a few groups.
// The diffusion is linear, so the score that a label's class has without the
// label's own group is the sum over the others.
type folds struct {
	count int
	of    []int32    // each label's group
	field vec.Matrix // column class*count + group
	total vec.Matrix // summed over groups, a column a class
	mass  []float32  // by column of field
}

func (t *Tuner) spreadFolds() *folds {
	labels, nodes, tau := t.Spread, t.Nodes.Rows, t.Tuning.Tau
	f := &folds{count: num.Clamp(80/t.Classes, 3, 8), of: make([]int32, len(labels))}
	f.field = vec.NewMatrix(nodes, num.Padded(t.Classes*f.count))
	f.total = vec.NewMatrix(nodes, num.Padded(t.Classes))
	f.mass = make([]float32, f.field.Cols)
	t.operator.Reset(t.Graph.Edges(), tau)
	t.operator.Sources(&t.sources, f.field.Cols)
	seen := make([]int32, t.Classes)
	for i, l := range labels {
		f.of[i] = seen[l.Class] % int32(f.count)
		seen[l.Class]++
		column := int(l.Class)*f.count + int(f.of[i])
		f.mass[column] += l.Mass()
		if l.OnGraph(t.Far) {
			t.operator.Add(t.sources, &l.Link, column, l.Mass())
		}
	}
	t.operator.Solve(f.field, t.sources, diffuse.Sweeps(tau)*2/3)
	vec.Relu(f.field.Data)
	for node := range nodes {
		groups, total := f.field.Row(node), f.total.Row(node)
		for class := range t.Classes {
			for _, score := range groups[class*f.count:][:f.count] {
				total[class] += score
			}
		}
	}
	return f
}

// heldOut adds to dst the shares at a label's point without the label's group.
func (f *folds) heldOut(dst []float32, scratch vec.Matrix, l *evidence.Label, group int32, scale []float32) {
	first := int(l.Class) * f.count
	masses := f.mass[first:][:f.count]
	all := vec.Sum(masses)
	makeUp := all / max(all-masses[group], all/2) // for the mass that is left out
	for k, node := range l.Link.Nodes {
		row := scratch.Row(k)
		copy(row, f.total.Row(int(node)))
		row[l.Class] = 0
		for g, score := range f.field.Row(int(node))[first:][:f.count] {
			if g != int(group) {
				row[l.Class] += makeUp * score
			}
		}
	}
	evidence.ToShares(scratch, scale)
	vec.Combine(dst, scratch, []int32{0, 1, 2, 3}, l.Link.Weights[:])
}

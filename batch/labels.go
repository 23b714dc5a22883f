package batch

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/wickml/wick/internal/math/vec"
)

// ErrNoLabels is returned by a method that is given no labels.
var ErrNoLabels = errors.New("no labels")

// Labels gives the classes of some nodes of a graph, or of some rows of a matrix.
type Labels struct {
	Classes int       // the number of classes; some may have no label
	Rows    []int     // the labelled rows, each at most once
	Class   []int     // the class of each of Rows, from 0
	Weights []float32 // the trust in each label, from 0 to 1; nil means 1
	Prior   []float32 // each class's share of all rows; nil means equal shares
}

// Add appends a label of full weight, and makes room for its class.
func (l *Labels) Add(row, class int) {
	l.Rows, l.Class, l.Classes = append(l.Rows, row), append(l.Class, class), max(l.Classes, class+1)
	if l.Weights != nil {
		l.Weights = append(l.Weights, 1)
	}
}

// EstimatePrior returns the classes' shares of the labels, pulled towards equal shares as far as chance
// can explain their differences (a James-Stein estimate). A few labels say little about class sizes.
func (l Labels) EstimatePrior() []float32 {
	counts := l.counts()
	total := vec.Sum(counts)
	var seen, chiSquare float32
	for _, count := range counts {
		if count > 0 {
			seen++
			chiSquare += count * count
		}
	}
	chiSquare = chiSquare*seen/total - total
	trust := max(0, 1-(seen+1)/max(chiSquare, 1))
	for j, count := range counts {
		if count > 0 {
			counts[j] = trust*count/total + (1-trust)/seen
		}
	}
	return counts
}

func (l Labels) check(rows int) error {
	switch {
	case len(l.Class) != len(l.Rows), l.Weights != nil && len(l.Weights) != len(l.Rows):
		return fmt.Errorf("%d labelled rows have %d classes and %d weights", len(l.Rows), len(l.Class), len(l.Weights))
	case l.Prior != nil && len(l.Prior) != l.Classes:
		return fmt.Errorf("the prior has %d shares for %d classes", len(l.Prior), l.Classes)
	case slices.ContainsFunc(slices.Concat(l.Weights, l.Prior), func(v float32) bool { return !(v >= 0 && v <= math.MaxFloat32) }):
		return errors.New("a weight or a share of the prior is negative or not finite")
	}
	for i, class := range l.Class {
		if class < 0 || class >= l.Classes {
			return fmt.Errorf("label %d has class %d of %d", i, class, l.Classes)
		}
	}
	return checkRows(l.Rows, rows)
}

func checkRows(labelled []int, rows int) error {
	if len(labelled) == 0 {
		return ErrNoLabels
	}
	seen := make([]bool, rows)
	for _, row := range labelled {
		if row < 0 || row >= rows {
			return fmt.Errorf("a label is on row %d of %d", row, rows)
		}
		if seen[row] {
			return fmt.Errorf("row %d has two labels", row)
		}
		seen[row] = true
	}
	return nil
}

func (l Labels) weight(i int) float32 {
	if l.Weights == nil {
		return 1
	}
	return l.Weights[i]
}

func (l Labels) prior(class int) float32 {
	if l.Prior == nil {
		return 1 / float32(l.Classes)
	}
	return l.Prior[class]
}

// counts returns the total weight of each class's labels.
func (l Labels) counts() []float32 {
	counts := make([]float32, l.Classes)
	for i, class := range l.Class {
		counts[class] += l.weight(i)
	}
	return counts
}

// oneHot returns a row for each label, with its weight in its class's column.
func (l Labels) oneHot() Matrix {
	y := vec.NewMatrix(len(l.Rows), l.Classes)
	for i, class := range l.Class {
		y.Row(i)[class] = l.weight(i)
	}
	return y
}

// balanced returns oneHot, scaled so that each column's mean is its class's prior.
func (l Labels) balanced() Matrix {
	y, scale := l.oneHot(), l.counts()
	for j, count := range scale {
		if count > 0 {
			scale[j] = l.prior(j) * float32(y.Rows) / count
		}
	}
	scaleColumns(y, scale)
	return y
}

// normalizeMass applies class-mass normalisation to scores, which have size[i] points behind row i.
func (l Labels) normalizeMass(scores Matrix, size []float32) {
	scaleColumns(scores, l.massScale(scores, size))
}

// massScale returns the factors that make each column's sum over all points the prior's share of them.
// Negative scores may cancel at most half of a column's mass.
func (l Labels) massScale(scores Matrix, size []float32) []float32 {
	mass, positive, row := make([]float32, l.Classes), make([]float32, l.Classes), make([]float32, l.Classes)
	for i, points := range size {
		copy(row, scores.Row(i))
		vec.Axpy(mass, points, row)
		vec.Relu(row)
		vec.Axpy(positive, points, row)
	}
	scale, total := make([]float32, l.Classes), vec.Sum(size)
	for j := range scale {
		if positive[j] > 1e-20 {
			scale[j] = l.prior(j) * total / max(mass[j], positive[j]/2)
		}
	}
	return scale
}

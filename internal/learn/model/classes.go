package model

import (
	"github.com/wickml/wick/internal/math/num"
)

// classSizes holds, by class, the number of labels and their total mass.
type classSizes struct{ count, mass []float32 }

// count sets the number of classes and notes how many labels each has.
func (m *Model) count(labels []*Label, classes int) classSizes {
	m.Classes = classes
	m.fit(m.nodes, classes)
	sizes := classSizes{make([]float32, classes), make([]float32, classes)}
	for _, l := range labels {
		sizes.count[l.Class]++
		sizes.mass[l.Class] += l.Mass()
	}
	m.prior, m.bias = num.Resized(m.prior, classes), num.Resized(m.bias, classes)
	for class, count := range sizes.count {
		m.prior[class], m.bias[class] = logPrior(sizes.mass[class]), 0
		if count == 0 {
			m.bias[class] = num.Never
		}
	}
	return sizes
}

func logPrior(mass float32) float32 { return num.Log(mass + 2) }

// scale returns the factor for each class's column of the solution, padded.
func (s classSizes) scale(balance float32) []float32 {
	scale := make([]float32, num.Padded(len(s.count)))
	for class, count := range s.count {
		if count > 0 {
			// A class whose labels are all in doubt must not be scaled back up.
			scale[class] = num.Pow(max(s.mass[class], count/10), balance-1)
		}
	}
	return scale
}

// newcomers returns a factor for each class: 1, unless all its labels lie so late
// in the stream that it must have come late. The graph and the network are built
// from the whole stream, and take such a class for rarer than it now is.
func newcomers(labels []*Label, classes int) []float32 {
	first, count := make([]int, classes), make([]float32, classes)
	for _, l := range labels {
		if count[l.Class]++; count[l.Class] == 1 || l.Number < first[l.Class] {
			first[l.Class] = l.Number
		}
	}
	boost, stride := make([]float32, classes), 1+len(labels)/1024
	for class := range boost {
		var late, all float32
		for i := len(labels) - 1; i >= 0 && count[class] > 1 && count[class] < 256; i -= stride {
			if all++; labels[i].Number >= first[class] {
				late++
			}
		}
		boost[class] = 1
		if share := (late + 1) / (all + 1); num.Pow(share, count[class]) < 0.02/float32(classes) {
			boost[class] = min(1/share, 6)
		}
	}
	return boost
}

package model

import (
	"github.com/wickml/wick/internal/learn/ridge"
	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// KernelLabels bounds the labels that the kernel term is fitted to, and so its cost.
const KernelLabels = 1024

// problem returns the ridge problem of at most limit labels, and their places.
func (m *Model) problem(labels []*Label, limit int) (ridge.Problem, []int) {
	class := make([]int32, len(labels))
	for i, l := range labels {
		class[i] = l.Class
	}
	places := ridge.Balanced(class, m.Classes, limit)
	p := ridge.Problem{Points: vec.NewMatrix(len(places), m.Space.Dims), Classes: m.Classes}
	for i, place := range places {
		copy(p.Points.Row(i), labels[place].Point)
		p.Class, p.Weight = append(p.Class, class[place]), append(p.Weight, labels[place].Mass())
	}
	return p, places
}

// FitKernel refits the labels-only term. Call it after [Model.Spread].
func (m *Model) FitKernel(labels []*Label) { m.fitKernel(labels, nil) }

func (m *Model) fitKernel(labels []*Label, heldOut *vec.Matrix) (places []int) {
	if len(labels) == 0 {
		m.ridge = nil
		return nil
	}
	p, places := m.problem(labels, KernelLabels)
	gamma := m.Gamma
	if gamma == 0 {
		gamma = ridge.Gamma(p.Points)
	}
	m.ridge, m.gap = ridge.Fit(p, gamma, heldOut), usualGap(p.Points)
	return places
}

// usualGap returns a squared distance that few labelled points lie beyond from
// the nearest other one.
func usualGap(points vec.Matrix) float32 {
	if points.Rows < 2 {
		return 0
	}
	rows := num.Spread(points.Rows, 64)
	near, gaps := make([]knn.Neighbor, 2), make([]float32, len(rows))
	index := knn.New(points)
	for i, row := range rows {
		index.Nearest(near, points.Slice(row, row+1), 2)
		gaps[i] = num.Sqrt(near[1].Dist)
	}
	high := num.Quantile(gaps, 0.9)
	gap := 1.1*high + 2*(high-num.Quantile(gaps, 0.5))
	return gap * gap
}

// LabelsOnly returns the class that the kernel term alone gives to each row of
// points, or nil if it has no labels.
func (m *Model) LabelsOnly(points vec.Matrix) []int32 {
	if m.ridge == nil {
		return nil
	}
	classes := make([]int32, points.Rows)
	vec.Parallel(points.Rows, 64, func(from, to int) {
		s := scratches.Get().(*scratch)
		defer scratches.Put(s)
		m.ridge.Score(&s.scores, points.Slice(from, to), &s.wide)
		for i := range s.scores.Rows {
			row := s.scores.Row(i)[:min(m.Classes, s.scores.Cols)]
			vec.Axpy(row, 1, m.bias[:len(row)])
			classes[from+i] = int32(num.ArgMax(row))
		}
	})
	return classes
}

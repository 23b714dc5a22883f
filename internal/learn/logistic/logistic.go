// Package logistic is multinomial logistic regression with a ridge penalty.
package logistic

import (
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// Model gives the chances softmax(x W + b). It never changes once fitted.
type Model struct {
	Weights vec.Matrix // a row a feature, a column a class; padded
	Bias    []float32  // by class
}

// Later steps gain little, and stopping early regularises too.
const evaluations = 12

// Fit minimises the weighted cross-entropy of the rows of x, which it spoils, plus
// penalty |W|²/2, where the features are scaled to a mean variance of 1. It returns a
// model for each penalty, and each starts from the one before, so they should fall.
func Fit(x vec.Matrix, class []int32, weight []float32, classes int, penalties ...float32) (models []*Model) {
	mean := linalg.ColumnMeans(x)
	var variance float32
	for i := range x.Rows {
		vec.Axpy(x.Row(i), -1, mean)
		variance += vec.Dot(x.Row(i), x.Row(i)) / float32(x.Rows*x.Cols)
	}
	scale := 1 / num.Sqrt(max(variance, 1e-12))
	vec.Scale(x.Data, scale)

	o := &objective{x: x, class: class, weight: weight, classes: classes}
	at := make([]float32, (x.Cols+1)*num.Padded(classes))
	for _, o.penalty = range penalties {
		at = minimize(o.value, at, evaluations)
		m := o.model(slices.Clone(at))
		vec.Scale(m.Weights.Data, scale)
		m.Shift(mean)
		models = append(models, m)
	}
	return models
}

// Shift turns a model of points less the given mean into one of the points themselves.
func (m *Model) Shift(mean []float32) {
	for j, v := range mean {
		vec.Axpy(m.Bias, -v, m.Weights.Row(j)[:len(m.Bias)])
	}
}

// objective is the loss as a function of the weights by row, followed by the bias.
type objective struct {
	x       vec.Matrix
	class   []int32
	weight  []float32
	classes int
	penalty float32
	parts   [mostParts]struct{ slope, errors vec.Matrix }
}

// The rows are shared among the cores in at most so many parts, of at least so many rows.
const mostParts, partRows = 4, 512

// model returns the model that shares the memory of the parameters.
func (o *objective) model(at []float32) *Model {
	cols := num.Padded(o.classes)
	return &Model{vec.Matrix{Rows: o.x.Cols, Cols: cols, Data: at[:o.x.Cols*cols]}, at[o.x.Cols*cols:][:o.classes]}
}

// value returns the loss, and sets its gradient.
func (o *objective) value(gradient, at []float32) (loss float32) {
	m, grain := o.model(at), max(partRows, (o.x.Rows+mostParts-1)/mostParts)
	losses := make([]float32, (o.x.Rows+grain-1)/grain)
	vec.Parallel(o.x.Rows, grain, func(from, to int) {
		x, part := o.x.Slice(from, to), &o.parts[from/grain]
		num.Zeroed(&part.slope, x.Cols+1, m.Weights.Cols)
		m.Chances(&part.errors, x)
		for i := range x.Rows {
			row, class, weight := part.errors.Row(i), o.class[from+i], o.weight[from+i]
			losses[from/grain] -= weight * num.Log(max(row[class], 1e-20))
			row[class]--
			vec.Scale(row, weight)
			vec.Axpy(part.slope.Row(x.Cols), 1, row)
		}
		vec.Flush(part.errors.Data)
		vec.MulAddT(part.slope.Slice(0, x.Cols), x, part.errors)
	})
	clear(gradient)
	vec.Axpy(gradient[:len(m.Weights.Data)], o.penalty, m.Weights.Data)
	for i := range losses {
		vec.Axpy(gradient, 1, o.parts[i].slope.Data)
	}
	return vec.Sum(losses) + o.penalty/2*vec.Dot(m.Weights.Data, m.Weights.Data)
}

// Chances makes dst the chance of each class at each row of x.
func (m *Model) Chances(dst *vec.Matrix, x vec.Matrix) {
	dst.Resize(x.Rows, m.Weights.Cols)
	for i := range x.Rows {
		clear(dst.Row(i)[copy(dst.Row(i), m.Bias):])
	}
	vec.MulAdd(*dst, x, m.Weights)
	num.Softmax(*dst, len(m.Bias))
}

// AllChances is [Model.Chances] on all cores, for a dst of the right shape.
func (m *Model) AllChances(dst, x vec.Matrix) {
	vec.Parallel(x.Rows, 192, func(from, to int) { m.Chances(new(dst.Slice(from, to)), x.Slice(from, to)) })
}

// Code stores or restores a model of the given number of features, and at most the given classes.
func (m *Model) Code(c *codec.Coder, features, classes int) {
	c.Matrix(&m.Weights)
	codec.Numbers(c, &m.Bias)
	c.Check(m.Weights.Rows == features && len(m.Bias) <= classes && m.Weights.Cols == num.Padded(len(m.Bias)), "the linear model has the wrong shape")
}

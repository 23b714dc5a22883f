// Package model turns a summary graph and labels into answers.
//
// An answer is the softmax of a weighted sum of evidence: labels spread over
// the graph, kernel ridge regression on the labels alone, the size of each
// class and, after a batch job, a forest and a network. The weights are fitted
// to held-out labels, which makes each kind of evidence count only where it
// helps, and makes confidences true. The online learner and the batch job both
// build and use this one type.
package model

import (
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/forest"
	"github.com/wickml/wick/internal/learn/mlp"
	"github.com/wickml/wick/internal/learn/ridge"
	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// The kinds of evidence.
const (
	Graph = iota
	Kernel
	Prior
	Trees
	Network
	kinds
)

// Weights holds the weight of each kind of evidence.
type Weights [kinds]float32

// Tuning is what the model has chosen from held-out labels.
type Tuning struct {
	Tau     float32 // of the diffusion
	Gamma   float32 // of the kernel; 0 until chosen
	Balance float32 // 0 gives each class the same mass on the graph; 1, mass by its size
	Noise   float32 // the share of labels that seem wrong

	Plain Weights // for the evidence that is kept current online
	Full  Weights // for all of it

	// Held-out error, with and without the graph; 0 if Scored is.
	Error, LabelsOnlyError float32
	Scored                 int
}

// overlap rates how far the classes overlap, from 0 to 1, by the held-out error.
func (t *Tuning) overlap() float32 { return num.Clamp((t.Error-0.05)/0.15, 0, 1) }

// Model holds all that an answer needs. Answering changes nothing, so any number
// of goroutines may answer while none changes it.
type Model struct {
	Space   *space.Space
	Classes int     // the columns in use
	Far     float32 // the squared distance from every node that makes a point unknown
	Tuning

	index knn.Index
	nodes int

	field  vec.Matrix // the diffusion's solution, a row a node
	shares vec.Matrix // each class's part of it
	reach  []reach    // by node
	prior  []float32  // by class
	bias   []float32  // added to logits: num.Never for a class without labels, above 0 for a newcomer

	// fragmented says that many nodes are unreached, as in a table of categories.
	fragmented bool

	ridge *ridge.Model
	gap   float32 // the squared distance from every label that is more than usual

	// A batch job adds these. They do not see later labels, so they give way at
	// the nodes whose shares have moved from what they were then.
	Forest *forest.Forest
	Net    *mlp.Net
	taught int // labels
	known  int // classes
	then   vec.Matrix
	moved  []float32

	operator diffuse.Operator // scratch
	sources  vec.Matrix       // scratch
}

// New returns a model with no nodes and no labels.
func New(s *space.Space) *Model {
	return &Model{Space: s, Tuning: Tuning{Tau: usualTau, Noise: usualNoise, Plain: usualWeights, Full: usualWeights}}
}

// usualTau suits graphs in many dimensions.
const usualTau = 0.01

// Index returns the index of the nodes.
func (m *Model) Index() *knn.Index { return &m.index }

// SetNodes gives the nodes' places. Nodes may be added, but not removed.
func (m *Model) SetNodes(nodes vec.Matrix) {
	m.index.Reset(nodes)
	m.nodes = nodes.Rows
	m.fit(m.nodes, m.Classes)
}

// Inherit starts a node, perhaps a new one, from the scores of another.
func (m *Model) Inherit(node, from int32) {
	m.fit(int(max(node, from))+1, m.Classes)
	for _, scores := range []vec.Matrix{m.field, m.shares, m.then} {
		if scores.Rows > 0 {
			copy(scores.Row(int(node)), scores.Row(int(from)))
		}
	}
}

// fit makes room for the given numbers of nodes and classes.
func (m *Model) fit(nodes, classes int) {
	grow(&m.field, nodes, num.Padded(classes))
	grow(&m.shares, nodes, num.Padded(classes))
	if m.then.Rows > 0 {
		grow(&m.then, nodes, num.Padded(classes))
	}
	m.reach = append(m.reach, make([]reach, m.field.Rows-len(m.reach))...)
	m.moved = append(m.moved, make([]float32, m.field.Rows-len(m.moved))...)
}

// grow pads m with zeros to at least the given size.
func grow(m *vec.Matrix, rows, cols int) {
	if cols > m.Cols {
		wider := vec.NewMatrix(m.Rows, cols)
		for i := range m.Rows {
			copy(wider.Row(i), m.Row(i))
		}
		*m = wider
	}
	if rows > m.Rows {
		m.Data = append(m.Data, make([]float32, (rows-m.Rows)*m.Cols)...)
		m.Rows = rows
	}
}

// Shares returns each class's part of the labels' spread at each node.
func (m *Model) Shares() vec.Matrix { return m.shares }

// Clone returns a copy of m over the given nodes, which must be those it was last given.
func (m *Model) Clone(nodes vec.Matrix) *Model {
	c := &Model{
		Space: m.Space, Classes: m.Classes, Far: m.Far, Tuning: m.Tuning,
		field: m.field.Clone(), shares: m.shares.Clone(), then: m.then.Clone(),
		reach: slices.Clone(m.reach), fragmented: m.fragmented, moved: slices.Clone(m.moved),
		prior: slices.Clone(m.prior), bias: slices.Clone(m.bias),
		ridge: m.ridge, gap: m.gap, Forest: m.Forest, Net: m.Net, known: m.known, taught: m.taught,
	}
	c.index.PruneWithin = m.index.PruneWithin
	c.SetNodes(nodes)
	return c
}

// Code stores or restores a model over the given nodes.
func (m *Model) Code(c *codec.Coder, nodes vec.Matrix) {
	if c.Reading() {
		m.Space = new(space.Space)
	}
	if m.Space == nil {
		return
	}
	m.Space.Code(c)
	c.Count(&m.Classes, &m.known, &m.taught, &m.Scored)
	c.Float(&m.Far, &m.index.PruneWithin, &m.gap, &m.Tau, &m.Gamma, &m.Balance, &m.Noise, &m.Error, &m.LabelsOnlyError)
	for kind := range kinds {
		c.Float(&m.Plain[kind], &m.Full[kind])
	}
	c.Matrix(&m.field)
	c.Matrix(&m.shares)
	c.Matrix(&m.then)
	codec.Slice(c, &m.reach, func(r *reach, c *codec.Coder) { codec.Int(c, r) })
	c.Bool(&m.fragmented)
	codec.Numbers(c, &m.moved)
	codec.Numbers(c, &m.prior)
	codec.Numbers(c, &m.bias)
	codec.Optional(c, &m.ridge, func(r *ridge.Model, c *codec.Coder) { r.Code(c, m.Space.Dims) })
	codec.Optional(c, &m.Net, func(n *mlp.Net, c *codec.Coder) { n.Code(c, m.Space.Dims) })
	codec.Optional(c, &m.Forest, func(f *forest.Forest, c *codec.Coder) { f.Code(c, m.Space.Width, m.Classes) })

	columns := num.Padded(m.Classes)
	fits := func(scores vec.Matrix) bool { return scores.Rows == nodes.Rows && scores.Cols == columns }
	c.Check(m.known <= m.Classes && nodes.Rows > 0 && nodes.Cols == m.Space.Dims && fits(m.field) && fits(m.shares) && (m.then.Rows == 0 || fits(m.then)) &&
		len(m.reach) == nodes.Rows && len(m.moved) == nodes.Rows && len(m.prior) == m.Classes && len(m.bias) == m.Classes &&
		(m.ridge == nil || m.ridge.Columns() <= columns) && (m.Net == nil || m.Net.Columns() <= columns),
		"the model's parts do not fit together")
	if c.Reading() {
		m.SetNodes(nodes)
	}
}

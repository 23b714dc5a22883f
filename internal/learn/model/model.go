// Package model answers points: it embeds them, links them to the summary graph, pools
// the scores of the sources of evidence, and marks outliers.
//
// The online learner and the batch job both build and use this one type. Answering
// changes nothing, so any number of goroutines may answer while none changes it.
package model

import (
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/features"
	"github.com/wickml/wick/internal/learn/heldout"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/vec"
)

// Model holds all that an answer needs.
type Model struct {
	Features *features.Encoder // makes raw vectors of rows
	Space    *space.Space
	Index    knn.Index // of the nodes
	Tuning   evidence.Tuning
	Pool     *pool.Pool

	sources  []entry
	outliers outliers
	shortcut shortcut // a clone has none

	classes int     // as of the last fit
	absent  []int32 // those of them that had no label
	columns int     // classes, and those that have come since
}

// New returns a model with no nodes and no labels, whose record is kept in p.
func New(s *space.Space, p *pool.Pool) *Model {
	m := &Model{Space: s, Tuning: heldout.Usual, Pool: p, sources: newSources()}
	if s != nil {
		m.Features = features.Plain(s.Width)
	}
	m.describe()
	return m
}

// NewPool returns an empty record for the sources of a model.
func NewPool() *pool.Pool { return New(nil, new(pool.Pool)).Pool }

func (m *Model) describe() {
	variants := make([][]pool.Variant, len(m.sources))
	for s, e := range m.sources {
		variants[s] = e.Variants()
	}
	m.Pool.Describe(variants)
}

// Classes returns the number of classes as of the last fit, with or without labels.
func (m *Model) Classes() int { return m.classes }

// Live returns the number of them that had labels.
func (m *Model) Live() int { return m.classes - len(m.absent) }

// someLive returns the first three of those, or -1 where there are no more.
func (m *Model) someLive() [3]int32 {
	some, n := [3]int32{-1, -1, -1}, 0
	for class := int32(0); int(class) < m.classes && n < len(some); class++ {
		if _, absent := slices.BinarySearch(m.absent, class); !absent {
			some[n] = class
			n++
		}
	}
	return some
}

func (m *Model) shape() evidence.Shape {
	return evidence.Shape{Width: m.Space.Width, Nodes: m.Index.Rows(), Classes: m.classes}
}

// Lesson returns a lesson that has the model's own parts filled in.
func (m *Model) Lesson(classes int) *evidence.Lesson {
	l := &evidence.Lesson{Shape: m.shape(), Space: m.Space, Index: &m.Index, Tuning: m.Tuning}
	l.Classes = max(m.columns, classes)
	return l
}

// Fit has every source learn from a lesson. If the lesson has a job, only those that
// need one do.
func (m *Model) Fit(l *evidence.Lesson) {
	m.Tuning, m.classes, m.columns, m.absent = l.Tuning, l.Classes, l.Classes, nil
	l.Sizes = evidence.NewSizes(l.Classes)
	for _, label := range l.Labels { // one pass, as each label is a cache miss
		label.Trust = label.Mass()
		l.Sizes.Add(label)
	}
	for class, count := range l.Sizes.Count {
		if count == 0 {
			m.absent = append(m.absent, int32(class))
		}
	}
	weights := m.Pool.Weights()
	vec.Parallel(len(m.sources), 1, func(s, _ int) {
		e, own := m.sources[s], *l
		if l.Job != nil && e.origin != inJob || l.Snapshot && e.origin == onRaw {
			return
		}
		own.Weight = weights.Source(s)
		e.Fit(&own)
		if memory, ok := e.Source.(evidence.Memory); ok && !l.Snapshot {
			memory.Recall(l.Labels, l.Shape)
		}
	})
	if l.Job != nil {
		Find[*evidence.Graph](m).Mark(l.Classes, Find[*evidence.Network](m))
	}
	m.outliers.fit(l, Find[*evidence.Graph](m))
	m.Weigh()
	m.fitShortcut(l)
}

// Weigh fits the pool's weights to the sources that are awake.
func (m *Model) Weigh() {
	m.describe()
	m.Pool.Solve()
}

// Succeed takes over from a model in another space its record, and the sources that outlast a space.
func (m *Model) Succeed(old *Model) {
	m.Pool, m.columns = old.Pool, max(m.columns, old.columns)
	for s, e := range old.sources {
		if e.origin == onRaw && m.Features.Agrees(old.Features) { // or the raw vectors are others now
			m.sources[s] = e
		}
	}
}

// DropJob drops the sources that a job fitted, when the labels that they learned no longer hold.
func (m *Model) DropJob() {
	m.renew(inJob)
	Find[*evidence.Graph](m).Unmark()
}

// DropClasses drops all that was fitted to labels in this space, when the classes are others now.
func (m *Model) DropClasses() {
	m.renew(inJob, inSpace)
	m.classes, m.columns = 0, 0
}

// DropRaw drops the sources that keep what they learned of removed labels for a while, when a class's column may go to another.
func (m *Model) DropRaw() { m.renew(onRaw) }

func (m *Model) renew(origins ...origin) {
	m.shortcut = shortcut{}
	for s, e := range newSources() {
		if slices.Contains(origins, e.origin) {
			m.sources[s] = e
		}
	}
}

// Clone returns a copy of m that can answer, but keeps no record.
func (m *Model) Clone() *Model {
	c := &Model{
		Features: m.Features, Space: m.Space, Tuning: m.Tuning, sources: slices.Clone(m.sources),
		outliers: m.outliers, classes: m.classes, absent: m.absent, columns: m.columns,
	}
	for s, e := range c.sources {
		c.sources[s].Source = e.Clone()
	}
	c.Index.PruneWithin = m.Index.PruneWithin
	c.Index.Reset(m.Index.Rows())
	return c
}

// Code stores or restores a model over the given nodes. It reports whether every source
// was there. The model to be restored comes from [New], with an empty space.
func (m *Model) Code(c *codec.Coder, nodes vec.Matrix) (whole bool) {
	m.Space.Code(c)
	m.Features.Code(c)
	c.Check(m.Features.Width() == m.Space.Width, "the features do not fit the space")
	c.Count(&m.classes)
	codec.Numbers(c, &m.absent)
	c.Float(&m.Index.PruneWithin)
	m.Tuning.Code(c)
	m.outliers.code(c, nodes.Rows)
	m.setNodes(c, nodes)
	var sections []codec.Section
	found := 0
	for _, e := range m.sources {
		sections = append(sections, codec.Section{Tag: e.tag, Version: e.version, Derived: true, Walk: func(c *codec.Coder) {
			e.Code(c, m.shape())
			found++
		}})
	}
	sections = append(sections, codec.Section{Tag: "shortcut", Version: 1, Derived: true, Walk: func(c *codec.Coder) {
		m.shortcut.code(c, m.Space.Dims, m.quick().Classes())
	}}, codec.Section{Tag: "suffice", Version: 1, Derived: true, Walk: func(c *codec.Coder) { c.Bool(&m.Tuning.LabelsSuffice) }})
	if c.Sections(sections...); c.Reading() {
		m.describe()
	}
	return found == len(m.sources)
}

// setNodes gives a model that is being restored its nodes.
func (m *Model) setNodes(c *codec.Coder, nodes vec.Matrix) {
	c.Check(nodes.Rows > 0 && nodes.Cols == m.Space.Dims && m.classes <= 1<<14 &&
		!slices.ContainsFunc(m.absent, func(class int32) bool { return class < 0 || int(class) >= m.classes }), "the model's parts do not fit together")
	if c.Reading() {
		m.columns = m.classes
		m.Index.Reset(nodes)
	}
}

// Recall gives a restored model its labels: those of its last fit, and those that have come since.
func (m *Model) Recall(fitted, fresh []*evidence.Label) {
	for _, e := range m.sources {
		if memory, ok := e.Source.(evidence.Memory); ok {
			memory.Recall(fitted, m.shape())
		}
	}
	m.take(fresh)
}

func (m *Model) take(labels []*evidence.Label) {
	for _, l := range labels {
		m.columns = max(m.columns, int(l.Class)+1)
	}
	for _, e := range m.sources {
		if memory, ok := e.Source.(evidence.Memory); ok {
			for _, l := range labels {
				memory.Take(l)
			}
		}
	}
}

// ReadVersion1 is [Model.Code] for format version 1, which had no sections.
func (m *Model) ReadVersion1(c *codec.Coder, nodes vec.Matrix) {
	m.Space.Code(c)
	m.Features = features.Plain(m.Space.Width)
	var v evidence.Version1
	v.Read(c, evidence.Shape{Width: m.Space.Width, Nodes: nodes})
	m.Tuning, m.classes, m.Index.PruneWithin = v.Tuning, v.Classes, v.PruneWithin
	m.outliers = outliers{far: v.Far, groups: make([]group, nodes.Rows)}
	*Find[*evidence.Graph](m), *Find[*evidence.Kernel](m) = v.Graph, v.Kernel
	*Find[*evidence.Network](m), *Find[*evidence.Forest](m) = v.Network, v.Forest
	if m.setNodes(c, nodes); c.Reading() {
		for node := range int32(nodes.Rows) {
			if v.Graph.Reached(node) {
				m.outliers.groups[node] = reached
			}
		}
		m.describe()
	}
}

// Embed sets the points of labels, in the model's space.
func (m *Model) Embed(labels []*evidence.Label) vec.Matrix {
	evidence.Encode(labels, m.Features)
	points := m.Space.EmbedAll(evidence.Vectors(labels, m.Space.Width))
	for i, l := range labels {
		l.Point = points.Row(i)
	}
	return points
}

// Place embeds labels, and links them to the nodes.
func (m *Model) Place(labels []*evidence.Label) {
	for i, link := range diffuse.LocateAll(m.Embed(labels), &m.Index) {
		labels[i].Link = link
	}
}

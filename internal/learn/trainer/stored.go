package trainer

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/gradient"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/summary"
)

// Sections returns the trainer's part of the learner's state, given the facts, which are
// stored before it. facts is first called when they have been read, and must list dead
// labels too. Once the sections are read, whole says whether nothing needs refitting.
func (t *Trainer) Sections(facts func() *Facts, whole *bool) []codec.Section {
	var sources, weights bool
	return []codec.Section{
		{Tag: "model", Version: 1, Derived: true, Walk: func(c *codec.Coder) { sources = t.codeModel(c, facts()) }},
		{Tag: "record", Version: 1, Walk: func(c *codec.Coder) {
			c.Count(&t.last.turn, &t.last.came)
			t.Pool.CodeRecords(c, facts().Classes)
		}},
		{Tag: "weights", Version: 1, Derived: true, Walk: func(c *codec.Coder) { weights = t.Pool.CodeWeights(c) }},
		{Tag: "policy", Version: 1, Derived: true, Walk: func(c *codec.Coder) {
			t.Policy.Code(c)
			if c.Bool(&t.last.sorted); c.Reading() {
				*whole = sources && weights
			}
		}},
	}
}

func (t *Trainer) codeModel(c *codec.Coder, f *Facts) (whole bool) {
	if !t.codeGraph(c) {
		return f.Points == 0
	}
	whole = t.Model.Code(c, t.Graph.Nodes())
	t.checkModel(c, f)
	nodes := t.Graph.Nodes().Rows
	codec.Slice(c, &t.block.Links, func(link *diffuse.Link, c *codec.Coder) { link.Code(c, nodes) })
	codec.Slice(c, &t.block.Results, func(r *model.Result, c *codec.Coder) { codec.Int(c, &r.Outlier) })
	t.codePoints(c)
	for _, l := range f.Labels {
		l.Link.Code(c, nodes)
		c.Float(&l.Trust)
	}
	c.Count(&t.fits.space, &t.fits.changes, &t.fits.relinked, &t.fits.tuned, &t.fits.tunedAt)
	c.Bool(&t.fits.borrowed, &t.fits.judged)
	return whole
}

// codeGraph reports whether there is a graph, and so a model to code.
func (t *Trainer) codeGraph(c *codec.Coder) bool {
	if codec.Optional(c, &t.Graph, (*summary.Graph).Code); t.Graph != nil && c.Reading() {
		t.Model = model.New(new(space.Space), t.Pool)
	}
	return t.Model != nil
}

func (t *Trainer) checkModel(c *codec.Coder, f *Facts) {
	c.Check(t.Model.Features.Check(f.Layout) == nil && t.Model.Classes() <= f.Classes, "the model does not fit the learner")
}

func (t *Trainer) codePoints(c *codec.Coder) {
	b := &t.block
	if len(b.Links) > 0 {
		c.Matrix(&b.Points)
		c.Check(b.Points.Rows == len(b.Links) && b.Points.Cols == t.Graph.Nodes().Cols, "the block has the wrong shape")
	}
	c.Check(len(b.Results) == len(b.Links), "the block has the wrong size")
}

// ReadVersion1 reads the graph, the model and the open block of format version 1, and
// returns the number of nodes.
func (t *Trainer) ReadVersion1(c *codec.Coder, f *Facts) int {
	if !t.codeGraph(c) {
		return 0
	}
	nodes := t.Graph.Nodes()
	c.Bool(new(bool))
	t.Model.ReadVersion1(c, nodes)
	t.checkModel(c, f)
	codec.Slice(c, &t.block.Links, func(link *diffuse.Link, c *codec.Coder) { link.Code(c, nodes.Rows) })
	codec.Slice(c, &t.block.Results, func(_ *model.Result, c *codec.Coder) {
		c.Float(new(float32), new(float32))
		c.Count(new(int))
	})
	t.codePoints(c)
	model.Find[*gradient.Function](t.Model).Code(c, evidence.Shape{Nodes: nodes, Classes: t.Model.Classes()})
	return nodes.Rows
}

// ReadFitsVersion1 reads how current the model of format version 1 was, with the given number of labels met.
func (t *Trainer) ReadFitsVersion1(c *codec.Coder, labels int) {
	c.Count(&t.fits.space, &t.fits.changes, new(int), &t.fits.tuned, &t.fits.tunedAt)
	c.Bool(&t.fits.borrowed, &t.fits.judged)
	t.last.turn = labels
}

// Turn returns the turn of the next label.
func (t *Trainer) Turn() int { return t.last.turn }

package online

import (
	"io"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/summary"
)

var checkpointFormat = codec.Format{Name: "learner state", Magic: "wicklrnr", Version: 1}

// Checkpoint is a learner's whole state at one moment.
type Checkpoint struct{ encoded *codec.Encoded }

// Checkpoint captures the learner's state. It copies little, and the result can be
// written while the learner goes on. Equal states give equal bytes.
func (l *Learner) Checkpoint() *Checkpoint { return &Checkpoint{checkpointFormat.Encode(l.code)} }

// WriteTo writes the state to w, in the form that [Restore] reads.
func (c *Checkpoint) WriteTo(w io.Writer) (int64, error) { return c.encoded.WriteTo(w) }

// Drain is like WriteTo, but uses the checkpoint up. Vectors that the learner has
// dropped meanwhile are freed as they are written, and not all at the end.
func (c *Checkpoint) Drain(w io.Writer) (int64, error) { return c.encoded.Drain(w) }

// Size returns the number of bytes that WriteTo writes.
func (c *Checkpoint) Size() int { return c.encoded.Size() }

// Restore returns the learner that was saved in r, which it reads to the end. The
// learner goes on exactly as the saved one would have.
func Restore(r io.Reader) (*Learner, error) {
	l := new(Learner)
	if err := checkpointFormat.Decode(r, l.code); err != nil {
		return nil, err
	}
	l.index()
	return l, nil
}

// index builds all that is derived from the stored state.
func (l *Learner) index() {
	l.window.index(l.config.Window)
	l.classes.index()
	l.waiting.byID = make(map[string]*early)
	for _, e := range l.waiting.queue {
		if e.ID != "" {
			l.waiting.byID[e.ID] = e
		}
	}
	l.labels.byID = make(map[string]*label)
	for _, k := range l.labels.all {
		k.Class = l.classes.all[k.class].column
		if !k.dead {
			l.labels.byID[k.id] = k
			l.classes.all[k.class].labels++
		}
	}
	if l.model != nil {
		learned := l.labels.all[:l.labels.learned]
		points := l.model.Space.EmbedAll(l.vectors(learned))
		for i, k := range learned {
			k.Point = points.Row(i)
		}
	}
}

func (l *Learner) code(c *codec.Coder) {
	l.config.code(c)
	c.Count(&l.width, &l.blockEnd, &l.answered, &l.drifts, &l.episode.left, &l.episode.start, &l.episode.classes)
	c.Check(l.width <= MaxWidth, "the width is out of range")
	l.classes.code(c)
	classes, nodes := len(l.classes.all), 0
	codec.Optional(c, &l.graph, (*summary.Graph).Code)
	if l.graph != nil {
		nodes = l.graph.Nodes().Rows
		codec.Optional(c, &l.model, func(m *model.Model, c *codec.Coder) { m.Code(c, l.graph.Nodes()) })
		c.Check(l.model != nil && c.Reading() && l.model.Space.Width == l.width && l.model.Classes <= classes, "the model does not fit the learner")
		l.codeBlock(c, nodes)
		l.codeFunction(c)
	}
	l.window.code(c, l.width, classes)
	c.Check(l.BlockLeft() > 0 && len(l.block.Links) <= l.window.next-l.window.first && (l.window.next == 0) == (l.graph == nil),
		"the block lies outside the window")
	l.reservoir.code(c, l.width)
	l.labels.code(c, l.width, classes, nodes)
	l.waiting.code(c)
	l.fits.code(c)
	l.rebuilds.code(c)
	l.precision.code(c)
	codec.Slice(c, &l.events, func(e *Event, c *codec.Coder) {
		codec.Int(c, &e.Kind)
		codec.Text(c, &e.ID, &e.Detail)
	})
}

func (l *Learner) codeBlock(c *codec.Coder, nodes int) {
	b := &l.block
	codec.Slice(c, &b.Links, func(link *diffuse.Link, c *codec.Coder) { link.Code(c, nodes) })
	// Of a result, the end of the block reads only these parts.
	codec.Slice(c, &b.Results, func(r *model.Result, c *codec.Coder) {
		c.Float(&r.Chance[0], &r.Oddness)
		codec.Int(c, &r.Doubt)
	})
	if len(b.Links) > 0 {
		c.Matrix(&b.Points)
		c.Check(b.Points.Rows == len(b.Links) && b.Points.Cols == l.graph.Nodes().Cols, "the block has the wrong shape")
	}
	c.Check(len(b.Results) == len(b.Links), "the block has the wrong size")
}

// Package snapshot reads and writes the part of a snapshot that a job fits to the labels.
package snapshot

import (
	"bytes"
	"errors"
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/answer"
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/learn/snapshot/hook"
	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

// Fitted is a job's model, and the labels that it was made from.
type Fitted struct {
	Model  *model.Model
	Labels []Label // in order of serial
}

// Label names a label that a job read, and holds what the others said of it.
type Label struct {
	Serial int
	Class  int32 // in the model
	evidence.Verdict
}

// Marshal returns f in its stored form.
func (f *Fitted) Marshal() ([]byte, error) {
	return hook.Format.Marshal(func(c *codec.Coder) { f.code(c, f.Model.Index.Rows()) })
}

// Open returns a new copy of what was marshalled, over the given nodes.
func Open(data []byte, nodes vec.Matrix) (*Fitted, error) {
	f := &Fitted{Model: model.New(new(space.Space), model.NewPool())}
	if err := hook.Format.Decode(bytes.NewReader(data), func(c *codec.Coder) { f.code(c, nodes) }); err != nil {
		return nil, err
	}
	if f.Model.Index.Rows().Rows == 0 {
		return nil, errors.New("the snapshot's model is of another release")
	}
	f.Model.Weigh()
	return f, nil
}

func (f *Fitted) code(c *codec.Coder, nodes vec.Matrix) {
	if c.Version() == 1 {
		f.readVersion1(c, nodes)
		return
	}
	c.Sections(
		codec.Section{Tag: "model", Version: 1, Walk: func(c *codec.Coder) { f.Model.Code(c, nodes) }},
		codec.Section{Tag: "labels", Version: 1, Walk: func(c *codec.Coder) {
			codec.Slice(c, &f.Labels, func(l *Label, c *codec.Coder) {
				c.Count(&l.Serial)
				codec.Int(c, &l.Class)
				c.Check(l.Class >= 0 && int(l.Class) < f.Model.Classes(), "a label's class does not exist")
				l.Code(c, f.Model.Classes())
			})
		}})
}

// readVersion1 takes each label to have had the class that the others suggested, as most did.
func (f *Fitted) readVersion1(c *codec.Coder, nodes vec.Matrix) {
	f.Model.ReadVersion1(c, nodes)
	codec.Slice(c, &f.Labels, func(l *Label, c *codec.Coder) {
		c.Count(&l.Serial)
		l.Code(c, f.Model.Classes())
		l.Class = l.Suggested
	})
}

// Classify returns the class of each vector, or -1, and the confidence in it.
func (f *Fitted) Classify(src packed.Source) (classes []int32, confidence []float32) {
	classes, confidence = slices.Repeat([]int32{-1}, src.Len), make([]float32, src.Len)
	var policy answer.Policy
	policy.Fit(f.Model.Live(), 0, nil)
	var batch model.Batch
	const step = 8192
	for from := 0; from < src.Len; from += step {
		part, moment := src.Slice(from, min(from+step, src.Len)), f.Model.Timeless()
		batch.Clear()
		f.Model.Answer(batch.Extend(part.Len, f.Model.Space.Dims), moment.Task(part))
		for i := range batch.Results {
			a := policy.Answer(&batch.Results[i])
			classes[from+i], confidence[from+i] = a.Class[0], a.Chance[0]
		}
	}
	return classes, confidence
}

func init() {
	hook.Classify = func(fitted []byte, nodes vec.Matrix, xs []vec.Vector) ([]int32, []float32) {
		f, err := Open(fitted, nodes)
		if err != nil {
			return nil, nil
		}
		if e := f.Model.Features; !e.IsPlain() {
			return f.Classify(e.Source(len(xs), func(i int) packed.Row { return packed.New(xs[i]) }))
		}
		return f.Classify(packed.Vectors(xs, f.Model.Space.Width))
	}
}

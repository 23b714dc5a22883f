package online

import (
	"encoding/json"
	"io"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/trainer"
)

var checkpointFormat = codec.Format{Name: "learner state", Magic: "wicklrnr", Version: 2}

// Checkpoint is a learner's whole state at one moment.
type Checkpoint struct{ encoded *codec.Encoded }

// Checkpoint captures the learner's state. It copies little, and the result can be
// written while the learner goes on. Equal states give equal bytes.
func (l *Learner) Checkpoint() *Checkpoint {
	return &Checkpoint{checkpointFormat.Encode(func(c *codec.Coder) { l.code(c) })}
}

// WriteTo writes the state to w, in the form that [Restore] reads.
func (c *Checkpoint) WriteTo(w io.Writer) (int64, error) { return c.encoded.WriteTo(w) }

// Drain is like WriteTo, but uses the checkpoint up. Vectors that the learner has
// dropped meanwhile are freed as they are written, and not all at the end.
func (c *Checkpoint) Drain(w io.Writer) (int64, error) { return c.encoded.Drain(w) }

// Size returns the number of bytes that WriteTo writes.
func (c *Checkpoint) Size() int { return c.encoded.Size() }

// Restore returns the learner that was saved in r, which it reads to the end. If the
// same release saved it, it goes on exactly as the saved one would have. Otherwise it has
// the same points and labels, and has fitted again whatever it could not read of the rest.
func Restore(r io.Reader) (*Learner, error) {
	l, whole := &Learner{ledger: newLedger(), trainer: trainer.New(trainer.Settings{})}, false
	err := checkpointFormat.Decode(r, func(c *codec.Coder) {
		if c.Version() == 1 {
			l.readVersion1(c)
			l.schema.Points = l.window.next
		} else {
			whole = l.code(c)
		}
		c.Check(l.config.check() == nil && l.BlockLeft() > 0 && l.trainer.Pending() <= l.window.next-l.window.first &&
			len(l.labels.all) <= l.trainer.Turn(), "its parts do not fit together")
		c.Check(c.Reading() && l.ledger.backs(l.labels.live(), &l.classes), "a label is not in the ledger")
	})
	if err != nil {
		return nil, err
	}
	l.trainer.Settings = l.config.trainer()
	l.index()
	m, labels := l.trainer.Model, forModel(l.labels.all)
	switch {
	case m != nil && whole:
		m.Embed(labels)
		m.Recall(labels[:l.labels.learned], labels[l.labels.learned:])
	case l.window.next > 0:
		if m != nil {
			m.Place(labels)
		}
		l.recalibrate()
		l.learnBlock(evidence.Finish)
		l.schedule.urgent = true
		if l.trainer.Model == nil { // every point has been erased
			l.schedule.blockEnd = l.window.next + 1
		}
	}
	return l, nil
}

// index builds the tables that find the facts.
func (l *Learner) index() {
	l.window.index(l.config.Window)
	l.classes.index()
	l.labels.index(&l.classes)
}

// code stores or restores the facts, and then what is derived from them. On reading, it
// reports whether all of the latter was there.
func (l *Learner) code(c *codec.Coder) (whole bool) {
	facts := []codec.Section{
		{Tag: "settings", Version: 1, Walk: l.codeSettings},
		{Tag: "features", Version: 1, Walk: l.schema.Code},
		{Tag: "classes", Version: 1, Walk: l.classes.code},
		{Tag: "window", Version: 2, Walk: func(c *codec.Coder) { l.window.code(c, l.schema.Layout, len(l.classes.all)) }},
		{Tag: "sample", Version: 2, Walk: func(c *codec.Coder) { l.reservoir.code(c, &l.window, l.schema.Layout) }},
		{Tag: "labels", Version: 2, Walk: func(c *codec.Coder) { l.labels.code(c, l.schema.Layout, len(l.classes.all)) }},
		{Tag: "ledger", Version: 2, Walk: func(c *codec.Coder) { l.ledger.code(c, l.schema.Layout, len(l.classes.all)) }},
		{Tag: "past", Version: 1, Walk: l.window.past.code},
		{Tag: "skipped", Version: 1, Walk: l.window.codeSkipped},
		{Tag: "drift", Version: 1, Walk: l.drift.code},
		{Tag: "schedule", Version: 1, Walk: l.schedule.code},
		{Tag: "events", Version: 1, Walk: l.codeEvents},
	}
	c.Sections(append(facts, l.trainer.Sections(func() *trainer.Facts {
		return &trainer.Facts{Layout: l.schema.Layout, Points: l.window.next, Labels: forModel(l.labels.all), Classes: len(l.classes.all)}
	}, &whole)...)...)
	return whole
}

func (l *Learner) codeSettings(c *codec.Coder) {
	settings, _ := json.Marshal(l.config) // it holds only finite numbers and text
	if c.Frozen(&settings); c.Reading() {
		c.Check(json.Unmarshal(settings, &l.config) == nil, "the settings are unreadable")
		l.config = l.config.withDefaults()
	}
	c.Count(&l.answered)
}

func (l *Learner) codeEvents(c *codec.Coder) {
	codec.Slice(c, &l.events, func(e *Event, c *codec.Coder) {
		codec.Int(c, &e.Kind)
		codec.Text(c, &e.ID, &e.Detail)
	})
}

package service

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/wickml/wick/internal/bus/store"
)

// Span is a run of messages.
type Span struct{ First, Last uint64 }

// Damage is what a model has lost of its storage.
type Damage struct {
	// Checkpoint is the newest sound one, or zero if the model must start empty.
	Checkpoint     store.Name
	Points, Labels int // in it

	// Missing lists the input that neither it nor the input stream holds.
	Missing []Span
	// CutShort means that the input stream has lost its end, and with it any
	// messages that were acknowledged but not yet answered.
	CutShort bool
	// Feed means that records are missing from the stored feed.
	Feed bool

	model   *model
	from    store.Checkpoint // what model is
	unnamed bool             // the last commit does not name it
	last    store.Commit     // how far the input has been answered

	lastOld             store.Message // the last input that is left of what was answered
	inputEnd, outputEnd uint64
	lastEpoch           uint64 // in any object's name
}

// LosesInput reports whether points or labels are gone for good.
func (d *Damage) LosesInput() bool { return len(d.Missing) > 0 || d.CutShort }

func (d *Damage) found() bool { return d.LosesInput() || d.Feed || d.unnamed }

// assess reads a model's storage, and changes nothing.
func assess(ctx context.Context, st *store.Store) (d *Damage, err error) {
	d = new(Damage)
	if d.last, err = st.LastSoundCommit(ctx); err != nil {
		return nil, err
	}
	d.outputEnd = st.Output.LastState().LastSeq
	if err := d.loadModel(ctx, st); err != nil {
		return nil, err
	}
	status := d.model.learner.Status()
	d.Checkpoint, d.Points, d.Labels = d.from.Name, status.Points, status.Labels

	named := slices.ContainsFunc(d.last.Checkpoints, func(c store.Checkpoint) bool { return c.Name == d.from.Name })
	d.Feed, d.unnamed = d.from.Record > d.outputEnd, !named && d.from.Record > 0
	for seq := d.from.Record + 1; seq <= d.outputEnd && !d.Feed; seq++ {
		_, err := st.CommitAt(ctx, seq)
		if d.Feed = errors.Is(err, store.ErrDamaged); err != nil && !d.Feed {
			return nil, err
		}
	}
	if d.last.At.Compare(d.from.At.Position) < 0 {
		d.last.At, d.last.Written = d.from.At, d.from.Written
	}
	return d, d.checkInput(ctx, st.Input)
}

// loadModel finds the newest sound checkpoint, whether or not a commit names it.
func (d *Damage) loadModel(ctx context.Context, st *store.Store) error {
	objects, err := st.Objects.List(ctx)
	if err != nil {
		return err
	}
	for _, obj := range objects {
		if d.lastEpoch = max(d.lastEpoch, obj.Name.Epoch); obj.Name.Kind != store.KindCheckpoint {
			continue
		}
		m, err := loadCheckpoint(ctx, st, obj)
		if errors.Is(err, store.ErrDamaged) {
			continue
		} else if err != nil {
			return err
		}
		if i := slices.IndexFunc(d.last.Checkpoints, func(c store.Checkpoint) bool { return c.Name == obj.Name }); i >= 0 {
			m.entry = d.last.Checkpoints[i] // version 1 has none of its own
		}
		if m.entry.Record > 0 {
			d.model, d.from, m.at = m, m.entry, m.entry.At
			return nil
		}
	}
	// The first record of each epoch has the settings. If none is left, the defaults must do.
	for _, seq := range []uint64{1, max(d.last.Epoch, 1)} {
		if c, err := st.CommitAt(ctx, seq); err == nil && c.Settings != nil {
			d.model, err = firstModel(c.Settings)
			return err
		}
	}
	d.model, err = newModel(settings{})
	return err
}

func (d *Damage) checkInput(ctx context.Context, in *store.Log) error {
	answered := d.last.At
	state, err := in.State(ctx)
	if err != nil {
		return err
	}
	d.inputEnd, d.CutShort = state.LastSeq, state.LastSeq < answered.Seq
	if msg, err := in.Next(ctx, max(answered.Seq, 1)-1); err == nil && msg.Seq == answered.Seq && answered.Time != 0 && msg.Time != answered.Time {
		d.CutShort = true
	}
	held := d.from.At.Seq // all up to here is in the checkpoint or the stream, or listed
	reach := func(seq uint64) {
		if first := max(held, d.model.Recovered.GapsThrough) + 1; first < seq {
			d.Missing = append(d.Missing, Span{first, seq - 1})
		}
		held = max(held, seq)
	}
	err = d.walkInput(ctx, in, func(msg store.Message) bool {
		if d.CutShort && msg.Time > answered.Time {
			return false
		}
		reach(msg.Seq)
		d.lastOld = store.Message{Seq: msg.Seq, Time: msg.Time}
		return true
	})
	if d.CutShort {
		reach(answered.Seq + 1)
	} else {
		reach(d.inputEnd + 1)
	}
	return err
}

// walkInput visits the messages that the checkpoint may lack, while visit returns true.
func (d *Damage) walkInput(ctx context.Context, in *store.Log, visit func(store.Message) bool) error {
	after := d.from.At.Seq
	if d.CutShort {
		after = 0
	}
	for {
		msg, err := in.Next(ctx, after)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil || !visit(msg) {
			return err
		}
		after = msg.Seq
	}
}

// covers reports whether a model that had got to at had learned an entry of msg. A stream
// that was cut short gives its numbers out again, so there the time decides as well.
func (d *Damage) covers(at store.Progress, msg store.Message, e entry) bool {
	return e.after().Compare(at.Position) <= 0 && (!d.CutShort || msg.Time <= d.last.At.Time)
}

package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/internal/bus/marks"
	"github.com/wickml/wick/internal/bus/sleep"
	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/online/modelfile"
	"github.com/wickml/wick/stream"
)

// restorer stands for the leader in the commits of a restore.
const restorer = "restore"

// ErrNotEmpty means that a restore would discard a model's input.
var ErrNotEmpty = errors.New("the model has had input already")

// Restore stores a saved model under the name in opt, which may be that of a model that is running.
// Unless replace is set, that must have had no input. Of the options it uses Model, Store and Logger.
//
// It takes over as a leader would, and commits a checkpoint. Every other copy then finds
// that its digest differs, and loads the checkpoint. Until that commit the model is as it was.
func Restore(ctx context.Context, nc *nats.Conn, opt Options, file *modelfile.Model, replace bool) error {
	name, log, err := opt.identify()
	if err != nil {
		return err
	}
	m := &model{learner: file.Learner, state: state{Settings: settings{file.Embedder, file.Learner.Config()}}}
	if file.Service != nil {
		if err := json.Unmarshal(file.Service, &m.state); err != nil {
			return fmt.Errorf("%w: %w", modelfile.ErrDamaged, err)
		}
	}
	// A Go program may have taught the learner since it was saved.
	m.Version, m.Marks.Open = max(m.Version, file.Learner.Status().Snapshot), marks.Refusals{}

	e := env{opt: opt, name: name, id: rand.Text(), log: log}
	if e.store, err = store.Open(ctx, nc, name, opt.Store.Domain); errors.Is(err, jetstream.ErrStreamNotFound) {
		e.store, err = store.Create(ctx, nc, name, opt.Store)
	}
	if err != nil {
		return err
	}
	if !replace && e.store.Input.LastState().LastSeq > 0 {
		return ErrNotEmpty
	}
	if err := m.suitsLearners(ctx, e.store); err != nil {
		return err
	}

	lease, won := e.store.Lease(e.id), make(chan struct{})
	ctx, fail := context.WithCancelCause(ctx)
	var holding sync.WaitGroup
	defer lease.Release(ctx)
	defer holding.Wait()
	defer fail(nil)
	holding.Go(func() { fail(holdLease(ctx, e, lease, true, won, nil)) })
	select {
	case <-won:
		defer awaitDeposed(ctx, nc, name)
		return m.install(ctx, e.store, replace)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// awaitDeposed waits a while for the old leader to stop answering, so that the next reply is the restored model's.
func awaitDeposed(ctx context.Context, nc *nats.Conn, name stream.Model) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	for {
		if _, err := nc.RequestWithContext(ctx, name.Subject(stream.TopicSimilar), nil); err != nil || sleep.For(ctx, 5*time.Millisecond) != nil {
			return
		}
	}
}

// suitsLearners refuses a model that contradicts the settings that were chosen
// for the one in its place, since a learner with those as its flags would stop.
func (m *model) suitsLearners(ctx context.Context, st *store.Store) error {
	last, end, err := st.LastCommit(ctx)
	if err == nil && end > 0 {
		last, err = st.CommitAt(ctx, last.Epoch)
	}
	if errors.Is(err, store.ErrDamaged) || err == nil && last.Settings == nil {
		return nil // they are not known
	}
	var stored settings
	if err := cmp.Or(err, json.Unmarshal(last.Settings, &stored)); err != nil {
		return err
	}
	if err := m.checkSettings(stored.chosen()); err != nil {
		return fmt.Errorf("the model that is there has other settings than the file; delete it, or restore under another name: %w", err)
	}
	return nil
}

// fence commits a takeover that changes nothing, and returns the commit before it too.
func (m *model) fence(ctx context.Context, st *store.Store) (*store.Writer, store.Commit, error) {
	for {
		last, end, err := st.LastCommit(ctx)
		if err != nil {
			return nil, last, err
		}
		commit, writer := store.Commit{At: last.At, Written: last.Written, Checkpoints: last.Checkpoints, Leader: restorer}, st.NewWriter(end)
		if end == 0 {
			if commit.Settings, err = json.Marshal(m.Settings); err != nil {
				return nil, last, err
			}
		}
		if _, err = writer.Append(ctx, commit, emptyRecord(last.At.Seq)); !errors.Is(err, store.ErrDeposed) {
			return writer, last, err
		}
	}
}

func emptyRecord(seq uint64) []byte {
	return stream.AppendFeed(nil, stream.JSON, &stream.Feed{Seq: seq})
}

func (m *model) install(ctx context.Context, st *store.Store, replace bool) error {
	writer, last, err := m.fence(ctx, st)
	if err != nil {
		return err
	}
	seq, err := st.EndInput(ctx)
	if err != nil {
		return err
	}
	if !replace && seq > 1 {
		return ErrNotEmpty
	}
	objects, err := st.Objects.List(ctx)
	if err != nil {
		return err
	}
	epoch := writer.Epoch()
	for _, obj := range objects {
		epoch = max(epoch, obj.Name.Epoch+1)
	}
	m.at = store.Progress{Position: store.Position{Seq: seq}, Read: last.At.Read, Events: last.At.Events, Digest: fold(last.At.Digest, uint32(epoch))}
	m.Snapshots, m.Recovered = nil, recovered{EpochOffset: epoch - writer.Epoch()}
	c := m.cut(store.Name{Kind: store.KindCheckpoint, Epoch: epoch, Serial: 1}, writer.Epoch()+1, last.Written)
	if c.entry.Object, err = st.Objects.Put(ctx, c.entry.Name, c); err != nil {
		return err
	}
	if _, err := writer.Append(ctx, store.Commit{At: m.at, Written: last.Written, Checkpoints: []store.Checkpoint{c.entry}}, emptyRecord(seq)); err != nil {
		return err
	}
	// With its start gone, the input cannot be taken for all that the model has learned.
	if err := st.Input.Trim(ctx, seq+1); err != nil || last.Epoch > 0 && last.Leader != restorer {
		return err
	}
	return st.Host(ctx) // no learner has run it by name
}

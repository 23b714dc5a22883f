package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/wickml/wick/internal/bus/sleep"
	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/stream"
)

// damageTries is how many sessions in a row must meet damage. A follower that the
// leader's trimming overtakes sees damage too, but only once.
const damageTries = 3

// errNeedsRecovery means that only [Recover] can go on, because input would be lost.
var errNeedsRecovery = errors.New("the model cannot be recovered whole; learner recover says what would be lost, and goes on from what is sound")

// recovered is what a recovery leaves in a model's state.
type recovered struct {
	GapsThrough uint64 `json:"gaps_through"` // input that is missing up to this message has been given up
	EpochOffset uint64 `json:"epoch_offset"` // keeps new objects' names after the old, though the output was cut short
}

// runOrRecover runs a session. If sessions keep meeting damage, it recovers the model
// where that loses no input.
func (s *Service) runOrRecover(ctx context.Context) error {
	err := s.runSession(ctx)
	if !errors.Is(err, store.ErrDamaged) {
		s.damages = 0
		return err
	}
	if s.damages++; s.damages < damageTries {
		return err
	}
	if s.opt.Replica {
		return errors.Join(err, errNeedsRecovery)
	}
	s.damages = 0
	switch failed := recoverModel(ctx, s.env, s.seize, func(d *Damage) bool { return !d.LosesInput() }); {
	case errors.Is(failed, errDeclined), errors.Is(failed, errNoDamage):
		return errors.Join(err, errNeedsRecovery)
	case failed != nil:
		return fmt.Errorf("recovering from %w: %w", err, failed)
	}
	s.metrics.damaged.Inc()
	s.log.Error("the stored feed or a checkpoint was damaged; going on with no input lost", "cause", err)
	return errors.New("the model has been recovered")
}

var (
	errDeclined = errors.New("the recovery was declined")
	errNoDamage = errors.New("no damage was found")
)

// Recover lets a model whose storage is damaged start again, from its newest sound
// checkpoint and the input that is left. It changes nothing unless it finds damage
// and accept returns true. Of the options it uses Model, Store.Domain, Seize and Logger.
func Recover(ctx context.Context, nc *nats.Conn, opt Options, accept func(*Damage) bool) error {
	name, log, err := opt.identify()
	if err != nil {
		return err
	}
	opt.Bulk = nc
	// A name that is misspelt must not make a model.
	if _, err := store.Open(ctx, nc, name, opt.Store.Domain); err != nil {
		return err
	}
	err = recoverModel(ctx, env{opt: opt, name: name, id: rand.Text(), log: log}, opt.Seize, accept)
	if errors.Is(err, errDeclined) || errors.Is(err, errNoDamage) {
		return nil
	}
	return err
}

func recoverModel(ctx context.Context, e env, seize bool, accept func(*Damage) bool) (err error) {
	if e.store, err = store.Open(ctx, e.opt.Bulk, e.name, e.opt.Store.Domain); err != nil {
		return err
	}
	// As for a leader, safety rests on the guard of the commit, and the lease only avoids a contest.
	lease := e.store.Lease(e.id)
	defer lease.Release(ctx)
	for {
		held, err := lease.Take(ctx, seize)
		if held {
			break
		}
		if lease.RivalAlive() {
			return errors.New("a learner is leading the model; stop it first")
		}
		if err := cmp.Or(err, sleep.For(ctx, lease.Interval)); err != nil {
			return err
		}
	}
	d, err := assess(ctx, e.store)
	switch {
	case err != nil:
		return err
	case !d.found():
		return errNoDamage
	case !accept(d):
		return errDeclined
	}
	return d.repair(ctx, e)
}

// repair learns the input that has been answered already, and commits a checkpoint
// from which the next leader answers the rest.
func (d *Damage) repair(ctx context.Context, e env) error {
	m, in := d.model, e.store.Input
	b := batch{offset: m.PlaceOffset}
	err := d.walkInput(ctx, in, func(msg store.Message) bool {
		b.entries = b.entries[:0]
		b.decoder.Reset()
		b.decode(msg)
		rest := slices.DeleteFunc(b.entries, func(e entry) bool { return !d.covers(d.last.At, msg, e) || d.covers(d.from.At, msg, e) })
		for len(rest) > 0 {
			rest = rest[m.learn(nil, rest):]
		}
		return d.covers(d.last.At, msg, entry{seq: msg.Seq, size: 1})
	})
	if err != nil {
		return err
	}
	if d.CutShort { // The stream reuses numbers, so the position goes back to what it still holds.
		m.at.Position, m.at.Time = store.Position{Seq: d.lastOld.Seq}, d.lastOld.Time
	}
	if first := in.LastState().FirstSeq; first > m.at.Seq+1 {
		m.at.Position, m.at.Time = store.Position{Seq: first - 1}, 0
	}
	if len(d.Missing) > 0 && !d.CutShort && d.Missing[len(d.Missing)-1].Last == d.inputEnd {
		if _, err := e.store.EndInput(ctx); err != nil {
			return err
		}
	}
	writer := e.store.NewWriter(d.outputEnd)
	m.at.Events, m.unsent = d.last.At.Events, nil
	m.Recovered = recovered{GapsThrough: d.inputEnd, EpochOffset: max(d.lastEpoch+1, writer.Epoch()) - writer.Epoch()}
	c := m.cut(store.Name{Kind: store.KindCheckpoint, Epoch: writer.Epoch() + m.Recovered.EpochOffset, Serial: 1}, writer.Epoch(), d.last.Written)
	if c.entry.Object, err = e.store.Objects.Put(ctx, c.entry.Name, c); err != nil {
		return err
	}
	settings, err := settingsToCommit(m, settings{})
	if err != nil {
		return err
	}
	commit := store.Commit{At: m.at, Written: d.last.Written, Checkpoints: []store.Checkpoint{c.entry}, Leader: e.id, Settings: settings}
	_, err = writer.Append(ctx, commit, stream.AppendFeed(nil, cmp.Or(e.opt.Feed, stream.JSON), &stream.Feed{Seq: m.at.Seq}))
	return err
}

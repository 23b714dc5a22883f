package service

import (
	"context"
	"slices"
	"time"

	"github.com/wickml/wick/internal/bus/store"
)

// keeper stores the leader's checkpoints, and removes the input and the objects that
// they make needless, on a goroutine of its own.
type keeper struct {
	env
	names   *namer
	commits *committer
	cuts    <-chan *checkpoint
	saved   chan<- []store.Checkpoint
	kept    []store.Checkpoint
}

func (l *leader) newKeeper() *keeper {
	return &keeper{l.env, l.names, l.commits, l.checkpoints.cuts, l.checkpoints.saved, l.checkpoints.kept}
}

func (k *keeper) run(ctx context.Context) error {
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for swept := false; ; {
		if !swept {
			swept = k.sweep(ctx)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-tick.C:
			_, _ = k.store.Output.State(ctx) // nothing else here reads it, and status shows its size
			k.trim(ctx)
		case c := <-k.cuts:
			list := k.save(ctx, c)
			if swept = false; list != nil {
				k.kept = list
				k.trim(ctx)
			}
			k.saved <- list
		}
	}
}

// save returns the new list of checkpoints once the log names it, or nil.
func (k *keeper) save(ctx context.Context, c *checkpoint) []store.Checkpoint {
	var err error
	c.entry.Object, err = k.store.Objects.Put(ctx, c.entry.Name, c)
	if k.store.Health.Note("write a checkpoint", err); err != nil {
		if ctx.Err() == nil {
			k.log.Error("cannot write a checkpoint", "error", err)
			k.metrics.checkpoints.WithLabelValues("failed").Inc()
		}
		return nil
	}
	kept := append([]store.Checkpoint{c.entry}, k.kept[:min(len(k.kept), keptCheckpoints-1)]...)
	if k.commits.keep(ctx, kept) != nil {
		return nil
	}
	k.log.Info("wrote a checkpoint", "name", c.entry.Name, "seq", c.entry.At.Seq, "bytes", c.entry.Size, "took", time.Since(c.entry.Time).Round(time.Millisecond))
	k.metrics.checkpoints.WithLabelValues("written").Inc()
	k.metrics.checkpointBytes.Set(float64(c.entry.Size))
	return kept
}

// trim drops the input that every kept checkpoint covers, but for its last
// message, whose time tells this stream from another of the same name.
func (k *keeper) trim(ctx context.Context) {
	if len(k.kept) < keptCheckpoints {
		return
	}
	in, oldest := k.store.Input, k.kept[keptCheckpoints-1].At
	// A restarted server forgets the ids of purged messages, so recent ones stay
	// while there is room.
	state := in.LastState()
	recent := time.Since(time.Unix(0, oldest.Time)) < in.DuplicateWindow()
	if state.FirstSeq >= oldest.Seq || recent && int64(state.Bytes) < in.Cap()/4 {
		return
	}
	if err := in.Trim(ctx, oldest.Seq); err != nil && ctx.Err() == nil {
		k.log.Warn("cannot trim the input", "error", err)
	}
}

// sweep removes the objects that no recovery can need, and reports whether it could.
func (k *keeper) sweep(ctx context.Context) bool {
	latest := store.Name{Epoch: k.names.epoch, Serial: k.names.serial.Load() + 1}
	err := k.store.Objects.Sweep(ctx, func(name store.Name) bool {
		switch {
		case !name.Before(latest): // perhaps a later leader's
			return false
		case name.Kind == store.KindCheckpoint:
			return !slices.ContainsFunc(k.kept, func(c store.Checkpoint) bool { return c.Name == name })
		case name.Kind == store.KindSnapshot:
			return len(k.kept) == keptCheckpoints && name.Before(k.kept[keptCheckpoints-1].Oldest)
		default:
			return name.Epoch < k.names.epoch
		}
	})
	var size uint64
	if err == nil {
		size, err = k.store.Objects.SweepOrphans(ctx)
	}
	if err != nil {
		k.log.Debug("cannot sweep", "error", err)
		return false
	}
	k.metrics.objectBytes.Set(float64(size))
	return true
}

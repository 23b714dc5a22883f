package service

import (
	"context"
	"slices"
	"time"

	"github.com/wickml/wick/internal/bus/store"
)

const (
	keptCheckpoints = 2

	// A checkpoint is due after a quarter of either log's size, or when a replay
	// would take too long or need too many snapshots.
	maxReplayTime      = 30 * time.Second
	maxReplaySnapshots = 64

	checkpointRetry = 2 * time.Second
)

// effort is what a replay from the last checkpoint would cost.
type effort struct {
	time      time.Duration
	snapshots int
}

// keeper writes the leader's checkpoints, and removes what they make needless.
// The leader's goroutine cuts them, and the keeper's does the rest.
type keeper struct {
	*leader
	cuts  chan cut
	saved chan []store.Checkpoint // after each cut: the new list, or nil if it failed

	// The leader's goroutine owns these.
	kept      []store.Checkpoint
	writing   bool
	urgent    bool // a checkpoint is wanted whatever has been learned
	notBefore time.Time
}

// cut is a model's state, frozen, and its entry for the list of checkpoints.
type cut struct {
	entry store.Checkpoint
	state *checkpoint
}

func newKeeper(l *leader) *keeper {
	kept := slices.DeleteFunc(slices.Clone(l.last.Checkpoints), func(c store.Checkpoint) bool { return slices.Contains(l.damaged, c.Name) })
	return &keeper{
		leader: l, cuts: make(chan cut, 1), saved: make(chan []store.Checkpoint, 1),
		kept: kept, urgent: len(l.damaged) > 0 || l.diverged,
	}
}

// newest returns the newest checkpoint. Before the first, the model's beginning stands for it.
func (k *keeper) newest() store.Checkpoint {
	if len(k.kept) == 0 {
		return store.Checkpoint{Time: k.since}
	}
	return k.kept[0]
}

// due reports whether to cut a checkpoint, given the bytes of output so far.
func (k *keeper) due(written int64) bool {
	if k.writing || time.Now().Before(k.notBefore) {
		return false
	}
	m, newest, in := k.model, k.newest(), k.store.Input
	if k.urgent || m.unsaved.time > maxReplayTime || m.unsaved.snapshots >= maxReplaySnapshots ||
		m.at.Read-newest.At.Read >= in.Cap()/4 ||
		written-newest.Written >= k.store.Output.Cap()/4 {
		return true
	}
	// Input leaves storage only once every kept checkpoint is past it.
	var oldest store.Checkpoint
	if len(k.kept) == keptCheckpoints {
		oldest = k.kept[keptCheckpoints-1]
	}
	state := in.LastState()
	crowded := int64(state.Bytes) > in.Cap()*3/4 && state.LastSeq == m.at.Seq && state.FirstSeq >= oldest.At.Seq
	return oldest.At.Seq < m.at.Seq && (crowded || time.Since(newest.Time) > k.opt.CheckpointEvery)
}

// overdrawn reports whether more output could push out of the log the commits
// that a recovery would need.
func (k *keeper) overdrawn(written int64) bool {
	return written-k.newest().Written >= k.store.Output.Cap()/2
}

// cut freezes the model as of its last commit, and hands it over to be written.
func (k *keeper) cut(ctx context.Context) error {
	stored, err := k.flush(ctx)
	if err != nil {
		return err
	}
	m := k.model
	entry := store.Checkpoint{Record: stored.record, At: m.at, Written: stored.written, Time: time.Now().UTC()}
	entry.Name = k.newName(store.KindCheckpoint)
	if len(m.Snapshots) > 0 {
		entry.Oldest = m.Snapshots[0].Object.Name
	}
	k.cuts <- cut{entry, m.checkpoint()}
	k.writing, k.urgent, m.unsaved = true, false, effort{}
	return nil
}

// finish takes note of what came from saved.
func (k *keeper) finish(kept []store.Checkpoint) {
	if k.writing = false; kept != nil {
		k.kept = kept
	} else {
		k.urgent, k.notBefore = true, time.Now().Add(checkpointRetry)
	}
}

// stop leaves a checkpoint of all that has been learned.
func (k *keeper) stop(ctx context.Context) error {
	for tried := false; ; tried = true {
		if k.writing {
			select {
			case kept := <-k.saved:
				k.finish(kept)
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		if tried || !k.urgent && k.model.unsaved == (effort{}) {
			return nil
		}
		if err := k.cut(ctx); err != nil {
			return err
		}
	}
}

func (k *keeper) run(ctx context.Context, kept []store.Checkpoint) {
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for swept := false; ; {
		if !swept {
			swept = k.sweep(ctx, kept)
		}
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			_, _ = k.store.Output.State(ctx) // nothing else here reads it, and status shows its size
			k.trim(ctx, kept)
		case c := <-k.cuts:
			list := k.save(ctx, c, kept)
			if swept = false; list != nil {
				kept = list
				k.trim(ctx, kept)
			}
			k.saved <- list
		}
	}
}

// save returns the new list of checkpoints once the log names it, or nil.
func (k *keeper) save(ctx context.Context, c cut, kept []store.Checkpoint) []store.Checkpoint {
	var err error
	if c.entry.Object, err = k.store.Objects.Put(ctx, c.entry.Name, c.state); err != nil {
		if ctx.Err() == nil {
			k.log.Error("cannot write a checkpoint", "error", err)
			k.metrics.checkpoints.WithLabelValues("failed").Inc()
		}
		return nil
	}
	kept = append([]store.Checkpoint{c.entry}, kept[:min(len(kept), keptCheckpoints-1)]...)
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
func (k *keeper) trim(ctx context.Context, kept []store.Checkpoint) {
	if len(kept) < keptCheckpoints {
		return
	}
	in, oldest := k.store.Input, kept[keptCheckpoints-1].At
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
func (k *keeper) sweep(ctx context.Context, kept []store.Checkpoint) bool {
	latest := store.Name{Epoch: k.epoch, Serial: k.serial.Load() + 1}
	err := k.store.Objects.Sweep(ctx, func(name store.Name) bool {
		switch {
		case !name.Before(latest): // perhaps a later leader's
			return false
		case name.Kind == store.KindCheckpoint:
			return !slices.ContainsFunc(kept, func(c store.Checkpoint) bool { return c.Name == name })
		case name.Kind == store.KindSnapshot:
			return len(kept) == keptCheckpoints && name.Before(kept[keptCheckpoints-1].Oldest)
		default:
			return name.Epoch < k.epoch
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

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
	// A large one waits for this many times its size of input, as far as the log has room for two such waits.
	inputPerCheckpoint = 4

	checkpointRetry = 2 * time.Second
)

// effort is what a replay from the last checkpoint would cost.
type effort struct {
	time      time.Duration
	snapshots int
}

// checkpointPlan says when the leader cuts a checkpoint. It belongs to the leader's
// goroutine, and hands each cut to the keeper.
type checkpointPlan struct {
	env
	cuts  chan *checkpoint
	saved chan []store.Checkpoint // after each cut: the new list, or nil if it failed

	since     time.Time
	kept      []store.Checkpoint
	writing   bool
	urgent    bool // a checkpoint is wanted whatever has been learned
	notBefore time.Time
}

func newCheckpointPlan(f *follower) checkpointPlan {
	kept := slices.DeleteFunc(slices.Clone(f.last.Checkpoints), func(c store.Checkpoint) bool { return slices.Contains(f.damaged, c.Name) })
	return checkpointPlan{
		env: f.env, cuts: make(chan *checkpoint, 1), saved: make(chan []store.Checkpoint, 1),
		since: time.Now(), kept: kept, urgent: len(f.damaged) > 0 || f.diverged || f.model.migrated,
	}
}

// newest returns the newest checkpoint. Before the first, the model's beginning stands for it.
func (p *checkpointPlan) newest() store.Checkpoint {
	if len(p.kept) == 0 {
		return store.Checkpoint{Time: p.since}
	}
	return p.kept[0]
}

// due reports whether to cut a checkpoint, given the bytes of output so far.
func (p *checkpointPlan) due(m *model, written int64) bool {
	if p.writing || time.Now().Before(p.notBefore) {
		return false
	}
	newest, in := p.newest(), p.store.Input
	if p.urgent || m.unsaved.time > maxReplayTime || m.unsaved.snapshots >= maxReplaySnapshots ||
		m.at.Read-newest.At.Read >= min(max(inputPerCheckpoint*newest.Size, in.Cap()/4), in.Cap()*3/8) ||
		written-newest.Written >= p.store.Output.Cap()/4 || p.overdrawn(written) {
		return true
	}
	// Input leaves storage only once every kept checkpoint is past it.
	var oldest store.Checkpoint
	if len(p.kept) == keptCheckpoints {
		oldest = p.kept[keptCheckpoints-1]
	}
	state := in.LastState()
	crowded := int64(state.Bytes) > in.Cap()*3/4 && state.LastSeq == m.at.Seq && state.FirstSeq >= oldest.At.Seq
	return oldest.At.Seq < m.at.Seq && (crowded || time.Since(newest.Time) > p.opt.CheckpointEvery)
}

// overdrawn reports whether more output could push out of the log the commits
// that a recovery would need.
func (p *checkpointPlan) overdrawn(written int64) bool {
	return written-p.newest().Written >= p.store.Output.Reserved()/2
}

// finish takes note of what came from saved.
func (p *checkpointPlan) finish(kept []store.Checkpoint) {
	if p.writing = false; kept != nil {
		p.kept = kept
	} else {
		p.urgent, p.notBefore = true, time.Now().Add(checkpointRetry)
	}
}

// cutCheckpoint freezes the model as of its last commit, and hands it to the keeper.
func (l *leader) cutCheckpoint(ctx context.Context) error {
	stored, err := l.flush(ctx)
	if err != nil {
		return err
	}
	m, p := l.model, &l.checkpoints
	p.cuts <- m.cut(l.names.next(store.KindCheckpoint), stored.record, stored.written)
	p.writing, p.urgent, m.unsaved = true, false, effort{}
	return nil
}

// lastCheckpoint leaves a checkpoint of all that has been learned.
func (l *leader) lastCheckpoint(ctx context.Context) error {
	for p, tried := &l.checkpoints, false; ; tried = true {
		if p.writing {
			select {
			case kept := <-p.saved:
				p.finish(kept)
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		if tried || !p.urgent && l.model.unsaved == (effort{}) {
			return nil
		}
		if err := l.cutCheckpoint(ctx); err != nil {
			return err
		}
	}
}

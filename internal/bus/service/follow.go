package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/summary"
)

const forever = math.MaxUint64

// follower is the part of a session that replays the logs.
type follower struct {
	store *store.Store
	model *model // nil before the first commit
	input *input

	records     chan record
	stopReading func() // ends records
	record      uint64 // the last one applied
	last        store.Commit

	damaged  []store.Name // checkpoints that would not load
	diverged bool         // this copy has failed to reproduce the leader's answers
	// stale is the record of the newest checkpoint that cannot mend that.
	stale uint64
}

// record is a commit and its place in the output log.
type record struct {
	seq    uint64
	commit store.Commit
}

// recover loads the newest sound checkpoint and replays what has been committed since.
func (n *session) recover(ctx context.Context) error {
	n.metrics.recoveries.Inc()
	n.metrics.diverged.Set(0)
	last, end, err := n.store.LastCommit(ctx)
	if err != nil {
		return err
	}
	if err := n.store.Input.Verify(ctx, last.At.Seq, last.At.Time); err != nil {
		return err
	}
	n.stale = newestRecord(last)
	if err := n.load(ctx, last.Checkpoints); err != nil {
		return err
	}
	var from store.Position
	if n.model != nil {
		from = n.model.at.Position
	}
	n.input = newInput(from)
	n.spawn(func() error { return n.input.read(ctx, n.store.Input) })

	reading, stop := context.WithCancel(ctx)
	n.records, n.stopReading = make(chan record, 256), stop
	after := n.record
	n.tasks.Go(func() {
		if err := n.readCommits(reading, after); reading.Err() == nil {
			n.fail(err)
		}
	})
	return n.catchUp(ctx, end)
}

func (n *session) load(ctx context.Context, checkpoints []store.Checkpoint) error {
	var failures []error
	for _, c := range checkpoints {
		var m *model
		err := n.store.Objects.Get(ctx, c.Object, func(r io.Reader) (err error) {
			m, err = readCheckpoint(r)
			return err
		})
		if err == nil {
			n.log.Info("loaded a checkpoint", "name", c.Name, "seq", c.At.Seq)
			m.at, n.model, n.record = c.At, m, c.Record
			return nil
		}
		if !errors.Is(err, store.ErrDamaged) || errors.Is(err, store.ErrUnusable) {
			return err
		}
		n.log.Error("a checkpoint is damaged", "name", c.Name, "error", err)
		n.metrics.damaged.Inc()
		n.damaged, failures = append(n.damaged, c.Name), append(failures, err)
	}
	// With no checkpoint, the logs must reach back to the model's beginning.
	for _, log := range []*store.Log{n.store.Input, n.store.Output} {
		if err := log.Verify(ctx, 0, 0); err != nil {
			return fmt.Errorf("the model cannot be recovered: %w", errors.Join(append(failures, err)...))
		}
	}
	return nil
}

func (n *session) readCommits(ctx context.Context, after uint64) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	return n.store.Output.Follow(ctx, after, true, func(msg store.Message) {
		commit, err := store.ParseCommit(msg.Seq, msg.Header)
		if err != nil {
			fail(err)
			return
		}
		select {
		case n.records <- record{msg.Seq, commit}:
		case <-ctx.Done():
		}
	})
}

// catchUp replays the commits up to record end.
func (n *session) catchUp(ctx context.Context, end uint64) error {
	for n.record < end {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case r := <-n.records:
			if err := n.replay(ctx, r); err != nil {
				return err
			}
		}
	}
	return nil
}

// replay applies a commit that was read from the log, or a later one that
// covers it, since the learner is quicker on long runs.
func (n *session) replay(ctx context.Context, r record) error {
	for skipped := 0; len(r.commit.Steps) == 0 && n.model != nil && len(n.records) > 0 && skipped < cap(n.records); skipped++ {
		r = <-n.records
	}
	if err := n.apply(ctx, r); err != nil {
		return err
	}
	if newest := newestRecord(r.commit); newest > n.stale {
		if n.diverged {
			return errors.New("a new checkpoint can replace this diverged copy")
		}
		n.stale = newest
	}
	return nil
}

func newestRecord(c store.Commit) uint64 {
	if len(c.Checkpoints) == 0 {
		return 0
	}
	return c.Checkpoints[0].Record
}

func (n *session) apply(ctx context.Context, r record) error {
	if n.model == nil {
		m, err := firstModel(r.commit.Settings)
		if err != nil {
			return fmt.Errorf("%w: the settings in output record %d: %w", store.ErrDamaged, r.seq, err)
		}
		n.model = m
	}
	m := n.model
	for _, step := range r.commit.Steps {
		if err := n.advance(ctx, step.At); err != nil {
			return err
		}
		var snapshot *summary.Snapshot
		if step.Kind != store.Settle {
			var err error
			if snapshot, err = n.loadSnapshot(ctx, step.Snapshot); errors.Is(err, store.ErrDamaged) && !errors.Is(err, store.ErrUnusable) {
				// The snapshot before it stays in use.
				if step.Kind == store.Adopt {
					m.Version++
				}
				n.diverge(r.seq, err)
				continue
			} else if err != nil {
				return err
			}
		}
		if _, err := m.step(step, snapshot); err != nil {
			n.diverge(r.seq, err)
		}
	}
	if err := n.advance(ctx, r.commit.At.Position); err != nil {
		return err
	}
	if m.at.Digest != r.commit.At.Digest {
		n.diverge(r.seq, errors.New("the answers differ from the leader's"))
	}
	m.published(r.commit.At.Events)
	if !slices.Equal(r.commit.Checkpoints, n.last.Checkpoints) && n.last.Epoch != 0 {
		m.unsaved = effort{}
	}
	n.record, n.last = r.seq, r.commit
	return nil
}

func firstModel(stored json.RawMessage) (*model, error) {
	var s settings
	if err := json.Unmarshal(stored, &s); err != nil {
		return nil, err
	}
	return newModel(s)
}

// advance learns the input up to a position, and keeps no results: they are in
// the feed already.
func (n *session) advance(ctx context.Context, to store.Position) error {
	for n.model.at.Compare(to) < 0 {
		entries := n.input.peek()
		if len(entries) == 0 {
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case <-n.input.arrived:
				continue
			}
		}
		end, found := slices.BinarySearchFunc(entries, to, func(e entry, to store.Position) int { return e.after().Compare(to) })
		if found {
			end++
		}
		if end == 0 {
			return fmt.Errorf("%w: the input has no place %d.%d", store.ErrDamaged, to.Seq, to.Index)
		}
		n.input.drop(n.model.learn(nil, entries[:end]))
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

// diverge notes that this copy is no longer the leader's to the last bit. It is
// still a sound model of the same input, so it goes on until it can do better.
func (n *session) diverge(record uint64, cause error) {
	if !n.diverged {
		n.diverged = true
		n.metrics.diverged.Set(1)
		n.log.Warn("this copy of the model has diverged; the next checkpoint will bring all copies together", "record", record, "cause", cause)
	}
}

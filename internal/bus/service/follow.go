package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/summary"
)

const forever = math.MaxUint64

// follower replays the logs into a copy of the model, on the session's goroutine.
type follower struct {
	env
	model *model // nil before the first commit
	input *input
	turn  turn

	records     chan record
	stopReading func() // ends records
	record      uint64 // the last one applied
	last        store.Commit
	applied     atomic.Uint64 // record, for watchLag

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

// start loads the newest sound checkpoint and replays what has been committed since.
func (f *follower) start(ctx context.Context, tasks *tasks) error {
	f.metrics.recoveries.Inc()
	f.metrics.diverged.Set(0)
	last, end, err := f.store.LastCommit(ctx)
	if err != nil {
		return err
	}
	if err := f.store.Input.Verify(ctx, last.At.Seq, last.At.Time); err != nil {
		return err
	}
	f.stale = newestRecord(last)
	if err := f.load(ctx, last.Checkpoints); err != nil {
		return err
	}
	if f.record == end { // a recovery names its checkpoint in that very record
		f.last = last
	}
	var from store.Position
	var lost, offset uint64
	if f.model != nil {
		from, lost, offset = f.model.at.Position, f.model.Recovered.GapsThrough, f.model.PlaceOffset
	}
	inputBegan, outputBegan := make(chan struct{}), make(chan struct{})
	f.applied.Store(f.record)
	f.input = newInput(from, offset)
	tasks.spawn(func() error {
		return f.input.read(ctx, f.store.Input, store.Reader{GapsThrough: lost, Began: inputBegan})
	})

	reading, stop := context.WithCancel(ctx)
	f.records, f.stopReading = make(chan record, 256), stop
	after := store.Reader{After: f.record, HeadersOnly: true, Began: outputBegan}
	tasks.Go(func() {
		if err := f.readCommits(reading, after); reading.Err() == nil {
			tasks.fail(err)
		}
	})
	for _, began := range []chan struct{}{inputBegan, outputBegan} {
		select {
		case <-began:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return f.catchUp(ctx, end)
}

func (f *follower) load(ctx context.Context, checkpoints []store.Checkpoint) error {
	var failures []error
	for _, c := range checkpoints {
		m, err := loadCheckpoint(ctx, f.store, c.Object)
		if err == nil {
			f.log.Info("loaded a checkpoint", "name", c.Name, "seq", c.At.Seq)
			m.at, f.model, f.record = c.At, m, c.Record
			return nil
		}
		if !errors.Is(err, store.ErrDamaged) {
			return err
		}
		now, _, lastErr := f.store.LastCommit(ctx)
		if lastErr != nil || !slices.ContainsFunc(now.Checkpoints, func(kept store.Checkpoint) bool { return kept.Name == c.Name }) {
			return cmp.Or(lastErr, fmt.Errorf("the leader replaced %v while it was being read", c.Name))
		}
		f.log.Error("a checkpoint is damaged", "name", c.Name, "error", err)
		f.metrics.damaged.Inc()
		f.damaged, failures = append(f.damaged, c.Name), append(failures, err)
	}
	// With no checkpoint, the logs must reach back to the model's beginning.
	for _, log := range []*store.Log{f.store.Input, f.store.Output} {
		if err := log.Verify(ctx, 0, 0); err != nil {
			return fmt.Errorf("no checkpoint is sound: %w", errors.Join(append(failures, err)...))
		}
	}
	return nil
}

func (f *follower) readCommits(ctx context.Context, r store.Reader) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	return f.store.Output.Follow(ctx, r, func(msg store.Message) {
		commit, err := store.ParseCommit(msg.Seq, msg.Header)
		if err != nil {
			fail(err)
			return
		}
		select {
		case f.records <- record{msg.Seq, commit}:
		case <-ctx.Done():
		}
	})
}

// catchUp replays the commits up to record end.
func (f *follower) catchUp(ctx context.Context, end uint64) error {
	for f.record < end {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case r := <-f.records:
			if err := f.replay(ctx, r); err != nil {
				return err
			}
		}
	}
	return nil
}

// replay applies a commit that was read from the log, or a later one that
// covers it, since the learner is quicker on long runs.
func (f *follower) replay(ctx context.Context, r record) error {
	for skipped := 0; len(r.commit.Steps) == 0 && r.commit.Settings == nil && f.model != nil && len(f.records) > 0 && skipped < cap(f.records); skipped++ {
		r = <-f.records
	}
	if err := f.apply(ctx, r); err != nil {
		return err
	}
	if newest := newestRecord(r.commit); newest > f.stale {
		if f.diverged {
			return errors.New("a new checkpoint can replace this diverged copy")
		}
		f.stale = newest
	}
	return nil
}

func newestRecord(c store.Commit) uint64 {
	if len(c.Checkpoints) == 0 {
		return 0
	}
	return c.Checkpoints[0].Record
}

func (f *follower) apply(ctx context.Context, r record) error {
	if f.model == nil {
		m, err := firstModel(r.commit.Settings)
		if err != nil {
			return fmt.Errorf("%w: the settings in output record %d: %w", store.ErrDamaged, r.seq, err)
		}
		f.model = m
	}
	m := f.model
	for _, step := range r.commit.Steps {
		if err := f.advance(ctx, step.At); err != nil {
			return err
		}
		var snapshot *summary.Snapshot
		var err error
		if step.Kind != store.Settle {
			if snapshot, err = f.loadSnapshot(ctx, step.Snapshot); err != nil && !errors.Is(err, store.ErrDamaged) {
				return err
			}
		}
		if err == nil {
			_, err = m.step(step, snapshot)
		}
		if err != nil { // the snapshot before it stays in use
			if step.Kind == store.Adopt {
				m.change(func() { m.Version++ })
			}
			f.diverge(r.seq, err)
		}
	}
	if err := f.advance(ctx, r.commit.At.Position); err != nil {
		return err
	}
	if m.at.Digest != r.commit.At.Digest {
		f.diverge(r.seq, errors.New("the answers differ from the leader's"))
	}
	m.published(r.commit.At.Events)
	if r.commit.Settings != nil {
		if err := m.setCaps(r.commit.Settings); err != nil {
			return fmt.Errorf("%w: the settings in output record %d: %w", store.ErrDamaged, r.seq, err)
		}
	}
	if !slices.Equal(r.commit.Checkpoints, f.last.Checkpoints) && f.last.Epoch != 0 {
		m.unsaved = effort{}
	}
	f.record, f.last = r.seq, r.commit
	f.applied.Store(r.seq)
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
func (f *follower) advance(ctx context.Context, to store.Position) error {
	for f.model.at.Compare(to) < 0 {
		entries := f.input.peek()
		if len(entries) == 0 {
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case <-f.input.arrived:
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
		err := f.turn.run(ctx, func() { f.input.drop(f.model.learn(nil, entries[:end])) })
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// diverge notes that this copy is no longer the leader's to the last bit. It is
// still a sound model of the same input, so it goes on until it can do better.
func (f *follower) diverge(record uint64, cause error) {
	if !f.diverged {
		f.diverged = true
		f.metrics.diverged.Set(1)
		f.log.Warn("this copy of the model has diverged; the next checkpoint will bring all copies together", "record", record, "cause", cause)
	}
}

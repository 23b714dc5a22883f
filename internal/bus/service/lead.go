package service

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
	"github.com/wickml/wick/summary"
)

const (
	// maxUnwritten is how many results may wait for the output log.
	maxUnwritten = 32 << 10

	// minBacklog entries are a backlog, even with no more behind them.
	minBacklog = 64

	// On the way out, the last commit and the last checkpoint get this long.
	flushGrace, checkpointGrace = 3 * time.Second, time.Minute
)

// leader is a session that writes the output log. Its loop is the only
// goroutine that changes the model.
type leader struct {
	*session
	epoch  uint64
	since  time.Time
	serial atomic.Uint64 // of the last object named

	commits *committer
	keeper  *keeper
	jobs    *rebuilder

	results     []result // not yet submitted
	linger      linger
	atBlockEdge bool
}

// lead answers the input until the session ends. If that is because the service
// is stopping, it leaves everything committed.
func (n *session) lead(ctx context.Context, writer *store.Writer) error {
	l := &leader{session: n, epoch: writer.Epoch(), since: time.Now(), commits: newCommitter(n.Service, writer, n.last)}
	l.keeper, l.jobs = newKeeper(l), newRebuilder(l)
	n.metrics.diverged.Set(0) // the others are measured against this copy now

	// The writers outlive ctx by the time it takes to stop in good order.
	writing, abort := context.WithCancelCause(context.WithoutCancel(ctx))
	var writers sync.WaitGroup
	defer writers.Wait()
	defer abort(nil)
	writers.Go(func() {
		err := l.commits.run(writing)
		n.fail(err)
		abort(err)
	})
	kept := l.keeper.kept
	writers.Go(func() { l.keeper.run(writing, kept) })

	stop, err := n.serve(ctx, append(n.answering(), l.endpoints()...))
	if err != nil {
		return err
	}
	defer stop()
	n.become(Leader)
	err = l.loop(ctx)
	n.fail(err)
	if n.stopping() {
		if err := l.handOver(writing); err != nil {
			n.log.Warn("stopping unfinished; the next learner will replay the rest", "cause", err)
		}
	}
	return err
}

func (l *leader) handOver(ctx context.Context) error {
	flushCtx, cancel := context.WithTimeout(ctx, flushGrace)
	defer cancel()
	if _, err := l.flush(flushCtx); err != nil || l.opt.QuickStop {
		return err
	}
	ctx, cancel = context.WithTimeout(ctx, checkpointGrace)
	defer cancel()
	return l.keeper.stop(ctx)
}

func (l *leader) loop(ctx context.Context) error {
	always := make(chan struct{})
	close(always)
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()

	l.sendEvents()
	for {
		entries := l.input.peek()
		idle := len(entries) == 0 && !l.input.behind()
		// New labels spread before their outcomes are published, so that whoever
		// sees one and then asks finds its effect.
		lingering := idle && l.model.learner.Unsettled()
		if lingering {
			l.linger.begin()
		} else {
			l.linger.cancel()
			l.submit()
		}
		stored, err := l.commits.flush(ctx, uint64(min(maxUnwritten, l.store.Output.Cap()>>12)))
		if err != nil {
			return err
		}
		if !lingering && l.keeper.due(stored.written) {
			if err := l.keeper.cut(ctx); err != nil {
				return err
			}
		}
		l.jobs.startIfDue(ctx, idle)

		var more, arrived <-chan struct{}
		snapshots, hold := l.jobs.pace(idle, len(entries) >= minBacklog || l.input.behind())
		if len(entries) == 0 {
			arrived = l.input.arrived
		} else if !hold && !l.keeper.overdrawn(stored.written) {
			more = always
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-more:
			err = l.learn(ctx, entries)
		case <-l.linger.over:
			l.settle()
		case made := <-snapshots:
			err = l.jobs.finish(ctx, made)
		case request := <-l.jobs.requests:
			l.jobs.waiting = append(l.jobs.waiting, request)
		case kept := <-l.keeper.saved:
			l.keeper.finish(kept)
		case <-arrived:
		case <-tick.C:
		}
		if err != nil {
			return err
		}
	}
}

func (l *leader) learn(ctx context.Context, entries []entry) error {
	if c := entries[0].control; c != nil && c.Err == nil && c.Op == stream.OpRollback {
		return l.rollBack(ctx, entries[:1])
	}
	// Stopping at each block's edge lets jobs start and end there.
	learner := l.model.learner
	left := learner.BlockLeft()
	edge := learner.Points() + left
	if entries[0].topic == stream.TopicPoints {
		entries = entries[:min(len(entries), left)]
	}
	l.input.drop(l.model.learn(&l.results, entries))
	l.atBlockEdge = learner.Points() == edge
	l.sendEvents()
	return nil
}

// rollBack answers a rollback control. Whether its snapshot can be read is not
// for the input to decide, so success is logged as a step.
func (l *leader) rollBack(ctx context.Context, control []entry) error {
	version := control[0].control.Snapshot
	var snapshot *summary.Snapshot
	obj, err := l.model.findSnapshot(version)
	if err == nil {
		if snapshot, err = l.loadSnapshot(ctx, obj); err != nil && !errors.Is(err, store.ErrDamaged) {
			return err
		}
	}
	l.input.drop(l.model.learn(&l.results, control))
	last := &l.results[len(l.results)-1]
	if err == nil {
		step := store.Step{Kind: store.Rollback, At: l.model.at.Position, Snapshot: obj}
		if _, err = l.model.step(step, snapshot); err == nil {
			last.at = l.model.at
			last.step, last.event = &step, &stream.Event{Kind: stream.EventSnapshot, Detail: "rollback", Snapshot: version}
			l.jobs.abandon()
			l.log.Info("rolled back", "snapshot", version)
		}
	}
	if err != nil {
		last.control.Error = err.Error()
	}
	l.sendEvents()
	return nil
}

func (l *leader) settle() {
	began := time.Now()
	step := store.Step{Kind: store.Settle, At: l.model.at.Position}
	_, _ = l.model.step(step, nil) // settling cannot fail
	l.note(rarities{step: &step})
	l.sendEvents()
	l.linger.settled(time.Since(began), len(l.input.peek()) > 0)
}

// note adds a result that covers no input.
func (l *leader) note(rare rarities) {
	l.results = append(l.results, result{at: l.model.at, rarities: &rare})
}

func (l *leader) sendEvents() {
	for _, event := range l.model.unsent {
		l.model.published(l.model.at.Events + 1)
		if event.Kind == online.LabelExpired {
			l.note(rarities{label: &stream.LabelOutcome{ID: event.ID, Outcome: string(online.Expired)}})
		} else {
			l.log.Info("drift", "detail", event.Detail)
			l.note(rarities{event: &stream.Event{Kind: stream.EventDrift, Detail: event.Detail}})
		}
	}
}

func (l *leader) submit() {
	l.commits.submit(l.results)
	clear(l.results)
	l.results = l.results[:0]
}

// flush waits until the log has all that the model has done.
func (l *leader) flush(ctx context.Context) (tally, error) {
	l.submit()
	return l.commits.flush(ctx, 0)
}

func (l *leader) newName(kind store.Kind) store.Name {
	return store.Name{Kind: kind, Epoch: l.epoch, Serial: l.serial.Add(1)}
}

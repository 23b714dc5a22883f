package service

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/internal/schedule"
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

// leader learns the input and says what to commit. Its loop is the only goroutine
// that changes the model, and the only one that calls its methods. It reaches the
// committer, the keeper, a builder and the endpoints through their channels and locks.
type leader struct {
	env
	model   *model
	input   *input
	turn    *turn
	tasks   *tasks
	names   *namer
	commits *committer
	calls   *calls

	steps     uint64         // made in this term
	inherited store.Progress // an earlier leader has answered no caller beyond this Seq, or this Read

	resting atomic.Bool // it has no input, no labels to spread and no job

	results     []result // not yet submitted
	linger      linger
	checkpoints checkpointPlan

	schedule schedule.Scheduler
	job      *runningJob // nil between jobs
	rebuilds chan rebuildRequest
	waiting  []rebuildRequest
}

// newLeader goes on from a follower that has taken over.
func newLeader(f *follower, writer *store.Writer, tasks *tasks) *leader {
	l := &leader{
		env: f.env, model: f.model, input: f.input, turn: &f.turn, tasks: tasks, names: &namer{epoch: writer.Epoch() + f.model.Recovered.EpochOffset},
		commits: newCommitter(f.env, writer, f.last), checkpoints: newCheckpointPlan(f),
		schedule: schedule.Scheduler{MaxAge: f.opt.RebuildEvery, MaxHold: f.opt.maxHold}, rebuilds: make(chan rebuildRequest),
	}
	l.schedule.Finish(time.Now(), false)
	return l
}

// namer names the objects of one epoch, for any goroutine.
type namer struct {
	epoch  uint64
	serial atomic.Uint64 // of the last one
}

func (n *namer) next(kind store.Kind) store.Name {
	return store.Name{Kind: kind, Epoch: n.epoch, Serial: n.serial.Add(1)}
}

func (l *leader) handOver(ctx context.Context) error {
	flushCtx, cancel := context.WithTimeout(ctx, flushGrace)
	defer cancel()
	if _, err := l.flush(flushCtx); err != nil || l.opt.QuickStop {
		return err
	}
	ctx, cancel = context.WithTimeout(ctx, checkpointGrace)
	defer cancel()
	return l.lastCheckpoint(ctx)
}

func (l *leader) loop(ctx context.Context) error {
	always := make(chan struct{})
	close(always)
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()

	l.sendEvents()
	for {
		entries, load := l.input.peek(), schedule.Light
		if len(entries) >= minBacklog || l.input.behind() {
			load = schedule.Backlog
		} else if len(entries) == 0 {
			load = schedule.Idle
		}
		// New labels spread before their outcomes are published, so that whoever
		// sees one and then asks finds its effect.
		mayStep := l.model.at.Seq >= l.inherited.Seq || l.model.at.Read >= l.inherited.Read
		lingering := mayStep && load == schedule.Idle && l.model.learner.Unsettled()
		if lingering {
			l.linger.begin(len(l.results) > 0 && allTold(l.results))
		} else {
			l.linger.cancel()
			l.submit()
		}
		stored, err := l.commits.flush(ctx, uint64(min(maxUnwritten, l.store.Output.Reserved()>>12)))
		if err != nil {
			return err
		}
		if !lingering && l.checkpoints.due(l.model, stored.written) {
			if err := l.cutCheckpoint(ctx); err != nil {
				return err
			}
		}
		l.startJob(ctx, load)
		l.resting.Store(load == schedule.Idle && !lingering && l.job == nil)

		var more, arrived <-chan struct{}
		var snapshots <-chan built
		take, hold := l.schedule.Pace(l.model.learner, time.Now(), load)
		if hold = hold && mayStep; mayStep && l.job != nil && (take || len(l.job.requests) > 0) {
			snapshots = l.job.done
		}
		if len(entries) == 0 {
			arrived = l.input.arrived
		} else if !hold && !l.checkpoints.overdrawn(stored.written) {
			more = always
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-more:
			// A few points do not wait for other models' backlogs.
			if load != schedule.Backlog {
				err = l.learn(ctx, entries)
			} else if waited := l.turn.run(ctx, func() { err = l.learn(ctx, entries) }); waited != nil {
				return waited
			}
		case <-l.linger.over:
			l.settle()
		case b := <-snapshots:
			err = l.finishJob(ctx, b)
		case request := <-l.rebuilds:
			l.waiting = append(l.waiting, request)
		case kept := <-l.checkpoints.saved:
			l.checkpoints.finish(kept)
		case <-arrived:
		case <-tick.C:
			l.input.shed()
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
	if room := l.schedule.Room(l.model.learner); entries[0].topic == stream.TopicPoints {
		entries = entries[:min(len(entries), room)]
	}
	n := l.model.learn(&l.results, entries)
	l.calls.answer(entries[:n], l.results[len(l.results)-n:], l.steps)
	l.input.drop(n)
	l.schedule.Learned(l.model.learner)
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
			l.steps++
			last.step, last.event = &step, &stream.Event{Kind: stream.EventSnapshot, Detail: "rollback", Snapshot: version}
			l.abandonJob()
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
	l.note(extras{step: &step})
	l.sendEvents()
	l.linger.settled(time.Since(began), len(l.input.peek()) > 0)
}

// note adds a result that covers no input.
func (l *leader) note(more extras) {
	if more.step != nil {
		l.steps++
	}
	l.results = append(l.results, result{at: l.model.at, extras: &more})
}

func (l *leader) sendEvents() {
	for _, event := range l.model.unsent {
		l.model.published(l.model.at.Events + 1)
		if event.Kind == online.LabelExpired {
			l.note(extras{label: &stream.LabelOutcome{ID: event.ID, Outcome: string(online.Expired)}})
		} else {
			l.log.Info("drift", "detail", event.Detail)
			l.note(extras{event: &stream.Event{Kind: stream.EventDrift, Detail: event.Detail}})
		}
	}
}

func (l *leader) submit() {
	l.commits.submit(l.results)
	clear(l.results)
	l.results = l.results[:0]
}

// flush waits until the log has all that the model has done.
func (l *leader) flush(ctx context.Context) (committed, error) {
	l.submit()
	return l.commits.flush(ctx, 0)
}

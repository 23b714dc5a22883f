package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wickml/wick/batch/job"
	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/stream"
	"github.com/wickml/wick/summary"
)

const (
	// workerPatience is how long a job may stay with workers before the leader runs it.
	workerPatience = 5 * time.Minute
	maxJobRetry    = time.Minute
)

// rebuilder runs the leader's batch jobs, one at a time.
type rebuilder struct {
	*leader
	requests chan rebuildRequest
	made     chan made

	// The leader's goroutine owns these.
	waiting   []rebuildRequest
	running   *runningJob
	finished  time.Time // when the last job did
	retryWait time.Duration
}

// rebuildRequest wants a job whose sample covers the input up to seq.
type rebuildRequest struct {
	seq   uint64
	reply chan<- rebuildOutcome // has room for it
}

type rebuildOutcome struct {
	reply stream.RebuildReply
	err   error
}

type runningJob struct {
	began     time.Time
	adoptBy   int
	ripeSince time.Time // when the learner reached adoptBy
	requests  []rebuildRequest
	cancel    context.CancelCauseFunc
	abandoned bool
}

// made is a stored snapshot, or the reason why there is none.
type made struct {
	snapshot *summary.Snapshot
	object   store.Object
	err      error
}

var errRolledBack = errors.New("a rollback came during the job")

func newRebuilder(l *leader) *rebuilder {
	return &rebuilder{leader: l, requests: make(chan rebuildRequest), made: make(chan made, 1), finished: time.Now()}
}

// request runs a job on all the input that has been acknowledged by now.
func (r *rebuilder) request(ctx context.Context) (stream.RebuildReply, error) {
	state, err := r.store.Input.State(ctx)
	if err != nil {
		return stream.RebuildReply{}, err
	}
	reply := make(chan rebuildOutcome, 1)
	for requests := r.requests; ; {
		select {
		case requests <- rebuildRequest{state.LastSeq, reply}:
			requests = nil
		case outcome := <-reply:
			return outcome.reply, outcome.err
		case <-ctx.Done():
			return stream.RebuildReply{}, fmt.Errorf("the learner stopped leading: %w", context.Cause(ctx))
		}
	}
}

func (r *rebuilder) startIfDue(ctx context.Context, idle bool) {
	if r.running != nil {
		return
	}
	m := r.model
	var asked []rebuildRequest
	r.waiting = slices.DeleteFunc(r.waiting, func(q rebuildRequest) bool {
		if q.seq <= m.at.Seq {
			asked = append(asked, q)
		}
		return q.seq <= m.at.Seq
	})
	rested := time.Since(r.finished)
	due := !r.opt.NoRebuilds && rested >= r.retryWait &&
		((idle || r.atBlockEdge) && m.learner.RebuildDue() || rested >= r.opt.RebuildEvery && m.learner.Stale())
	if !due && len(asked) == 0 {
		return
	}
	sample, version := m.learner.Sample(), m.Version+1
	ctx, cancel := context.WithCancelCause(ctx)
	r.running = &runningJob{began: time.Now(), adoptBy: sample.AdoptBy, requests: asked, cancel: cancel}
	r.tasks.Go(func() {
		defer cancel(nil)
		r.made <- r.make(ctx, sample, version)
	})
}

// pace says how the running job bears on the loop. Under a backlog its snapshot
// is taken where an offline run takes it, and the input waits a little for it
// there, so that speed costs no accuracy. Otherwise it is taken once it is made.
func (r *rebuilder) pace(idle, backlog bool) (ready <-chan made, hold bool) {
	j := r.running
	if j == nil {
		return nil, false
	}
	ripe := r.atBlockEdge && r.model.learner.Points() >= j.adoptBy
	if ripe && j.ripeSince.IsZero() {
		j.ripeSince = time.Now()
	}
	if idle || !j.ripeSince.IsZero() || len(j.requests) > 0 || time.Since(j.began) > r.opt.maxHold {
		ready = r.made
	}
	return ready, ripe && backlog && time.Since(j.ripeSince) < r.opt.maxHold
}

// abandon keeps a running job from undoing a rollback.
func (r *rebuilder) abandon() {
	if r.running != nil {
		r.running.abandoned = true
		r.running.cancel(errRolledBack)
	}
	r.finished = time.Now()
}

// make gets a snapshot made and stored: by a worker if there is one.
func (r *rebuilder) make(ctx context.Context, sample *summary.Sample, version uint64) made {
	name := r.newName(store.KindSnapshot)
	if r.store.HasWorker(ctx) {
		m := r.delegate(ctx, sample, version, name)
		if m.err == nil || ctx.Err() != nil {
			return m
		}
		r.log.Warn("running a job here that was meant for a worker", "cause", m.err)
		r.metrics.jobs.WithLabelValues("taken_back").Inc()
	}
	return makeSnapshot(ctx, r.store, sample, version, name)
}

func (r *rebuilder) delegate(ctx context.Context, sample *summary.Sample, version uint64, name store.Name) (m made) {
	name.Kind = store.KindSample
	defer r.tasks.Go(func() {
		if err := r.store.Objects.Sweep(context.WithoutCancel(ctx), func(n store.Name) bool { return n.Kind == name.Kind && !name.Before(n) }); err != nil {
			r.log.Debug("cannot remove a sample", "error", err)
		}
	})
	ctx, cancel := context.WithTimeout(ctx, workerPatience)
	defer cancel()
	stored, err := putBinary(ctx, r.store, name, sample)
	if err != nil {
		return made{err: err}
	}
	if m.object, m.err = r.store.Delegate(ctx, store.Job{Sample: stored, Version: version}); m.err == nil {
		m.snapshot, m.err = r.loadSnapshot(ctx, m.object)
	}
	return m
}

// finish offers the learner a job's snapshot, and answers those who asked for it.
func (r *rebuilder) finish(ctx context.Context, m made) error {
	j := r.running
	r.running, r.finished = nil, time.Now()
	outcome := rebuildOutcome{err: m.err}
	if j.abandoned {
		outcome.err = errRolledBack
	}
	if outcome.err == nil {
		outcome = r.adopt(m, time.Since(j.began))
	}
	switch {
	case outcome.err == nil:
		r.retryWait = 0
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case !j.abandoned && !errors.Is(outcome.err, job.ErrTooFew):
		r.log.Error("a batch job failed", "error", outcome.err)
		r.metrics.jobs.WithLabelValues("failed").Inc()
		fallthrough
	default:
		r.retryWait = min(2*r.retryWait+250*time.Millisecond, maxJobRetry)
	}
	if len(j.requests) > 0 {
		if _, err := r.flush(ctx); err != nil {
			return err
		}
	}
	for _, request := range j.requests {
		request.reply <- outcome
	}
	return nil
}

func (r *rebuilder) adopt(m made, took time.Duration) rebuildOutcome {
	version := m.snapshot.Version
	step := store.Step{Kind: store.Adopt, At: r.model.at.Position, Snapshot: m.object, Time: time.Now().UTC()}
	adoption, err := r.model.step(step, m.snapshot)
	if err != nil {
		return rebuildOutcome{err: err}
	}
	rare, verdict := rarities{step: &step}, "declined"
	if adoption.Adopted {
		rare.event, verdict = &stream.Event{Kind: stream.EventSnapshot, Snapshot: version}, "adopted"
	}
	r.note(rare)
	r.sendEvents()
	r.metrics.jobs.WithLabelValues(verdict).Inc()
	r.metrics.jobSeconds.Observe(took.Seconds())
	r.log.Debug(verdict+" a snapshot", "version", version, "points", r.model.learner.Points(), "took", took.Round(time.Millisecond), "reason", adoption.Reason)
	return rebuildOutcome{reply: stream.RebuildReply{Snapshot: version, Adopted: adoption.Adopted, Reason: adoption.Reason}}
}

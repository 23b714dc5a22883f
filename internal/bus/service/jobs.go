package service

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wickml/wick/batch/job"
	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/internal/schedule"
	"github.com/wickml/wick/stream"
)

// rebuildRequest wants a job whose sample covers the input up to seq.
type rebuildRequest struct {
	seq   uint64
	reply chan<- rebuildOutcome // has room for it
}

type rebuildOutcome struct {
	reply stream.RebuildReply
	err   error
}

// runningJob is the leader's side of a job. A builder does the work.
type runningJob struct {
	began      time.Time
	requests   []rebuildRequest
	done       chan built
	cancel     context.CancelFunc
	rolledBack bool // so its snapshot would undo the rollback
}

var errRolledBack = errors.New("a rollback came during the job")

// startJob starts one if the schedule or a request calls for it.
func (l *leader) startJob(ctx context.Context, load schedule.Load) {
	m, now := l.model, time.Now()
	covered := func(q rebuildRequest) bool { return q.seq <= m.at.Seq }
	if l.job != nil || !slices.ContainsFunc(l.waiting, covered) && (l.opt.NoRebuilds || !l.schedule.Due(m.learner, now, load)) {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	asked := slices.DeleteFunc(slices.Clone(l.waiting), func(q rebuildRequest) bool { return !covered(q) })
	j := &runningJob{began: now, requests: asked, done: make(chan built, 1), cancel: cancel}
	l.job, l.waiting = j, slices.DeleteFunc(l.waiting, covered)
	b := builder{l.env, l.schedule.Start(m.learner, now), m.Version + 1, l.names.next(store.KindSnapshot)}
	l.tasks.Go(func() {
		defer cancel()
		j.done <- b.build(ctx, l.tasks)
	})
}

// abandonJob keeps a running job from undoing a rollback.
func (l *leader) abandonJob() {
	if l.job == nil {
		l.schedule.Finish(time.Now(), false)
		return
	}
	l.job.rolledBack = true
	l.job.cancel()
}

// finishJob offers the learner a job's snapshot, and answers those who asked for it.
func (l *leader) finishJob(ctx context.Context, b built) error {
	j, outcome := l.job, rebuildOutcome{err: b.err}
	if j.rolledBack {
		outcome.err = errRolledBack
	} else if b.err == nil {
		outcome = l.adopt(b, time.Since(j.began))
	}
	l.job = nil
	l.schedule.Finish(time.Now(), outcome.err != nil)
	switch {
	case outcome.err == nil, j.rolledBack, errors.Is(outcome.err, job.ErrTooFew):
	case ctx.Err() != nil, errors.Is(outcome.err, store.ErrLater):
		return errors.Join(context.Cause(ctx), outcome.err)
	default:
		l.log.Error("a batch job failed", "error", outcome.err)
		l.metrics.jobs.WithLabelValues("failed").Inc()
	}
	if len(j.requests) > 0 {
		if _, err := l.flush(ctx); err != nil {
			return err
		}
	}
	for _, request := range j.requests {
		request.reply <- outcome
	}
	return nil
}

func (l *leader) adopt(b built, took time.Duration) rebuildOutcome {
	version := b.snapshot.Version
	step := store.Step{Kind: store.Adopt, At: l.model.at.Position, Snapshot: b.object, Time: time.Now().UTC()}
	adoption, err := l.model.step(step, b.snapshot)
	if err != nil {
		return rebuildOutcome{err: err}
	}
	more, verdict := extras{step: &step}, "declined"
	if adoption.Adopted {
		more.event, verdict = &stream.Event{Kind: stream.EventSnapshot, Snapshot: version}, "adopted"
	}
	l.note(more)
	l.sendEvents()
	l.metrics.jobs.WithLabelValues(verdict).Inc()
	l.metrics.jobSeconds.Observe(took.Seconds())
	l.log.Debug(verdict+" a snapshot", "version", version, "points", l.model.learner.Points(), "took", took.Round(time.Millisecond), "reason", adoption.Reason)
	return rebuildOutcome{reply: stream.RebuildReply{Snapshot: version, Adopted: adoption.Adopted, Reason: adoption.Reason}}
}

// Package runner runs a learner together with its batch jobs, with no bus. Jobs
// run beside the learner, but start and are adopted at fixed counts of points, so
// a run repeats exactly.
package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wickml/wick/batch/job"
	"github.com/wickml/wick/internal/schedule"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/summary"
)

// Runner is a learner with its jobs. It is for one goroutine at a time, and must
// be closed. To go on from a checkpoint, make one with the restored Learner.
type Runner struct {
	// Learner takes labels and answers questions. Points go to [Runner.Learn].
	Learner *online.Learner
	// Manual leaves all jobs to [Runner.Rebuild].
	Manual bool

	schedule schedule.Scheduler
	version  uint64      // of the last snapshot made
	running  chan result // nil between jobs
	cancel   context.CancelFunc
}

type result struct {
	snapshot *summary.Snapshot
	err      error
}

// now stands still, so that counts alone decide the schedule.
var now time.Time

// New returns a runner whose learner has seen nothing.
func New(config online.Config) (*Runner, error) {
	learner, err := online.New(config)
	if err != nil {
		return nil, err
	}
	return &Runner{Learner: learner}, nil
}

// Learn is [online.Learner.Learn], with jobs started and adopted between blocks.
func (r *Runner) Learn(dst []online.Answer, points []online.Point) ([]online.Answer, error) {
	dst = slices.Grow(dst, len(points))
	for len(points) > 0 {
		n := min(len(points), r.schedule.Room(r.Learner))
		dst, points = r.Learner.Learn(dst, points[:n]), points[n:]
		r.schedule.Learned(r.Learner)
		if _, hold := r.schedule.Pace(r.Learner, now, schedule.Backlog); hold {
			if err := r.adopt(); err != nil {
				return dst, err
			}
		}
		if !r.Manual && r.schedule.Due(r.Learner, now, schedule.Backlog) {
			r.start()
		}
	}
	return dst, nil
}

// Rebuild runs a job on all that has been learned, and offers its snapshot to the
// learner. With too few points for a job it does nothing.
func (r *Runner) Rebuild() error {
	r.Close()
	r.start()
	return r.adopt()
}

func (r *Runner) start() {
	sample, done := r.schedule.Start(r.Learner, now), make(chan result, 1)
	ctx, cancel := context.WithCancel(context.Background())
	r.running, r.cancel = done, cancel
	go func() {
		defer cancel()
		snapshot, err := job.Run(ctx, sample)
		done <- result{snapshot, err}
	}()
}

func (r *Runner) wait() result {
	done := <-r.running
	r.running = nil
	r.schedule.Finish(now, false)
	return done
}

func (r *Runner) adopt() error {
	done := r.wait()
	if errors.Is(done.err, job.ErrTooFew) {
		return nil
	} else if done.err != nil {
		return done.err
	}
	r.version = max(r.version, r.Learner.Status().Snapshot) + 1
	done.snapshot.Version = r.version
	_, err := r.Learner.Adopt(done.snapshot, false)
	return err
}

// Close stops the job that is running, if any.
func (r *Runner) Close() {
	if r.running != nil {
		r.cancel()
		r.wait()
	}
}

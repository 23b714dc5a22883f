// Package offline runs a learner and its batch jobs with no bus. Jobs start and
// are adopted at fixed counts of points, so a run repeats exactly.
package offline

import (
	"context"
	"errors"
	"slices"

	"github.com/wickml/wick/batch/job"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/summary"
)

// Runner is a learner with its jobs.
type Runner struct {
	Learner *online.Learner

	rebuilds bool
	versions uint64
	adoptBy  int
	running  chan result // nil between jobs
	cancel   context.CancelFunc
}

type result struct {
	snapshot *summary.Snapshot
	err      error
}

// New returns a runner, which must be closed. Without rebuilds it runs a job only
// on [Runner.Rebuild].
func New(config online.Config, rebuilds bool) (*Runner, error) {
	learner, err := online.New(config)
	if err != nil {
		return nil, err
	}
	return &Runner{Learner: learner, rebuilds: rebuilds}, nil
}

// Learn is [online.Learner.Learn], with jobs started and adopted between blocks.
func (r *Runner) Learn(dst []online.Answer, points []online.Point) ([]online.Answer, error) {
	dst = slices.Grow(dst, len(points))
	for len(points) > 0 {
		left := r.Learner.BlockLeft()
		end := r.Learner.Points() + left
		n := min(len(points), left)
		dst, points = r.Learner.Learn(dst, points[:n]), points[n:]
		if r.Learner.Points() < end {
			continue
		}
		if r.running != nil && end >= r.adoptBy {
			if err := r.adopt(); err != nil {
				return dst, err
			}
		}
		if r.rebuilds && r.running == nil && r.Learner.RebuildDue() {
			r.start()
		}
	}
	return dst, nil
}

// Rebuild runs a job on all that has been learned, and offers its snapshot.
func (r *Runner) Rebuild() error {
	r.Close()
	r.start()
	return r.adopt()
}

func (r *Runner) start() {
	sample, done := r.Learner.Sample(), make(chan result, 1)
	var ctx context.Context
	ctx, r.cancel = context.WithCancel(context.Background())
	r.adoptBy, r.running = sample.AdoptBy, done
	go func() {
		snapshot, err := job.Run(ctx, sample)
		done <- result{snapshot, err}
	}()
}

func (r *Runner) adopt() error {
	done := <-r.running
	r.running = nil
	r.cancel()
	if errors.Is(done.err, job.ErrTooFew) {
		return nil
	} else if done.err != nil {
		return done.err
	}
	r.versions++
	done.snapshot.Version = r.versions
	_, err := r.Learner.Adopt(done.snapshot, false)
	return err
}

// Close stops the job that is running, if any.
func (r *Runner) Close() {
	if r.running != nil {
		r.cancel()
		<-r.running
		r.running = nil
	}
}

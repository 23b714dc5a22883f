package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/internal/bus/sleep"
)

const (
	// maxTries is how many workers may die on one job.
	maxTries    = 3
	pingTimeout = 500 * time.Millisecond
)

// errNoWorker means that no worker is there to take a job.
var errNoWorker = errors.New("no worker answers")

// Job asks a worker to make a snapshot from a stored sample.
type Job struct {
	Sample  Object `json:"sample"`
	Version uint64 `json:"version"` // to give the snapshot
}

// jobResult is what became of a Job.
type jobResult struct {
	Sample   Name   `json:"sample"`
	Snapshot Object `json:"snapshot,omitzero"`
	Error    string `json:"error,omitempty"`
}

func (s *Store) jobStream() string { return "WICK_" + string(s.Model) + "_JOBS" }

// HasWorker reports whether a worker is running.
func (s *Store) HasWorker(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	_, err := s.js.Conn().RequestWithContext(ctx, s.Model.Subject("workers"), nil)
	return err == nil
}

// Delegate queues a job and waits for a worker to store its snapshot. It gives
// up when no worker is left, or when too many have died on the job.
func (s *Store) Delegate(ctx context.Context, job Job) (Object, error) {
	results := make(chan *nats.Msg, maxTries)
	sub, err := s.js.Conn().ChanSubscribe(s.Model.Subject("results"), results)
	if err != nil {
		return Object{}, err
	}
	defer sub.Unsubscribe() //nolint:errcheck // fails only if it has ended already
	body, err := json.Marshal(job)
	if err != nil {
		return Object{}, err
	}
	sendCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if _, err := s.js.Publish(sendCtx, s.Model.Subject("jobs"), body); err != nil {
		return Object{}, err
	}
	for taken := false; ; {
		select {
		case <-ctx.Done():
			return Object{}, context.Cause(ctx)
		case <-time.After(s.leaseTTL / 5):
			if taken {
				return Object{}, errors.New("the worker's result was lost")
			}
			if !s.HasWorker(ctx) {
				return Object{}, errNoWorker
			}
			taken = s.queueEmpty(ctx)
		case msg := <-results:
			var result jobResult
			if json.Unmarshal(msg.Data, &result) != nil || result.Sample != job.Sample.Name {
				continue
			}
			if result.Error != "" {
				return Object{}, fmt.Errorf("the worker says: %s", result.Error)
			}
			return result.Snapshot, nil
		}
	}
}

func (s *Store) queueEmpty(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	queue, err := s.js.Stream(ctx, s.jobStream())
	return err == nil && queue.CachedInfo().State.Msgs == 0
}

// Work takes jobs until ctx ends or the queue fails. It calls began once it can take them.
// run is told which try this is, counting from 1. If its process dies, the job goes to another worker.
func (s *Store) Work(ctx context.Context, began func(), run func(ctx context.Context, job Job, try uint64) (Object, error)) error {
	// A model has one job at a time, so a new one replaces any that was abandoned.
	queue, err := s.js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
		Name:      s.jobStream(),
		Subjects:  []string{s.Model.Subject("jobs")},
		Retention: jetstream.WorkQueuePolicy,
		Replicas:  s.Output.config.Replicas,
		MaxBytes:  smallBytes,
		MaxMsgs:   1,
	})
	if err != nil {
		return explain(err)
	}
	jobs, err := queue.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{Durable: "workers", AckWait: s.leaseTTL})
	if err != nil {
		return explain(err)
	}
	pings, err := s.js.Conn().QueueSubscribe(s.Model.Subject("workers"), "workers", func(ping *nats.Msg) { _ = ping.Respond(nil) })
	if err != nil {
		return err
	}
	defer pings.Unsubscribe() //nolint:errcheck // fails only if it has ended already
	for began(); ctx.Err() == nil; {
		// Short pulls, because a server that dies takes the waiting one with it.
		pullCtx, cancel := context.WithTimeout(ctx, callTimeout)
		msg, err := jobs.Next(jetstream.FetchContext(pullCtx))
		cancel()
		if err == nil {
			err = s.work(ctx, msg, run)
		} else if errors.Is(err, nats.ErrTimeout) || pullCtx.Err() == context.DeadlineExceeded {
			continue
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (s *Store) work(ctx context.Context, msg jetstream.Msg, run func(context.Context, Job, uint64) (Object, error)) error {
	var job Job
	meta, err := msg.Metadata()
	if err != nil || json.Unmarshal(msg.Data(), &job) != nil {
		_ = msg.Term()
		return nil //nolint:nilerr // one unreadable job must not stop the worker
	}
	result := jobResult{Sample: job.Sample.Name}
	if meta.NumDelivered > maxTries {
		err = fmt.Errorf("%d workers have died on this job", maxTries)
	} else {
		running, stop := context.WithCancel(ctx)
		go func() {
			for sleep.For(running, s.leaseTTL/5) == nil {
				_ = msg.InProgress()
			}
		}()
		result.Snapshot, err = run(running, job, meta.NumDelivered)
		stop()
	}
	if ctx.Err() != nil || errors.Is(err, ErrLater) {
		_ = msg.Nak() // another worker may do better
		return err
	}
	if err != nil {
		result.Error = err.Error()
	}
	// If the result or the ack is lost, the job is only run again.
	if body, err := json.Marshal(result); err == nil && s.js.Conn().Publish(s.Model.Subject("results"), body) == nil {
		_ = msg.Ack()
	}
	return nil
}

package service

import (
	"bytes"
	"context"
	"encoding"
	"errors"
	"io"
	"time"

	"github.com/wickml/wick/batch/job"
	"github.com/wickml/wick/internal/bus/sleep"
	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/summary"
)

// workerPatience is how long a job may stay with workers before the leader runs it.
const workerPatience = 5 * time.Minute

// builder makes one snapshot and stores it, on a goroutine of its own.
type builder struct {
	env
	sample  *summary.Sample
	version uint64
	name    store.Name
}

// built is a stored snapshot, or the reason why there is none.
type built struct {
	snapshot *summary.Snapshot
	object   store.Object
	err      error
}

// build gives the job to a worker if there is one, and otherwise runs it here.
func (b builder) build(ctx context.Context, tasks *tasks) built {
	if b.store.HasWorker(ctx) {
		name := b.name
		name.Kind = store.KindSample
		out := b.delegate(ctx, name)
		tasks.Go(func() {
			if err := b.store.Objects.Sweep(context.WithoutCancel(ctx), func(n store.Name) bool { return n.Kind == name.Kind && !name.Before(n) }); err != nil {
				b.log.Debug("cannot remove a sample", "error", err)
			}
		})
		if out.err == nil || ctx.Err() != nil || errors.Is(out.err, store.ErrLater) {
			return out
		}
		b.log.Warn("running a job here that was meant for a worker", "cause", out.err)
		b.metrics.jobs.WithLabelValues("taken_back").Inc()
	}
	return b.run(ctx)
}

func (b builder) delegate(ctx context.Context, sampleName store.Name) (out built) {
	ctx, cancel := context.WithTimeout(ctx, workerPatience)
	defer cancel()
	stored, err := putBinary(ctx, b.store, sampleName, b.sample)
	if err != nil {
		return built{err: err}
	}
	if out.object, out.err = b.store.Delegate(ctx, store.Job{Sample: stored, Version: b.version}); out.err == nil {
		out.snapshot, out.err = b.loadSnapshot(ctx, out.object)
	}
	return out
}

func (b builder) run(ctx context.Context) (out built) {
	if err := enter(ctx, b.opt.cpu.jobs); err != nil {
		return built{err: err}
	}
	// The model is unharmed by a fault in the job, which a restart would only meet again.
	out.err = guard(func() (err error) {
		out.snapshot, err = job.Run(ctx, b.sample)
		return err
	})
	if <-b.opt.cpu.jobs; out.err == nil {
		out.snapshot.Version = b.version
		out.object, out.err = putBinary(ctx, b.store, b.name, out.snapshot)
	}
	return out
}

// loadSnapshot reads a snapshot, waiting out any outage.
func (e *env) loadSnapshot(ctx context.Context, obj store.Object) (*summary.Snapshot, error) {
	const activity = "read a snapshot"
	defer e.store.Health.Note(activity, nil)
	for {
		snapshot := new(summary.Snapshot)
		switch err := getBinary(ctx, e.store, obj, snapshot); {
		case errors.Is(err, store.ErrDamaged):
			e.log.Error("a snapshot is damaged", "name", obj.Name, "error", err)
			e.metrics.damaged.Inc()
			return nil, err
		case err == nil, errors.Is(err, store.ErrLater):
			return snapshot, err
		default:
			e.store.Health.Note(activity, err)
		}
		if err := sleep.For(ctx, 100*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

func putBinary(ctx context.Context, st *store.Store, name store.Name, value encoding.BinaryMarshaler) (store.Object, error) {
	data, err := value.MarshalBinary()
	if err != nil {
		return store.Object{}, err
	}
	return st.Objects.Put(ctx, name, bytes.NewReader(data))
}

func getBinary(ctx context.Context, st *store.Store, obj store.Object, value encoding.BinaryUnmarshaler) error {
	return st.Objects.Get(ctx, obj, func(r io.Reader) error {
		data, err := io.ReadAll(r)
		if err != nil {
			return err
		}
		return value.UnmarshalBinary(data)
	})
}

package service

import (
	"context"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/summary"
)

// Work runs a model's batch jobs until ctx ends, which is no error. Of the
// options it uses Model, Store.Domain and Logger.
func Work(ctx context.Context, nc *nats.Conn, opt Options) error {
	name, log, err := opt.identify()
	if err != nil {
		return err
	}
	ready := make(chan struct{})
	markReady := sync.OnceFunc(func() { close(ready) })
	opt.Bulk, opt.cpu = nc, newCPU()
	return persist(ctx, env{opt: opt, name: name, conn: nc, log: log}, ready, func(ctx context.Context) error {
		st, err := store.Open(ctx, nc, name, opt.Store.Domain)
		if err != nil {
			return err
		}
		began := func() {
			log.Info("worker")
			markReady()
		}
		return st.Work(ctx, began, func(ctx context.Context, j store.Job, try uint64) (store.Object, error) {
			log.Debug("took a job", "version", j.Version, "try", try)
			began := time.Now()
			b := builder{env{opt: opt, store: st}, new(summary.Sample), j.Version, j.Sample.Name}
			b.name.Kind, b.name.Try = store.KindSnapshot, try
			m := built{err: getBinary(ctx, st, j.Sample, b.sample)}
			if m.err == nil {
				m = b.run(ctx)
			}
			if m.err == nil {
				log.Info("made a snapshot", "version", j.Version, "try", try, "took", time.Since(began).Round(time.Millisecond))
			} else if ctx.Err() == nil {
				log.Warn("a batch job failed", "version", j.Version, "error", m.err)
			}
			return m.object, m.err
		})
	})
}

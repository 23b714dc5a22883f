package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/internal/bus/natsx"
	"github.com/wickml/wick/internal/bus/sleep"
	"github.com/wickml/wick/internal/bus/store"
)

// logEvery is how often something that goes on is logged again.
const logEvery = 10 * time.Second

// errPanicked means that a model's code has a fault, which the same input would meet again.
var errPanicked = errors.New("internal error")

// guard turns a panic into an error, so that it ends one model and not the process.
func guard(f func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%w: %v\n%s", errPanicked, fault, debug.Stack())
		}
	}()
	return f()
}

// persist calls run again and again until ctx ends, which is no error, or until it
// fails in a way that waiting cannot mend. The server's refusals count as that only
// until ready is closed: afterwards they may be part of an outage.
func persist(ctx context.Context, e env, ready <-chan struct{}, run func(context.Context) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	starting := func() bool {
		select {
		case <-ready:
			return false
		default:
			return true
		}
	}
	for _, nc := range []*nats.Conn{e.conn, e.opt.Bulk} {
		denial := natsx.Watch(nc)
		go func() {
			for sleep.For(ctx, 4*natsx.Poll) == nil {
				if nc.IsClosed() {
					fail(errors.Join(nats.ErrConnectionClosed, nc.LastError()))
				} else if err := denial.Of(e.name.Subject(""), "WICK_"+string(e.name), ".API.INFO"); err != nil && starting() {
					fail(err)
				}
			}
		}()
	}
	var said string
	var saidAt, refusedAt time.Time
	for pause := time.Duration(0); sleep.For(ctx, pause) == nil; pause = min(2*pause+20*time.Millisecond, time.Second) {
		began := time.Now()
		err := run(ctx)
		if time.Since(began) > time.Minute || err.Error() != said {
			pause = 0
		}
		refused := errors.Is(err, store.ErrRefused)
		if !refused {
			refusedAt = time.Time{}
		} else if refusedAt.IsZero() {
			refusedAt = began
		}
		switch {
		case ctx.Err() != nil:
			continue
		case errors.Is(err, store.ErrUnusable), errors.Is(err, store.ErrLater), errors.Is(err, errSettings), errors.Is(err, errNeedsRecovery), errors.Is(err, errPanicked),
			starting() && (errors.Is(err, nats.ErrPermissionViolation) || refused && time.Since(refusedAt) > cmp.Or(e.opt.startGrace, 4*time.Second)):
			return err
		case err.Error() == said && (time.Since(saidAt) < logEvery || errors.Is(err, jetstream.ErrStreamNotFound)):
			continue
		case errors.Is(err, jetstream.ErrStreamNotFound):
			e.log.Info("waiting for a learner to create the model")
		default:
			e.log.Warn("starting over", "cause", err)
		}
		said, saidAt = err.Error(), time.Now()
	}
	if err := context.Cause(ctx); errors.Is(err, nats.ErrConnectionClosed) || errors.Is(err, nats.ErrPermissionViolation) {
		return err
	}
	return nil
}

package service

import (
	"context"
	"fmt"
	"time"

	"github.com/wickml/wick/internal/bus/sleep"
)

// This file has a session's watchers. Each runs on a goroutine of its own, so that
// it sees a hang whatever the cause, and notes what it finds in the store's Health.

const watchEvery = 100 * time.Millisecond

// watchLag notes whether the copy has applied all that the log held a short while
// ago, and tells current each time, unless that is nil.
func (f *follower) watchLag(ctx context.Context, current chan<- bool) {
	const activity = "keep up with the leader"
	defer f.store.Health.Note(activity, nil)
	var caughtUp time.Time // the log held no more than this copy has, at that time
	for end, at := f.store.Output.End(); ctx.Err() == nil; _ = sleep.For(ctx, watchEvery) {
		applied := f.applied.Load()
		if applied >= end {
			caughtUp = at
			end, at = f.store.Output.End()
		}
		var err error
		if time.Since(caughtUp) > f.opt.maxLag {
			err = fmt.Errorf("this copy is at output record %d, and was not seen to be current in the last %v", applied, f.opt.maxLag)
		}
		if f.store.Health.Note(activity, err); current != nil {
			select {
			case current <- err == nil:
			case <-ctx.Done():
			}
		}
	}
}

// watchProgress notes whether the leader commits anything while input waits.
func (c *committer) watchProgress(ctx context.Context) error {
	for before, moved := (committed{}), time.Now(); ; {
		stored, _ := c.await(ctx, func(committed) bool { return true })
		end, _ := c.store.Input.End()
		if stored.at.Position != before.at.Position || stored.at.Seq >= end {
			before, moved = stored, time.Now()
		}
		var err error
		if time.Since(moved) > c.opt.maxLag {
			err = fmt.Errorf("%d input messages wait, and none has been answered for %v", end-stored.at.Seq, time.Since(moved).Round(time.Second))
		}
		c.store.Health.Note("learn", err)
		if err := sleep.For(ctx, watchEvery); err != nil {
			return err
		}
	}
}

// logProblems logs a problem as it begins, now and then while it lasts, and as it ends.
func logProblems(ctx context.Context, e env) error {
	for logged := (time.Time{}); ; {
		switch problem := e.store.Health.Problem(); {
		case problem != nil && time.Since(logged) > logEvery:
			e.log.Warn("not ready", "cause", problem)
			logged = time.Now()
		case problem == nil && !logged.IsZero():
			e.log.Info("the problem has passed")
			logged = time.Time{}
		}
		if err := sleep.For(ctx, watchEvery); err != nil {
			return err
		}
	}
}

package service

import (
	"context"
	"time"

	"github.com/wickml/wick/internal/math/vec"
)

const (
	// timeSlice is how long a model works through its backlog while others wait.
	timeSlice = 50 * time.Millisecond
	// turnGap is how long a turn is kept between two runs.
	turnGap = 2 * time.Millisecond
)

// cpu is what the models of a process share. Go's scheduler would run every backlog and job
// at once: then leases and requests wait behind them all, and all the jobs' memory is in use.
type cpu struct{ turns, jobs chan struct{} }

func newCPU() *cpu {
	n := max(vec.Cores(), 2) // so that one model that hangs stops no other
	return &cpu{make(chan struct{}, n), make(chan struct{}, n)}
}

// enter takes a place in c, after those that waited before.
func enter(ctx context.Context, c chan<- struct{}) error {
	select {
	case c <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// turn is one model's claim on the CPU, by deficit round robin: each turn
// is worth a time slice, and a run that takes longer is paid for from the next turns.
type turn struct {
	cpu    *cpu
	credit time.Duration
	expiry *time.Timer // gives the turn up unless another run comes first
}

// run calls f in the model's turn.
func (t *turn) run(ctx context.Context, f func()) error {
	for held := t.expiry != nil && t.expiry.Stop(); !held || t.credit <= 0; held = true {
		if held {
			<-t.cpu.turns
		}
		if err := enter(ctx, t.cpu.turns); err != nil {
			return err
		}
		t.credit = min(t.credit, 0) + timeSlice
	}
	defer func(began time.Time) {
		t.credit -= time.Since(began)
		t.expiry = time.AfterFunc(turnGap, func() { <-t.cpu.turns })
	}(time.Now())
	f()
	return nil
}

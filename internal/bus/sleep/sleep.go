// Package sleep has a sleep that a context can cut short.
package sleep

import (
	"context"
	"time"
)

// For waits for d, or returns the cause if ctx ends first.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// paceCollector lets garbage reach an eighth of the live heap, or 64 MiB if that
// is more, until ctx ends. Most of the heap is vectors, which live long and cost
// the collector nothing to scan, yet by default it would let as much again pile up.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	percent := 100
	for tick := time.Tick(250 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		metrics.Read(live)
		// Setting it stops the world, so small changes are let go.
		if want := int(min(max(100*(64<<20)/(live[0].Value.Uint64()+1), 12), 400)); 4*want < 3*percent || 3*want > 4*percent {
			percent = want
			debug.SetGCPercent(percent)
		}
	}
}

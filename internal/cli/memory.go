package cli

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/wickml/wick/internal/bus/sleep"
)

// garbage is how much may pile up between collections. The server makes several
// times a message's size of it, and drops its cache of the logs at each collection.
const garbage = 96 << 20

// PaceCollector holds garbage to that, to an eighth of the live heap, or to the part
// that a collection must scan, whichever is most, until ctx ends. Go's default, as much again as is live, is too little for a
// young model, and too much for an old one, whose vectors cost nothing to scan.
func PaceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	for percent := 100; sleep.For(ctx, 100*time.Millisecond) == nil; {
		metrics.Read(live)
		// Setting it stops the world, so small changes are let go.
		if want := int(min(max(100*max(garbage, min(live[0].Value.Uint64(), live[1].Value.Uint64()))/(live[0].Value.Uint64()+1), 12), 800)); 8*want < 7*percent || 7*want > 8*percent {
			percent = want
			debug.SetGCPercent(percent)
		}
	}
}

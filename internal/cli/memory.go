package cli

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	// garbage is how much may pile up between collections. The server makes several
	// times a message's size of it, and drops its cache of the logs at each collection.
	garbage = 96 << 20
	// A process smaller than this keeps its free pages, since the next job would only fault them in again.
	small = 768 << 20
)

// PaceCollector holds the process's garbage to about that, or to the part of the heap that a collection
// must scan if that is more. Go's default, as much again as is live, is too little for a young
// model, and too much for an old one, whose vectors cost nothing to scan.
var PaceCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		go pace()
	}
})

func pace() {
	read := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}, {Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"}, {Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/objects:bytes"},
	}
	value := func(i int) int64 { return int64(read[i].Value.Uint64()) }
	for percent, limit := int64(0), int64(0); ; time.Sleep(100 * time.Millisecond) {
		metrics.Read(read)
		live, overhead := value(0), value(2)-value(3)-value(4)-value(5)
		room := max(garbage, garbage*2/3+live/32, min(live, value(1))) // the runtime aims 3% short of a limit
		// Setting either stops the world, so small changes are let go.
		if want := min(100*room/(live+1), 800); 8*want < 7*percent || 7*want > 8*percent {
			percent = want
			debug.SetGCPercent(int(percent))
		}
		// The limit has free pages given back at once.
		if want := max(small, live+overhead+room); max(want-limit, limit-want) > garbage/16 {
			limit = want
			debug.SetMemoryLimit(limit)
		}
	}
}

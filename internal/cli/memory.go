package cli

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// garbage is how much may pile up between collections. The server makes several
// times a message's size of it, and drops its cache of the logs at each collection.
const garbage = 96 << 20

// PaceCollector holds the process's garbage to about that, or to the part
// that a collection must scan if that is more. Go's default, as much again as is live, is too
// little for a young model, and too much for an old one, whose vectors cost nothing to scan.
var PaceCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		go pace()
	}
})

// pace moves the memory limit. Unlike a percentage, that also has free pages given back at once.
func pace() {
	read := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}, {Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"}, {Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/objects:bytes"},
	}
	value := func(i int) int64 { return int64(read[i].Value.Uint64()) }
	debug.SetGCPercent(800)
	for limit, set := int64(0), int64(0); ; time.Sleep(100 * time.Millisecond) {
		metrics.Read(read)
		live, overhead := value(0), value(2)-value(3)-value(4)-value(5)
		room := max(garbage, garbage*2/3+live/32, min(live, value(1))) // the runtime aims 3% short of the limit
		// It falls slowly, as pages that a job or a checkpoint has needed will soon be needed again.
		limit = max(live+overhead+room, limit-garbage/128)
		if max(limit-set, set-limit) > garbage/16 { // setting it stops the world
			set = limit
			debug.SetMemoryLimit(limit)
		}
	}
}

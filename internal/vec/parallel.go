package vec

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Parallel calls work on the pieces [0, grain), [grain, 2*grain), ... of [0, n),
// on all cores, and returns when all are done. The pieces are the same whatever
// the number of cores, so from/grain can index a piece's result.
func Parallel(n, grain int, work func(from, to int)) {
	grain = max(grain, 1)
	if n <= grain {
		if n > 0 {
			work(0, n)
		}
		return
	}
	pieces := (n + grain - 1) / grain
	var taken atomic.Int64
	// Waiting for pieces, not goroutines, keeps a busy core from holding up the caller.
	var unfinished sync.WaitGroup
	unfinished.Add(pieces)
	run := func() {
		for {
			from := int(taken.Add(1)-1) * grain
			if from >= n {
				return
			}
			work(from, min(from+grain, n))
			unfinished.Done()
		}
	}
	for range min(pieces, runtime.GOMAXPROCS(0)) - 1 {
		go run()
	}
	run()
	unfinished.Wait()
}

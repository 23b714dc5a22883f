package vec

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// spare is the part of GOMAXPROCS that Parallel leaves alone.
var spare atomic.Int64

// SpareThreads raises GOMAXPROCS, once, so that some threads stay free while two
// callers of Parallel run. Go leaves a goroutine that the network has woken waiting
// for up to 10 ms behind those that compute; the kernel runs a free thread at once.
func SpareThreads() {
	cores := runtime.GOMAXPROCS(0)
	if spare.Load() == 0 {
		runtime.GOMAXPROCS(2*cores + 2)
		spare.Store(int64(cores + 2))
	}
}

// Cores returns how many threads Parallel uses.
func Cores() int { return runtime.GOMAXPROCS(0) - int(spare.Load()) }

// Together runs some tasks side by side, and returns when all are done.
func Together(tasks ...func()) { Parallel(len(tasks), 1, func(i, _ int) { tasks[i]() }) }

// Parallel calls work on the pieces [0, grain), [grain, 2*grain), ... of [0, n),
// on all cores, and returns when all are done. The pieces are the same whatever
// the number of cores, so from/grain can index a piece's result.
//
// If work panics, Parallel skips the pieces not yet begun, waits for the rest,
// and panics in its caller's goroutine with the first value and its stack.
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
	var failure atomic.Pointer[error]
	do := func(from int) {
		defer unfinished.Done()
		defer func() {
			if r := recover(); r != nil {
				failure.CompareAndSwap(nil, new(fmt.Errorf("%v\n\n%s", r, debug.Stack())))
			}
		}()
		if failure.Load() == nil {
			work(from, min(from+grain, n))
		}
	}
	run := func() {
		for {
			from := int(taken.Add(1)-1) * grain
			if from >= n {
				return
			}
			do(from)
		}
	}
	for range min(pieces, Cores()) - 1 {
		go run()
	}
	run()
	unfinished.Wait()
	if err := failure.Load(); err != nil {
		panic(*err)
	}
}

// InOrder is [Parallel], and calls then on each piece once it and all before it are worked.
// Those calls come one at a time, while other cores go on with later pieces.
func InOrder(n, grain int, work, then func(from, to int)) {
	grain = max(grain, 1)
	var mu sync.Mutex
	worked, next := make([]bool, n/grain+2), 0
	Parallel(n, grain, func(from, to int) {
		work(from, to)
		mu.Lock()
		worked[from/grain] = true
		// Whoever works the piece that is next goes on to those that were worked meanwhile.
		for mine := from/grain == next; mine; mine = worked[next] {
			mu.Unlock()
			then(from, min(from+grain, n))
			mu.Lock()
			from, next = from+grain, next+1
		}
		mu.Unlock()
	})
}

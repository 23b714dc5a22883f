package vec

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestParallelPanicsInItsCaller(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	var begun sync.WaitGroup
	begun.Add(2)
	defer func() {
		if r := fmt.Sprint(recover()); !strings.Contains(r, "broken") || !strings.Contains(r, "parallel_test.go") {
			t.Errorf("recovered %q, want the value and its stack", r)
		}
	}()
	// Each piece waits for the other, so one is on another goroutine.
	Parallel(2, 1, func(int, int) {
		begun.Done()
		begun.Wait()
		panic("broken")
	})
}

func TestInOrderFollowsTheWorkOnePieceAtATime(t *testing.T) {
	for _, n := range []int{0, 1, 7, 8, 9, 5000} {
		worked, next := make([]bool, n), 0
		InOrder(n, 8, func(from, to int) {
			for i := from; i < to; i++ {
				worked[i] = true
			}
			if from%24 == 0 {
				runtime.Gosched()
			}
		}, func(from, to int) {
			if from != next || slices.Contains(worked[from:to], false) {
				t.Errorf("of %d, [%d, %d) follows %d", n, from, to, next)
			}
			next = to
		})
		if next != n {
			t.Errorf("it stops at %d of %d", next, n)
		}
	}
}

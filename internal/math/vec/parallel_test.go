package vec

import (
	"fmt"
	"runtime"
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

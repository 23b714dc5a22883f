package dataset

import (
	"fmt"
	"io"
	"sync"
)

// BadRows lists and counts bad rows for a command. It is safe for concurrent use.
type BadRows struct {
	Log io.Writer

	mu    sync.Mutex
	count int
	next  map[string]int // by file, the row after the last one reported
}

// shownBadRows is how many are listed.
const shownBadRows = 100

// Report suits [Options.OnBadRow]. A file that is read twice has its rows reported once.
func (b *BadRows) Report(bad *RowError) {
	b.mu.Lock()
	if b.next == nil {
		b.next = map[string]int{}
	}
	fresh := bad.Row >= b.next[bad.File]
	b.next[bad.File] = max(b.next[bad.File], bad.Row+1)
	if b.mu.Unlock(); fresh {
		b.Add(bad)
	}
}

// Add reports a row that was read, but proved bad.
func (b *BadRows) Add(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.count++; b.count <= shownBadRows {
		fmt.Fprintln(b.Log, err)
	} else if b.count == shownBadRows+1 {
		fmt.Fprintln(b.Log, "further bad rows are only counted")
	}
}

// Err returns an error if there have been any.
func (b *BadRows) Err() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.count == 0 {
		return nil
	}
	return fmt.Errorf("%s left out", Count(b.count, "bad row"))
}

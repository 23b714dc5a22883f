package store

import (
	"fmt"
	"sync"
	"time"
)

// grace is how long an activity may fail before that is a problem. A stream's
// election takes about as long.
const grace = 3 * time.Second

// Health records which activities keep failing. What is retried for ever notes
// each outcome here, so that it cannot fail unseen. It is safe for concurrent use.
type Health struct {
	mu      sync.Mutex
	failing map[string]failure
}

type failure struct {
	since time.Time
	err   error
}

// Note records how an activity's last try ended.
func (h *Health) Note(activity string, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f, failing := h.failing[activity]
	switch {
	case err == nil:
		delete(h.failing, activity)
		return
	case h.failing == nil:
		h.failing = make(map[string]failure)
	}
	if !failing {
		f.since = time.Now()
	}
	h.failing[activity] = failure{f.since, err}
}

// Problem returns the error of the activity that has been failing for longest, or
// nil if none has for more than a moment.
func (h *Health) Problem() (problem error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	oldest := time.Now().Add(-grace)
	for activity, f := range h.failing {
		if f.since.Before(oldest) {
			oldest, problem = f.since, fmt.Errorf("cannot %s: %w", activity, f.err)
		}
	}
	return problem
}

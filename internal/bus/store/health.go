package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"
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

// Problem names the activities that have been failing for more than a moment, or is nil.
func (h *Health) Problem() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	var problems []string
	for activity, f := range h.failing {
		if time.Since(f.since) > grace {
			problems = append(problems, fmt.Sprintf("cannot %s: %v", activity, f.err))
		}
	}
	if slices.Sort(problems); problems == nil {
		return nil
	}
	return errors.New(strings.Join(problems, "; "))
}

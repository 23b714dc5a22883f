package service

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wickml/wick/internal/bus/marks"
	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
	"github.com/wickml/wick/summary"
)

// keptSnapshots is how many snapshots can be listed and rolled back to.
const keptSnapshots = 16

// model is a learner and the rest of what the logs decide. One goroutine changes
// it, and may read it without a lock. Others use read or readLong.
type model struct {
	// A writer that waits for mu blocks new readers. So it takes long first, and
	// slow readers hold only that: predict never waits behind them.
	long sync.Mutex
	mu   sync.RWMutex

	learner *online.Learner
	state
	at store.Progress

	// unsent are the learner's events that the feed does not have yet. A new
	// leader sends those that the old one did not.
	unsent   []online.Event
	unsaved  effort
	entry    store.Checkpoint // of the checkpoint that it was read from, if that says
	migrated bool             // it was read from a checkpoint of an earlier version

	firsts firstAnswers

	frozen atomic.Pointer[predictor]
	asked  atomic.Int64 // when a predict last came, in Unix nanoseconds

	points  []online.Point
	answers []online.Answer
}

// state is what a checkpoint holds besides the learner.
type state struct {
	Settings    settings         `json:"settings"`
	Rejected    uint64           `json:"rejected"`
	Version     uint64           `json:"version"`   // of the newest snapshot
	Snapshots   []storedSnapshot `json:"snapshots"` // oldest first
	Marks       marks.Table      `json:"marks,omitzero"`
	Provisional provisional      `json:"provisional,omitzero"`
	Recovered   recovered        `json:"recovered,omitzero"`
	// PlaceOffset is added to the message's number in the id of a point that has none, so
	// that a restored model, whose input starts again, does not meet its old ids.
	PlaceOffset uint64 `json:"place_offset,omitempty"`
}

type storedSnapshot struct {
	Object store.Object    `json:"object"`
	About  stream.Snapshot `json:"about"`
}

func newModel(s settings) (*model, error) {
	learner, err := online.New(s.Config)
	if err != nil {
		return nil, err
	}
	// With the defaults written out, a release that changes them replays the same.
	return &model{learner: learner, state: state{Settings: settings{s.Embedder, learner.Config()}}}, nil
}

// checkSettings refuses settings that differ from the model's, but for its caps.
func (m *model) checkSettings(given settings) (err error) {
	stored := m.Settings
	if stored.Config, err = stored.WithCaps(given.Config); err != nil {
		return fmt.Errorf("%w: %w", errSettings, err)
	}
	if stored.Width == 0 {
		stored.Width = m.learner.Status().Width
	}
	if given.Precision == m.learner.Config().Precision { // it may have been set since the model was made
		given.Precision = 0
	}
	return stored.check(given)
}

// setCaps gives the model the caps among the settings with which a leader took over.
func (m *model) setCaps(committed json.RawMessage) error {
	var s settings
	if err := json.Unmarshal(committed, &s); err != nil {
		return err
	}
	caps, err := m.Settings.WithCaps(s.Config)
	if err == nil && caps != m.Settings.Config {
		m.change(func() {
			m.frozen.Store(nil)
			m.Settings.Config, err = caps, m.learner.SetCaps(caps)
		})
	}
	return err
}

// change runs f with the model to itself.
func (m *model) change(f func()) {
	m.long.Lock()
	defer m.long.Unlock()
	m.mu.Lock()
	defer m.mu.Unlock()
	began := time.Now()
	f()
	m.unsent = append(m.unsent, m.learner.TakeEvents()...)
	m.unsaved.time += time.Since(began) + 1
}

// read runs a quick f that changes nothing.
func (m *model) read(f func()) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	f()
}

// readLong runs a slow f that changes nothing.
func (m *model) readLong(f func()) {
	m.long.Lock()
	defer m.long.Unlock()
	f()
}

func (m *model) progress() (at store.Progress) {
	m.read(func() { at = m.at })
	return at
}

// step makes a change that the leader chose. Only a settling needs no snapshot.
func (m *model) step(step store.Step, snapshot *summary.Snapshot) (adoption online.Adoption, err error) {
	m.freeze()
	m.change(func() {
		defer m.frozen.Store(nil)
		switch step.Kind {
		case store.Settle:
			m.learner.Settle()
		case store.Rollback:
			adoption, err = m.learner.Adopt(snapshot, true)
		case store.Adopt:
			if adoption, err = m.learner.Adopt(snapshot, false); err == nil {
				m.list(step, snapshot, adoption)
			}
		default:
			err = fmt.Errorf("unknown step %q", step.Kind)
		}
		if adoption.Adopted {
			m.at.Digest = fold(m.at.Digest, uint32(snapshot.Version))
		}
	})
	return adoption, err
}

func (m *model) list(step store.Step, snapshot *summary.Snapshot, adoption online.Adoption) {
	m.Version = snapshot.Version
	m.Snapshots = append(m.Snapshots, storedSnapshot{step.Snapshot, describeSnapshot(step, snapshot, adoption)})
	m.Snapshots = slices.Delete(m.Snapshots, 0, max(0, len(m.Snapshots)-keptSnapshots))
	m.unsaved.snapshots++
}

// findSnapshot returns where a listed snapshot is stored.
func (m *model) findSnapshot(version uint64) (store.Object, error) {
	for _, s := range m.Snapshots {
		if s.About.Version == version {
			return s.Object, nil
		}
	}
	return store.Object{}, fmt.Errorf("there is no snapshot %d; the newest %d are kept", version, keptSnapshots)
}

// published drops the events that the feed has, given how many it has had in all.
func (m *model) published(total uint64) {
	if total != m.at.Events {
		m.unsent = m.unsent[min(total-m.at.Events, uint64(len(m.unsent))):]
		m.mu.Lock()
		m.at.Events = total
		m.mu.Unlock()
	}
}

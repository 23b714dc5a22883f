package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/internal/bus/sleep"
)

const (
	commitHeader  = "Wick-Commit"
	commitVersion = 1

	// MaxSteps is the most steps in one commit.
	MaxSteps = 16
	// headerRoom holds the headers of a commit with MaxSteps steps, and those
	// that the server adds as it republishes.
	headerRoom = 8 << 10
)

// ErrDeposed means that the output log has moved on without this writer. What
// it has learned since its last commit must be thrown away.
var ErrDeposed = errors.New("another learner has taken over")

// Position is a place in the input log.
type Position struct {
	Seq   uint64 `json:"seq"`             // the last message wholly covered
	Index int    `json:"index,omitempty"` // how many entries of the next are covered
}

// Compare orders positions.
func (p Position) Compare(q Position) int {
	return cmp.Or(cmp.Compare(p.Seq, q.Seq), cmp.Compare(p.Index, q.Index))
}

// Progress is how far a model has got.
type Progress struct {
	Position
	Time   int64  `json:"time,omitempty"`   // when message Seq was stored, in Unix nanoseconds
	Read   int64  `json:"read"`             // about how many bytes the input up to Seq took
	Events uint64 `json:"events,omitempty"` // how many of the learner's events are in the feed
	Digest uint32 `json:"digest"`           // of every answer and adoption so far
}

// StepKind is a change that a leader makes at a moment of its own choosing.
type StepKind string

// The kinds of step.
const (
	Settle   StepKind = "settle"   // spread the new labels now
	Adopt    StepKind = "adopt"    // offer the learner a new snapshot
	Rollback StepKind = "rollback" // return to an earlier snapshot
)

// Step records such a change, so that followers make it at the same place.
type Step struct {
	Kind     StepKind  `json:"kind"`
	At       Position  `json:"at"`
	Snapshot Object    `json:"snapshot,omitzero"`
	Time     time.Time `json:"time,omitzero"` // when a new snapshot was made
}

// Checkpoint names the whole state of a model as of one commit.
type Checkpoint struct {
	Object
	Record  uint64    `json:"record"` // that commit's place in the output log
	At      Progress  `json:"at"`
	Written int64     `json:"written"`
	Time    time.Time `json:"time"`            // when it was cut
	Oldest  Name      `json:"oldest,omitzero"` // no later step uses a snapshot before this
}

// Commit is the header of a record in the output log. The input log and the
// commits decide a model's state.
type Commit struct {
	Version     int          `json:"v"`
	Epoch       uint64       `json:"epoch"` // the record with which the writer took over
	At          Progress     `json:"at"`
	Written     int64        `json:"written"`               // about how many bytes the output up to here took
	Steps       []Step       `json:"steps,omitempty"`       // in order, none beyond At
	Checkpoints []Checkpoint `json:"checkpoints,omitempty"` // those kept, newest first

	// Only the first commit of an epoch has these.
	Leader   string          `json:"leader,omitempty"`
	Settings json.RawMessage `json:"settings,omitempty"`
}

// ParseCommit reads the commit of record seq from its headers.
func ParseCommit(seq uint64, header nats.Header) (Commit, error) {
	var c Commit
	if err := json.Unmarshal([]byte(header.Get(commitHeader)), &c); (err != nil || c.Version < 1) && c.Version <= commitVersion {
		return c, errors.Join(fmt.Errorf("%w: output record %d is not a commit", ErrDamaged, seq), err)
	}
	if c.Version != commitVersion {
		return c, fmt.Errorf("output record %d has format %d, and this release reads format %d: %w", seq, c.Version, commitVersion, ErrLater)
	}
	return c, nil
}

// LastCommit returns the last commit and its place, which is 0 for a new model.
func (s *Store) LastCommit(ctx context.Context) (Commit, uint64, error) {
	state, err := s.Output.State(ctx)
	if err != nil || state.LastSeq == 0 {
		return Commit{}, 0, err
	}
	c, err := s.CommitAt(ctx, state.LastSeq)
	return c, state.LastSeq, err
}

// CommitAt returns the commit of one record.
func (s *Store) CommitAt(ctx context.Context, seq uint64) (Commit, error) {
	msg, err := s.Output.get(ctx, seq)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		err = s.Output.gap(seq, seq+1)
	}
	if err != nil {
		return Commit{}, err
	}
	return ParseCommit(seq, msg.Header)
}

// Writer appends to the output log for one epoch. It is for one goroutine: the
// guard on each record fences out other writers only while one is in flight.
type Writer struct {
	store       *Store
	epoch, last uint64

	// Retrying, if set, is called before a record is sent again.
	Retrying func()
}

// NewWriter returns a writer whose first record follows record last. If that
// is stored, no earlier writer can add another.
func (s *Store) NewWriter(last uint64) *Writer {
	return &Writer{store: s, epoch: last + 1, last: last}
}

// Epoch returns the place of the writer's first record.
func (w *Writer) Epoch() uint64 { return w.epoch }

// MaxBody returns the size of the largest body that a record can have.
func (w *Writer) MaxBody() int {
	return min(int(w.store.js.Conn().MaxPayload()), 1<<20) - headerRoom
}

// Append stores one record exactly once, and returns its place. It keeps trying
// until it knows the outcome, or ctx ends.
func (w *Writer) Append(ctx context.Context, c Commit, body []byte) (uint64, error) {
	c.Version, c.Epoch = commitVersion, w.epoch
	header, err := json.Marshal(c)
	if err != nil {
		return 0, err
	}
	for {
		err := w.send(ctx, string(header), body)
		if w.store.Health.Note("write to the feed", err); err == nil {
			w.last++
			w.store.Output.grew(len(header) + len(body) + messageOverhead)
			return w.last, nil
		}
		if errors.Is(err, ErrDeposed) {
			return 0, err
		}
		if w.Retrying != nil && ctx.Err() == nil {
			w.Retrying()
		}
		if err := sleep.For(ctx, retryPause); err != nil {
			return 0, err
		}
	}
}

func (w *Writer) send(ctx context.Context, header string, body []byte) error {
	// Nats-Expected-Last-Msg-Id must never guard a record: a mismatch halts a replicated stream.
	msg := &nats.Msg{Subject: commitSubject(w.store.Model), Header: nats.Header{commitHeader: {header}}, Data: body}
	sendCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, sendErr := w.store.js.PublishMsg(sendCtx, msg, jetstream.WithExpectLastSequence(w.last), jetstream.WithRetryAttempts(0))
	if sendErr == nil {
		return nil
	}
	// Neither a timeout nor a conflict shows that the record is not there: an
	// earlier try may have stored it. Only the log knows.
	state, err := w.store.Output.State(ctx)
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound):
		return fmt.Errorf("%w: %w", ErrDeposed, err)
	case err != nil || state.LastSeq == w.last:
		return sendErr
	case state.LastSeq != w.last+1:
		return ErrDeposed
	}
	stored, err := w.store.Output.get(ctx, w.last+1)
	if err == nil && stored.Header.Get(commitHeader) != header {
		return ErrDeposed
	}
	return err
}

// LastSoundCommit returns the last commit that can be read, which is zero if none can.
func (s *Store) LastSoundCommit(ctx context.Context) (Commit, error) {
	state, err := s.Output.State(ctx)
	for seq := state.LastSeq; err == nil && seq >= max(state.FirstSeq, 1); seq-- {
		c, err := s.CommitAt(ctx, seq)
		if !errors.Is(err, ErrDamaged) {
			return c, err
		}
	}
	return Commit{}, err
}

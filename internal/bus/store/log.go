package store

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"github.com/wickml/wick/internal/bus/sleep"
)

const (
	// readAhead is how many bytes a reader asks the server for at a time.
	readAhead = 4 << 20
	heartbeat = 500 * time.Millisecond
)

// Log is a stream that is read in order with nothing left out.
type Log struct {
	js     jetstream.JetStream
	stream jetstream.Stream
	config jetstream.StreamConfig
	state  atomic.Pointer[jetstream.StreamState]
}

// Message is one message of a Log.
type Message struct {
	Seq     uint64
	Time    int64  // when the server stored it, in Unix nanoseconds
	Pending uint64 // how many had been stored after it when it was sent
	Subject string
	Header  nats.Header
	Data    []byte
}

func openLog(ctx context.Context, js jetstream.JetStream, want jetstream.StreamConfig) (*Log, error) {
	s, err := js.Stream(ctx, want.Name)
	if err != nil {
		return nil, fmt.Errorf("stream %s: %w", want.Name, err)
	}
	l := &Log{js: js, stream: s, config: s.CachedInfo().Config}
	l.state.Store(&s.CachedInfo().State)
	return l, checkConfig(l.config, want)
}

// Cap returns the most bytes that the log holds.
func (l *Log) Cap() int64 { return l.config.MaxBytes }

// State asks the server how much the log holds.
func (l *Log) State(ctx context.Context) (jetstream.StreamState, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// A new handle, because Info would write to the one that others are using.
	s, err := l.js.Stream(ctx, l.config.Name)
	if err != nil {
		return jetstream.StreamState{}, fmt.Errorf("stream %s: %w", l.config.Name, err)
	}
	l.state.Store(&s.CachedInfo().State)
	return s.CachedInfo().State, nil
}

// LastState returns what State last learned. Following the log keeps it fresh
// to about a second.
func (l *Log) LastState() jetstream.StreamState { return *l.state.Load() }

// DuplicateWindow returns how long the server remembers a message's id.
func (l *Log) DuplicateWindow() time.Duration { return l.config.Duplicates }

func (l *Log) get(ctx context.Context, seq uint64) (*jetstream.RawStreamMsg, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return l.stream.GetMsg(ctx, seq)
}

// Verify checks that the log can be read on from message seq, and that this
// message, if it is still there, was stored at the given time (unless that is
// 0). Otherwise the stream has lost messages, or is another of the same name.
func (l *Log) Verify(ctx context.Context, seq uint64, storedAt int64) error {
	state, err := l.State(ctx)
	switch {
	case err != nil:
		return err
	case state.LastSeq < seq:
		return fmt.Errorf("%w: %s ends at message %d, but %d has been read", ErrDamaged, l.config.Name, state.LastSeq, seq)
	case state.FirstSeq > seq+1:
		return l.gap(seq+1, state.FirstSeq)
	case storedAt == 0 || state.FirstSeq > seq:
		return nil
	}
	msg, err := l.get(ctx, seq)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil // trimmed just now
	}
	if err == nil && msg.Time.UnixNano() != storedAt {
		return fmt.Errorf("%w: message %d of %s is not the one that was read", ErrDamaged, seq, l.config.Name)
	}
	return err
}

func (l *Log) gap(want, got uint64) error {
	return fmt.Errorf("%w: messages %d to %d of %s are missing", ErrDamaged, want, got-1, l.config.Name)
}

// Follow delivers each message after the given one, once and in order, through
// any outage, until ctx ends or a message turns out to be missing. The call of
// deliver may block, but must return when ctx ends.
func (l *Log) Follow(ctx context.Context, after uint64, headersOnly bool, deliver func(Message)) error {
	last := Message{Seq: after}
	for {
		err := l.Verify(ctx, last.Seq, last.Time)
		if err == nil {
			err = l.consume(ctx, &last, headersOnly, deliver)
		}
		if errors.Is(err, ErrDamaged) || errors.Is(err, jetstream.ErrStreamNotFound) {
			return err
		}
		if err := sleep.For(ctx, retryPause); err != nil {
			return err
		}
	}
}

// consume reads through one consumer until anything goes wrong with it. The
// library's ordered consumer would pass over messages that have been removed.
func (l *Log) consume(ctx context.Context, last *Message, headersOnly bool, deliver func(Message)) error {
	name := nuid.Next()
	createCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	consumer, err := l.stream.CreateConsumer(createCtx, jetstream.ConsumerConfig{
		Name:              name,
		DeliverPolicy:     jetstream.DeliverByStartSequencePolicy,
		OptStartSeq:       last.Seq + 1,
		AckPolicy:         jetstream.AckNonePolicy,
		HeadersOnly:       headersOnly,
		Replicas:          1,
		MemoryStorage:     true,
		InactiveThreshold: 30 * time.Second,
	})
	if err != nil {
		return err
	}
	defer func() {
		// It expires by itself if this does not get through.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), retryPause)
		defer cancel()
		_ = l.stream.DeleteConsumer(ctx, name)
	}()

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var delivered uint64
	var reached atomic.Uint64
	reached.Store(last.Seq)
	handle := func(msg jetstream.Msg) {
		meta, err := msg.Metadata()
		switch delivered++; {
		case ctx.Err() != nil:
		case err != nil:
			fail(err)
		case meta.Sequence.Consumer != delivered:
			fail(errors.New("a delivery was lost"))
		case meta.Sequence.Stream > last.Seq+1:
			fail(l.gap(last.Seq+1, meta.Sequence.Stream))
		case meta.Sequence.Stream == last.Seq+1:
			last.Seq, last.Time = meta.Sequence.Stream, meta.Timestamp.UnixNano()
			reached.Store(last.Seq)
			deliver(Message{last.Seq, last.Time, meta.NumPending, msg.Subject(), msg.Headers(), msg.Data()})
		}
	}
	reading, err := consumer.Consume(handle,
		jetstream.PullMaxBytes(max(readAhead, 4*int(l.js.Conn().MaxPayload()))),
		jetstream.PullHeartbeat(heartbeat),
		jetstream.ConsumeErrHandler(func(_ jetstream.ConsumeContext, err error) { fail(err) }))
	if err != nil {
		return err
	}
	closed := reading.Closed()
	fail(l.watch(ctx, &reached))
	reading.Stop()
	<-closed
	return context.Cause(ctx)
}

// watch returns once a reader has stopped making progress though there is more
// to read. Nothing else would show that its last delivery was lost on the way.
func (l *Log) watch(ctx context.Context, reached *atomic.Uint64) error {
	for {
		seq, end := reached.Load(), l.LastState().LastSeq
		if err := sleep.For(ctx, time.Second); err != nil {
			return err
		}
		if _, err := l.State(ctx); err == nil && reached.Load() == seq && (end > seq || l.LastState().LastSeq < seq) {
			return errors.New("the reader has stalled")
		}
	}
}

// Trim removes the messages before seq.
func (l *Log) Trim(ctx context.Context, seq uint64) error {
	if seq <= 1 {
		return nil // a purge to 0 would empty the stream
	}
	return l.stream.Purge(ctx, jetstream.WithPurgeSequence(seq))
}

package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"github.com/wickml/wick/internal/bus/natsx"
	"github.com/wickml/wick/internal/bus/sleep"
)

const (
	// readAhead is how many bytes a reader asks the server for at a time.
	readAhead = 4 << 20
	heartbeat = 500 * time.Millisecond
	// consumerLife is how long a dead reader's consumer counts against max_consumers.
	consumerLife = 4 * time.Second
)

// Log is a stream that is read in order with nothing left out.
type Log struct {
	js     jetstream.JetStream
	stream jetstream.Stream
	config jetstream.StreamConfig
	health *Health
	state  atomic.Pointer[observation]

	added     atomic.Int64 // bytes since filling was signalled
	filling   chan<- struct{}
	refusedAt atomic.Pointer[time.Time] // when it last could not be enlarged; nil if it could
}

type observation struct {
	jetstream.StreamState
	size
	at time.Time
}

func (l *Log) observe(info *jetstream.StreamInfo) {
	l.state.Store(&observation{info.State, sizeOf(info.Config), time.Now()})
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

func (st *Store) openLog(ctx context.Context, want jetstream.StreamConfig) (*Log, error) {
	s, err := st.js.Stream(ctx, want.Name)
	if err != nil {
		return nil, fmt.Errorf("stream %s: %w", want.Name, err)
	}
	l := &Log{js: st.js, health: st.Health, stream: s, filling: st.filling, config: s.CachedInfo().Config}
	l.observe(s.CachedInfo())
	return l, checkConfig(l.config, want)
}

// State asks the server how much the log holds.
func (l *Log) State(ctx context.Context) (jetstream.StreamState, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// A new handle, because Info would write to the one that others are using.
	s, err := l.js.Stream(ctx, l.config.Name)
	if err != nil {
		return jetstream.StreamState{}, fmt.Errorf("stream %s: %w", l.config.Name, err)
	}
	l.observe(s.CachedInfo())
	return s.CachedInfo().State, nil
}

// LastState returns what State last learned. Following the log keeps it fresh
// to about a second.
func (l *Log) LastState() jetstream.StreamState { return l.state.Load().StreamState }

// End returns the last message as of LastState, and when that was.
func (l *Log) End() (uint64, time.Time) {
	o := l.state.Load()
	return o.LastSeq, o.at
}

// DuplicateWindow returns how long the server remembers a message's id.
func (l *Log) DuplicateWindow() time.Duration { return l.config.Duplicates }

func (l *Log) get(ctx context.Context, seq uint64, opts ...jetstream.GetMsgOpt) (*jetstream.RawStreamMsg, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return l.stream.GetMsg(ctx, seq, opts...)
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

// Reader says how to follow a log.
type Reader struct {
	After       uint64 // the message before the first one wanted
	GapsThrough uint64 // messages up to this one are known to be lost, if they are missing
	HeadersOnly bool
	Began       chan<- struct{} // if set, it is closed once the server has let the reader in
}

// Follow delivers each message once and in order, through any outage, until ctx
// ends, a message turns out to be missing, or the server will not let it begin.
// The call of deliver may block, but must return when ctx ends.
func (l *Log) Follow(ctx context.Context, r Reader, deliver func(Message)) error {
	defer l.note(nil)
	for last, start := (Message{Seq: r.After}), time.Now(); ; {
		err := l.Verify(ctx, last.Seq, last.Time)
		if err == nil {
			err = explain(l.consume(ctx, &last, &r, deliver))
		}
		if errors.Is(err, ErrDamaged) || errors.Is(err, jetstream.ErrStreamNotFound) ||
			errors.Is(err, ErrRefused) && r.Began != nil && time.Since(start) > consumerLife*3/2 {
			return err
		}
		l.note(err)
		if err := sleep.For(ctx, retryPause); err != nil {
			return err
		}
	}
}

func (l *Log) note(err error) { l.health.Note("read "+l.config.Name, err) }

// consume reads through one consumer until anything goes wrong with it. The
// library's ordered consumer would pass over messages that have been removed.
func (l *Log) consume(ctx context.Context, last *Message, r *Reader, deliver func(Message)) error {
	name := nuid.Next()
	createCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	consumer, err := l.stream.CreateConsumer(createCtx, jetstream.ConsumerConfig{
		Name:              name,
		DeliverPolicy:     jetstream.DeliverByStartSequencePolicy,
		OptStartSeq:       last.Seq + 1,
		AckPolicy:         jetstream.AckNonePolicy,
		HeadersOnly:       r.HeadersOnly,
		Replicas:          1,
		MemoryStorage:     true,
		InactiveThreshold: consumerLife,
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
	var delivering atomic.Bool
	reached.Store(last.Seq)
	handle := func(msg jetstream.Msg) {
		meta, err := msg.Metadata()
		switch delivered++; {
		case ctx.Err() != nil:
		case err != nil:
			fail(err)
		case meta.Sequence.Consumer != delivered:
			fail(errors.New("a delivery was lost"))
		case meta.Sequence.Stream > max(last.Seq, r.GapsThrough)+1:
			fail(l.gap(last.Seq+1, meta.Sequence.Stream))
		case meta.Sequence.Stream > last.Seq:
			if delivered == 1 {
				l.note(nil)
			}
			last.Seq, last.Time = meta.Sequence.Stream, meta.Timestamp.UnixNano()
			reached.Store(last.Seq)
			l.grew(len(msg.Data()) + messageOverhead)
			delivering.Store(true)
			deliver(Message{last.Seq, last.Time, meta.NumPending, msg.Subject(), msg.Headers(), msg.Data()})
			delivering.Store(false)
		}
	}
	reading, err := consumer.Consume(handle,
		natsx.PullBytes(consumer, max(readAhead, 4*int(l.js.Conn().MaxPayload()))),
		jetstream.PullHeartbeat(heartbeat),
		jetstream.ConsumeErrHandler(func(_ jetstream.ConsumeContext, err error) { fail(err) }))
	if err != nil {
		return err
	}
	if r.Began != nil {
		close(r.Began)
		r.Began = nil
	}
	closed := reading.Closed()
	fail(l.watch(ctx, &reached, &delivering))
	reading.Stop()
	<-closed
	return context.Cause(ctx)
}

// watch returns once a reader has stopped making progress though there is more
// to read. Nothing else would show that its last delivery was lost on the way.
func (l *Log) watch(ctx context.Context, reached *atomic.Uint64, delivering *atomic.Bool) error {
	for {
		seq, end := reached.Load(), l.LastState().LastSeq
		if err := sleep.For(ctx, time.Second); err != nil {
			return err
		}
		state, err := l.State(ctx)
		if err == nil && !delivering.Load() && reached.Load() == seq && (end > seq || state.LastSeq < seq) {
			if _, err := l.Next(ctx, seq); errors.Is(err, io.EOF) && end > seq {
				return l.gap(seq+1, end+1)
			}
			return errors.New("the reader has stalled")
		}
		l.note(err)
	}
}

// Next returns the first message that is stored after seq, or io.EOF.
func (l *Log) Next(ctx context.Context, seq uint64) (Message, error) {
	msg, err := l.get(ctx, seq+1, jetstream.WithGetMsgSubject(">"))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return Message{}, io.EOF
	} else if err != nil {
		return Message{}, err
	}
	return Message{Seq: msg.Sequence, Time: msg.Time.UnixNano(), Subject: msg.Subject, Header: msg.Header, Data: msg.Data}, nil
}

// Trim removes the messages before seq.
func (l *Log) Trim(ctx context.Context, seq uint64) error {
	if seq <= 1 {
		return nil // a purge to 0 would empty the stream
	}
	return l.stream.Purge(ctx, jetstream.WithPurgeSequence(seq))
}

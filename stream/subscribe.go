package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/internal/bus/natsx"
)

// ErrMissed means that a subscriber fell so far behind that records were
// dropped. The subscription can go on from the next record that there is.
var ErrMissed = errors.New("feed records were missed")

// Places to start reading the stored feed, besides the number of a record.
const (
	FromStart uint64 = 0              // the oldest record still stored
	FromNow   uint64 = math.MaxUint64 // the next record to be written
)

// Subscription reads a model's feed. It is for one goroutine.
type Subscription struct {
	live   *nats.Subscription
	stored jetstream.MessagesContext
	forget func() // removes the stored subscription's consumer from the server

	want uint64 // the stored record expected next; 0 if any will do
	end  uint64 // the last that was stored when the subscription began
	held []byte // a body that came after a gap
}

// Subscribe follows the feed from now on by a plain subscription. That is the
// cheapest way, but records sent while the connection is down are not seen.
func (c *Client) Subscribe(ctx context.Context) (*Subscription, error) {
	denial := natsx.Watch(c.conn)
	sub, err := c.conn.SubscribeSync(c.model.Subject(TopicPredictions))
	if err != nil {
		return nil, err
	}
	s := &Subscription{live: sub}
	ctx, cancel := withDefaultTimeout(ctx, requestTimeout)
	defer cancel()
	if err := cmp.Or(c.conn.FlushWithContext(ctx), denial.Of(sub.Subject)); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// SubscribeStored reads the stored feed, in order and across reconnects, from
// [FromStart], [FromNow] or a record's number, and then follows it.
func (c *Client) SubscribeStored(ctx context.Context, from uint64) (*Subscription, error) {
	out, err := c.stream(ctx, c.model.OutputStream())
	if err != nil {
		return nil, err
	}
	if from == FromNow {
		from = out.CachedInfo().State.LastSeq + 1
	}
	consumer, err := natsx.Permitted(ctx, c.conn, ".CREATE."+c.model.OutputStream(), func(ctx context.Context) (jetstream.Consumer, error) {
		return out.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: max(from, 1)})
	})
	if err != nil {
		return nil, err
	}
	pulls := natsx.Watch(c.conn)
	// Counting bytes keeps a pull of large records inside the connection's buffers.
	records, err := consumer.Messages(natsx.PullBytes(consumer, max(16<<20, 2*c.MaxBody())))
	if err != nil {
		return nil, err
	}
	if c.conn.FlushTimeout(time.Second) == nil {
		if err := pulls.Of(".NEXT." + c.model.OutputStream()); err != nil {
			records.Stop()
			return nil, err
		}
	}
	forget := func() {
		if info := consumer.CachedInfo(); info != nil && c.conn.IsConnected() {
			_ = out.DeleteConsumer(context.WithoutCancel(ctx), info.Name) // it expires anyway
		}
	}
	return &Subscription{stored: records, forget: forget, want: from, end: out.CachedInfo().State.LastSeq}, nil
}

// Next waits for a record and reads it into f, reusing f's lists. The strings
// in it stay valid.
func (s *Subscription) Next(ctx context.Context, f *Feed) error {
	for {
		body, err := s.nextBody(ctx)
		if err != nil {
			return err
		}
		if len(body) > 0 {
			return DecodeFeed(f, body)
		}
	}
}

func (s *Subscription) nextBody(ctx context.Context) ([]byte, error) {
	if s.live != nil {
		msg, err := s.live.NextMsgWithContext(ctx)
		if errors.Is(err, nats.ErrSlowConsumer) {
			return nil, fmt.Errorf("%w: %w", ErrMissed, err)
		} else if err != nil {
			return nil, err
		}
		return msg.Data, nil
	}
	if body := s.held; body != nil {
		s.held = nil
		return body, nil
	}
	msg, err := s.stored.Next(jetstream.NextContext(ctx))
	if err != nil {
		return nil, err
	}
	meta, err := msg.Metadata()
	if err != nil {
		return nil, err
	}
	want, got := s.want, meta.Sequence.Stream
	if s.want = got + 1; want != 0 && got > want {
		s.held = msg.Data()
		return nil, fmt.Errorf("%w: %d to %d are no longer stored", ErrMissed, want, got-1)
	}
	return msg.Data(), nil
}

// Resume returns the number to give [Client.SubscribeStored] to go on after the
// last record that Next returned. It is 0 for a plain subscription.
func (s *Subscription) Resume() uint64 {
	if s.held != nil {
		return s.want - 1
	}
	return s.want
}

// Behind reports whether Next has yet to return a record that was stored before the subscription began.
func (s *Subscription) Behind() bool { return max(s.Resume(), 1) <= s.end }

// Close ends the subscription.
func (s *Subscription) Close() {
	if s.live != nil {
		_ = s.live.Unsubscribe() // fails only if it has ended already
		return
	}
	s.stored.Stop()
	s.forget()
}

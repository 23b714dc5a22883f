package stream

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"math"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/internal/bus/natsx"
	"github.com/wickml/wick/internal/bus/sleep"
)

const (
	ackTimeout     = 10 * time.Second
	windowBytes    = 8 << 20
	windowMessages = 1024

	// storeOverhead bounds what the stream stores with a body: subject, headers and framing.
	storeOverhead = 512
)

// errEmptyAck reports an ack with no sequence. A cluster before nats-server 2.11 gives one
// to the retry of a message that it has refused, and has still not stored.
var errEmptyAck = errors.New("the server acknowledged the message without storing it; upgrade nats-server to 2.12 or later")

// A flight is a message that is sent and not yet known to be stored.
type flight struct {
	msg      *nats.Msg
	ack      jetstream.PubAckFuture
	err      error // why it could not be sent
	denial   natsx.Denial
	sent     time.Time // its last try
	items    int
	labelled bool
}

// A pipeline keeps a window of messages in flight to the input stream.
//
// One connection delivers them in order, but a retry could land behind a later
// message. So after a failure nothing new is sent until the window is empty;
// near a full stream, where failures are expected, messages go one at a time;
// and labels, whose order decides which one stands, wait for earlier labels.
type pipeline struct {
	client     *Client
	key        string
	patience   time.Duration
	remembered time.Duration // the stream's duplicate window
	header     func(total int) nats.Header
	maxBody    int

	flights  []flight
	bytes    int // in flights
	labelled int // flights that carry labels
	spare    [][]byte
	room     int64 // bytes that the stream can surely still take

	sent  uint64 // messages
	total int    // points and labels sent
	acked int
	seq   uint64
	err   error
}

func (c *Client) newPipeline(opt PublishOptions) *pipeline {
	return &pipeline{
		client:     c,
		key:        cmp.Or(opt.Key, rand.Text()[:16]),
		patience:   cmp.Or(opt.Patience, natsx.RetryWindow-ackTimeout),
		remembered: 2 * time.Minute, // the server's default, until measureRoom knows
		header:     opt.Header,
		maxBody:    c.MaxBody(),
	}
}

// spareBody returns the emptied body of an acknowledged message, if there is one.
func (p *pipeline) spareBody() (body []byte) {
	if last := len(p.spare) - 1; last >= 0 {
		body, p.spare = p.spare[last], p.spare[:last]
	}
	return body[:0]
}

func (p *pipeline) send(ctx context.Context, topic Topic, body []byte, items int, labelled bool) error {
	mustWait := func() bool {
		return len(p.flights) >= windowMessages || p.bytes+len(body) > windowBytes || p.header != nil ||
			topic == TopicLabels && p.labelled > 0 || p.flights[0].resolved() || p.flights[len(p.flights)-1].err != nil
	}
	for p.err == nil && len(p.flights) > 0 && mustWait() {
		p.land(ctx)
	}
	size := int64(len(body) + storeOverhead)
	if p.room < size && p.drain(ctx) == nil {
		p.measureRoom(ctx)
	}
	if p.err != nil {
		return p.err
	}
	p.room -= size
	p.sent++
	f := flight{items: items, labelled: labelled, msg: &nats.Msg{
		Subject: p.client.model.Subject(topic),
		Header:  nats.Header{jetstream.MsgIDHeader: {p.key + "." + strconv.FormatUint(p.sent, 10)}},
		Data:    body,
	}}
	if p.total += items; p.header != nil {
		maps.Copy(f.msg.Header, p.header(p.total))
	}
	p.publish(&f)
	p.flights, p.bytes, p.labelled = append(p.flights, f), p.bytes+len(body), p.labelled+present(labelled)
	return nil
}

// measureRoom claims half of the stream's free space, leaving some for other publishers.
func (p *pipeline) measureRoom(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	in, err := p.client.stream(ctx, p.client.model.InputStream())
	if err == nil {
		p.remembered = in.CachedInfo().Config.Duplicates
	}
	switch {
	case errors.Is(err, ErrNoModel) && p.sent == 0:
		p.err = err
	case err != nil:
		// An account may be allowed to publish and nothing else.
		p.room = max(int64(p.sent)*int64(p.maxBody), 4*windowBytes)
	case in.CachedInfo().Config.MaxBytes <= 0:
		p.room = math.MaxInt64
	default:
		p.room = (in.CachedInfo().Config.MaxBytes - int64(in.CachedInfo().State.Bytes)) / 2
	}
}

func (p *pipeline) publish(f *flight) {
	if !p.client.conn.IsConnected() && !p.client.conn.IsClosed() {
		// The reconnect buffer would send it ahead of the retries of earlier messages.
		f.ack, f.err = nil, nats.ErrDisconnected
		return
	}
	f.denial, f.sent = natsx.Watch(p.client.conn), time.Now()
	f.ack, f.err = p.client.js.PublishMsgAsync(f.msg, jetstream.WithRetryAttempts(0))
}

func (f *flight) resolved() bool {
	return f.err != nil || len(f.ack.Ok()) > 0 || len(f.ack.Err()) > 0
}

func (f *flight) wait(ctx context.Context) (*jetstream.PubAck, error) {
	if f.err != nil {
		return nil, f.err
	}
	for {
		select {
		case ack := <-f.ack.Ok():
			if ack.Sequence == 0 {
				return nil, errEmptyAck
			}
			return ack, nil
		case err := <-f.ack.Err():
			return nil, err
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(natsx.Poll):
			if err := f.denial.Of(f.msg.Subject); err != nil {
				return nil, err
			}
		}
	}
}

// land waits until the oldest flight is stored. If that took a retry, it
// lands the others too.
func (p *pipeline) land(ctx context.Context) {
	for troubled := false; p.err == nil && len(p.flights) > 0; {
		f := &p.flights[0]
		ack, err := f.wait(ctx)
		if err != nil {
			troubled = true
			if ack, p.err = p.retry(ctx, f, err); p.err != nil {
				return
			}
		}
		p.seq, p.acked = max(p.seq, ack.Sequence), p.acked+f.items
		p.bytes, p.labelled = p.bytes-len(f.msg.Data), p.labelled-present(f.labelled)
		p.spare = append(p.spare, f.msg.Data)
		*f = flight{}
		if p.flights = p.flights[1:]; !troubled {
			return
		}
	}
}

// retry resends a message under the same id, so that it is stored only once.
func (p *pipeline) retry(ctx context.Context, f *flight, err error) (*jetstream.PubAck, error) {
	deadline := time.Now().Add(p.patience)
	var unsure time.Time // the first try that may have been stored
	for pause := time.Duration(0); ctx.Err() == nil; pause = min(2*pause+10*time.Millisecond, 500*time.Millisecond) {
		if hopeless(err) || time.Now().After(deadline) {
			return nil, fmt.Errorf("publish to %s: %w", f.msg.Subject, err)
		}
		if unsure.IsZero() && f.err == nil && !refused(err) {
			unsure = f.sent
		}
		if sleep.For(ctx, pause) != nil {
			break
		}
		if !unsure.IsZero() && time.Since(unsure) > p.remembered {
			return nil, fmt.Errorf("publish to %s: past the stream's duplicate window of %v, a retry could store it twice: %w", f.msg.Subject, p.remembered, err)
		}
		p.publish(f)
		ack, again := f.wait(ctx)
		if again == nil {
			return ack, nil
		} else if ctx.Err() == nil {
			err = again
		}
	}
	if cause := context.Cause(ctx); !errors.Is(err, cause) {
		err = fmt.Errorf("%w, after: %w", cause, err)
	}
	return nil, fmt.Errorf("publish to %s: %w", f.msg.Subject, err)
}

// refused reports whether a try that ended in err surely stored nothing.
func refused(err error) bool {
	return errors.As(err, new(*jetstream.APIError)) || errors.Is(err, jetstream.ErrNoStreamResponse)
}

// hopeless reports whether sending the same message again cannot help.
func hopeless(err error) bool {
	const badRequest, quotaFull = 400, 10002
	var refusal *jetstream.APIError
	return errors.Is(err, nats.ErrConnectionClosed) || errors.Is(err, nats.ErrMaxPayload) || errors.Is(err, nats.ErrPermissionViolation) ||
		errors.As(err, &refusal) && refusal.Code == badRequest && refusal.ErrorCode != quotaFull
}

func (p *pipeline) drain(ctx context.Context) error {
	for p.err == nil && len(p.flights) > 0 {
		p.land(ctx)
	}
	return p.err
}

package stream

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// ErrTooLarge means that a single point or label does not fit in a message.
// The publisher leaves it out and can go on.
var ErrTooLarge = errors.New("too large for the server's max_payload")

// PublishOptions are the settings of a [Publisher]. The zero value suits most uses.
type PublishOptions struct {
	// Encoding is MsgPack if empty.
	Encoding Encoding

	// BatchSize is the most points or labels in a message. If 0, a message
	// takes what fits in 1 MiB, up to 8,192.
	BatchSize int

	// Key starts each message's Nats-Msg-Id, which ends in the message's number.
	// If empty it is random. Two publishers with one key must send the same
	// messages: within the duplicate window, the server keeps only the first.
	Key string

	// Patience is how long to retry a message before giving up. If 0, it is one
	// minute. One that may have been stored is never retried past the input
	// stream's duplicate window.
	Patience time.Duration

	// Header, if set, gives a message further headers. It is told how many points
	// and labels the publisher has sent, up to the end of that message. The
	// headers may take 256 bytes. Since they speak of all that went before, each
	// message then waits for the last one's ack.
	Header func(total int) nats.Header
}

// Publisher sends points and labels in batches, several messages at a time,
// and retries those that are not acknowledged. It is for one goroutine.
//
// Order is kept across a reconnect only on a connection that is made with
// nats.ReconnectBufSize(-1); otherwise the one message sent as the connection
// drops may be stored ahead of its turn. Either way it is stored once.
//
// Nothing is promised until Flush returns nil. After any error but
// [ErrTooLarge] the publisher is spent, and Acked tells how far it got.
type Publisher struct {
	pipe     *pipeline
	encoding Encoding
	maxItems int

	// The open batch: an array, of which only the end or the length is unwritten.
	body     []byte
	topic    Topic
	items    int
	labelled bool
	columns  []string // the last named in it

	item []byte // the point or label being added
}

// NewPublisher returns a publisher to the client's model.
func (c *Client) NewPublisher(opt PublishOptions) *Publisher {
	p := &Publisher{pipe: c.newPipeline(opt), encoding: opt.Encoding, maxItems: min(opt.BatchSize, MaxBatch)}
	if p.encoding == "" {
		p.encoding = MsgPack
	}
	if p.maxItems <= 0 {
		p.maxItems = 8192
	}
	return p
}

// Point adds a point to the batch, and keeps no reference to any of it but Columns,
// which must not change. It blocks while too much is unacknowledged.
func (p *Publisher) Point(ctx context.Context, point Point) error {
	return p.write(ctx, TopicPoints, point.ID, point.Label != "", func(w *writer) []string { return w.point(&point, p.columns) })
}

// Label adds a label, after the points added so far.
func (p *Publisher) Label(ctx context.Context, label Label) error {
	return p.write(ctx, TopicLabels, label.ID, true, func(w *writer) []string { return w.label(&label, p.columns) })
}

// write adds the item that encode writes. That returns the columns that hold after it.
func (p *Publisher) write(ctx context.Context, topic Topic, id string, labelled bool, encode func(*writer) []string) error {
	for {
		if p.items == 0 {
			p.columns = nil
		}
		w := newWriter(p.item[:0], p.encoding)
		columns := encode(w)
		// In a new message it must name its columns again.
		if p.item = w.finish(); p.columns != nil && !p.hasRoom(topic) {
			if err := p.Send(ctx); err != nil {
				return err
			}
			continue
		}
		err := p.add(ctx, topic, id, labelled)
		if err == nil {
			p.columns = columns
		}
		return err
	}
}

// arrayRoom is the most that the brackets or the length of a batch take.
const arrayRoom = 5

func (p *Publisher) hasRoom(topic Topic) bool {
	return topic == p.topic && len(p.body)+len(p.item)+2 <= min(p.pipe.maxBody, 1<<20)
}

func (p *Publisher) add(ctx context.Context, topic Topic, id string, labelled bool) error {
	if len(p.item)+arrayRoom > p.pipe.maxBody {
		return fmt.Errorf("%q takes %d bytes: %w", clip(id, 64), len(p.item), ErrTooLarge)
	}
	if !p.hasRoom(topic) {
		if err := p.Send(ctx); err != nil {
			return err
		}
	}
	switch {
	case p.items == 0 && p.encoding == MsgPack:
		p.body = append(p.pipe.spareBody(), msgpcode.Array32, 0, 0, 0, 0)
	case p.items == 0:
		p.body = append(p.pipe.spareBody(), '[')
	case p.encoding != MsgPack:
		p.body = append(p.body, ',')
	}
	p.body, p.topic, p.labelled = append(p.body, p.item...), topic, p.labelled || labelled
	if p.items++; p.items == p.maxItems {
		return p.Send(ctx)
	}
	return p.pipe.err
}

// Send sends the open batch without waiting for it to fill, or for its ack.
// Call it when the source of points falls quiet.
func (p *Publisher) Send(ctx context.Context) error {
	if p.items == 0 {
		return p.pipe.err
	}
	body, items, labelled := p.body, p.items, p.labelled
	p.body, p.items, p.labelled = nil, 0, false
	if p.encoding == MsgPack {
		bigEndian.PutUint32(body[1:], uint32(items))
	} else {
		body = append(body, ']')
	}
	return p.pipe.send(ctx, p.topic, body, items, labelled)
}

// Flush sends the open batch and waits until everything is acknowledged.
func (p *Publisher) Flush(ctx context.Context) error {
	if err := p.Send(ctx); err != nil {
		return err
	}
	return p.pipe.drain(ctx)
}

// Acked counts the points and labels, from the first on, that are known to be stored.
func (p *Publisher) Acked() int { return p.pipe.acked }

// Seq returns the highest place in the input stream that was acknowledged.
// After Flush, a feed record with this Seq or more completes the answers.
func (p *Publisher) Seq() uint64 { return p.pipe.seq }

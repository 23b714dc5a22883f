package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
)

// ErrPending means that a message is stored, and will take effect, but that no
// learner had reached it when the wait ended.
var ErrPending = errors.New("it is stored, but no learner has applied it yet")

// Receipt is what the feed says of one input message, predictions aside.
type Receipt struct {
	Seq      uint64           `json:"seq"` // the message's place in the input stream
	Labels   []LabelOutcome   `json:"labels,omitempty"`
	Rejected []Rejection      `json:"rejected,omitempty"`
	Controls []ControlOutcome `json:"controls,omitempty"`
}

// Submit publishes one encoded message of points, labels or controls, and waits
// until the model has applied it: for 30 seconds, unless ctx has a deadline.
// With [ErrPending], the receipt has only Seq.
func (c *Client) Submit(ctx context.Context, topic Topic, body []byte) (Receipt, error) {
	ctx, cancel := withDefaultTimeout(ctx, requestTimeout)
	defer cancel()
	live := make(chan *nats.Msg, 1024)
	sub, err := c.conn.ChanSubscribe(c.model.Subject(TopicPredictions), live)
	if err != nil {
		return Receipt{}, err
	}
	defer sub.Unsubscribe() //nolint:errcheck // fails only if it has ended already
	out, err := c.stream(ctx, c.model.OutputStream())
	if err != nil {
		return Receipt{}, err
	}

	seq, err := c.publish(ctx, topic, body)
	if err != nil {
		return Receipt{}, err
	}
	receipt := Receipt{Seq: seq}
	if err := c.complete(ctx, &receipt, live, out.CachedInfo().State.LastSeq+1); err != nil {
		return Receipt{Seq: seq}, fmt.Errorf("input message %d: %w (%w)", seq, ErrPending, err)
	}
	return receipt, nil
}

// publish stores one message, and returns its place.
func (c *Client) publish(ctx context.Context, topic Topic, body []byte) (uint64, error) {
	pipe := c.newPipeline(PublishOptions{})
	pipe.room = math.MaxInt64 // a lone message has no order to keep
	err := cmp.Or(pipe.send(ctx, topic, body, 1, false), pipe.drain(ctx))
	return pipe.seq, err
}

// complete fills a receipt from the feed, starting at record next. It takes the
// records from live until one may have been missed, and the rest from the stream:
// that misses none, but a consumer costs several times what a small message does.
func (c *Client) complete(ctx context.Context, receipt *Receipt, live <-chan *nats.Msg, next uint64) error {
	var record Feed
	for ; ; next++ {
		msg := liveRecord(ctx, live, next)
		if msg == nil || DecodeFeed(&record, msg.Data) != nil {
			break
		}
		if receipt.collect(&record); record.Seq >= receipt.Seq {
			return nil
		}
	}
	stored, err := c.SubscribeStored(ctx, next)
	if err != nil {
		return err
	}
	defer stored.Close()
	for record.Seq = 0; record.Seq < receipt.Seq; {
		if err := stored.Next(ctx, &record); err != nil {
			return err
		}
		receipt.collect(&record)
	}
	return nil
}

// liveRecord returns the record with the given number, or nil if it is late or
// a later one comes in its place.
func liveRecord(ctx context.Context, live <-chan *nats.Msg, number uint64) *nats.Msg {
	for {
		select {
		case msg := <-live:
			switch got, _ := strconv.ParseUint(msg.Header.Get(nats.JSSequence), 10, 64); {
			case got == number:
				return msg
			case got < number:
				continue
			}
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
		return nil
	}
}

func (r *Receipt) collect(f *Feed) {
	r.Labels = appendIf(r.Labels, f.Labels, func(o LabelOutcome) bool { return o.Seq == r.Seq })
	r.Rejected = appendIf(r.Rejected, f.Rejected, func(j Rejection) bool { return j.Seq == r.Seq })
	r.Controls = appendIf(r.Controls, f.Controls, func(o ControlOutcome) bool { return o.Seq == r.Seq })
}

// Refusals lists why each refused point, label or control was refused.
func (r *Receipt) Refusals() (causes []string) {
	for _, rejection := range r.Rejected {
		causes = append(causes, rejection.Error)
	}
	for _, outcome := range r.Labels {
		if outcome.Error != "" {
			causes = append(causes, outcome.Error)
		}
	}
	for _, outcome := range r.Controls {
		if outcome.Error != "" {
			causes = append(causes, outcome.Error)
		}
	}
	return causes
}

func appendIf[T any](dst, items []T, keep func(T) bool) []T {
	for _, item := range items {
		if keep(item) {
			dst = append(dst, item)
		}
	}
	return dst
}

// Label sends a few labels and waits for their outcomes. A [Publisher] is the
// way to send many.
func (c *Client) Label(ctx context.Context, labels ...Label) (Receipt, error) {
	return c.Submit(ctx, TopicLabels, AppendLabels(nil, MsgPack, labels))
}

// Control changes the model and waits for the outcome. A refusal is a [Failure].
func (c *Client) Control(ctx context.Context, control Control) (ControlOutcome, error) {
	body, err := Marshal(MsgPack, control)
	if err != nil {
		return ControlOutcome{}, err
	}
	receipt, err := c.Submit(ctx, TopicControl, body)
	outcome := ControlOutcome{Seq: receipt.Seq, Op: control.Op}
	switch refusals := receipt.Refusals(); {
	case err != nil:
		return outcome, err
	case len(refusals) > 0:
		return outcome, &Failure{refusals[0]}
	case len(receipt.Controls) == 0:
		return outcome, fmt.Errorf("the feed has no outcome for input message %d", receipt.Seq)
	}
	return receipt.Controls[0], nil
}

package eval

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
)

const (
	// unanswered is the most points that are sent ahead of the feed.
	unanswered = 8 * batchSize
	// feedPatience outlasts a failover.
	feedPatience = 2 * time.Minute
)

// Bus is a Learner that is reached through NATS, as any publisher and subscriber would reach it.
type Bus struct {
	client    *stream.Client
	publisher *stream.Publisher
	feed      *stream.Subscription
	record    stream.Feed
	sent      int
	id        []byte
}

// NewBus subscribes to the model's feed. A batchSize of 0 fills each message.
func NewBus(ctx context.Context, client *stream.Client, batchSize int) (*Bus, error) {
	feed, err := client.SubscribeStored(ctx, stream.FromNow)
	if err != nil {
		return nil, err
	}
	return &Bus{client: client, publisher: client.NewPublisher(stream.PublishOptions{BatchSize: batchSize}), feed: feed}, nil
}

// Close ends the subscription.
func (b *Bus) Close() { b.feed.Close() }

func onWire(p online.Point) stream.Point {
	return stream.Point{ID: p.ID, X: p.X, Label: p.Label, Note: p.Note, Fields: p.Fields, Columns: p.Columns}
}

func (b *Bus) learn(ctx context.Context, points []online.Point, to *scorer) error {
	for _, p := range points {
		if err := b.publisher.Point(ctx, onWire(p)); err != nil {
			return err
		}
	}
	if b.sent += len(points); b.sent-to.next <= unanswered {
		return nil
	}
	// Waiting for an answer without the ack would hang if the message had been lost.
	if b.publisher.Acked()-to.next < unanswered/4 {
		if err := b.publisher.Flush(ctx); err != nil {
			return err
		}
	}
	return b.readUntil(ctx, to, func() bool {
		return b.sent-to.next <= unanswered || b.record.Seq >= b.publisher.Seq()
	})
}

func (b *Bus) label(ctx context.Context, label online.Label, _ *scorer) error {
	return b.publisher.Label(ctx, stream.Label{ID: label.ID, Label: label.Class})
}

func (b *Bus) catchUp(ctx context.Context, to *scorer) error {
	if err := b.publisher.Flush(ctx); err != nil {
		return err
	}
	return b.readUntil(ctx, to, func() bool { return b.record.Seq >= b.publisher.Seq() })
}

func (b *Bus) readUntil(ctx context.Context, to *scorer, done func() bool) error {
	for !done() {
		wait, cancel := context.WithTimeout(ctx, feedPatience)
		err := b.feed.Next(wait, &b.record)
		cancel()
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, context.DeadlineExceeded):
			return fmt.Errorf("the feed has been silent for %v, with %d points unanswered", feedPatience, b.sent-to.next)
		case err != nil:
			return err
		}
		b.score(&b.record, to)
		to.progress()
	}
	return nil
}

// score merges a record's predictions and rejections back into one order, by the ids that were sent.
func (b *Bus) score(record *stream.Feed, to *scorer) {
	predictions, rejected := record.Predictions, record.Rejected
	for len(predictions)+len(rejected) > 0 {
		expected := to.next < b.sent
		if expected {
			b.id = to.stream.appendID(b.id[:0], to.next)
		}
		switch {
		case expected && len(predictions) > 0 && predictions[0].ID == string(b.id):
			to.answer(predictions[0].ID, predictions[0].Label, predictions[0].Confidence)
			predictions = predictions[1:]
		case expected && len(rejected) > 0 && sameStart(rejected[0].ID, string(b.id)):
			to.reject(string(b.id), rejected[0].Error)
			rejected = rejected[1:]
		case len(rejected) > 0:
			to.refuseLabel(rejected[0].ID, rejected[0].Error)
			rejected = rejected[1:]
		default:
			to.strays++
			predictions = predictions[1:]
		}
	}
	for _, label := range record.Labels {
		if label.Outcome == stream.Refused {
			to.refuseLabel(label.ID, label.Error)
		}
	}
	for _, event := range record.Events {
		if event.Kind == stream.EventDrift {
			to.drift()
		}
	}
}

// sameStart allows for the feed's cutting short an id that it rejects as too long.
func sameStart(a, b string) bool {
	const length = online.MaxIDLength + 1
	return a[:min(len(a), length)] == b[:min(len(b), length)]
}

func (b *Bus) queries(ctx context.Context, limit int) (ids []string, _ error) {
	queries, err := b.client.Queries(ctx, limit)
	for _, query := range queries {
		ids = append(ids, query.ID)
	}
	return ids, err
}

func (b *Bus) predict(ctx context.Context, xs []online.Point) (labels []string, _ error) {
	points := make([]stream.Point, len(xs))
	for i, x := range xs {
		points[i] = onWire(x)
	}
	predictions, err := b.client.Predict(ctx, points...)
	for _, p := range predictions {
		if p.Error != "" {
			return nil, errors.New(p.Error)
		}
		labels = append(labels, p.Label)
	}
	return labels, err
}

func (b *Bus) flagged(ctx context.Context) (ids []string, _ error) {
	for label, err := range b.client.Export(ctx) {
		if err != nil {
			return nil, err
		}
		if label.Flagged {
			ids = append(ids, label.ID)
		}
	}
	return ids, nil
}

func (b *Bus) estimate(ctx context.Context, to *scorer) (*online.Estimate, error) {
	if err := b.catchUp(ctx, to); err != nil {
		return nil, err
	}
	status, err := b.client.Status(ctx)
	return status.Estimate, err
}

package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/wickml/wick/internal/bus/sleep"
)

const (
	// resultRoom is the part of a reply that is left for each point.
	resultRoom = 500
	// learnRoom is the part of a message that the learner may need for headers.
	learnRoom = 8 << 10
	// overtakeAfter is the longest that a request holds up other callers.
	overtakeAfter = time.Second
	// lostAfter is when a request that is safe to repeat is first taken for lost.
	lostAfter = 5 * time.Second
	// storeAfter is how long points wait for a learner before they are stored without one.
	storeAfter = requestTimeout - 5*time.Second
)

// Learn stores the points, and returns their results in order once the model has answered
// and learned them. A bad point fails alone. Concurrent calls share messages, so a call
// for each point is cheap.
//
// It waits about 30 seconds for a learner that is starting, busy or being replaced. With
// [ErrPending] the points are stored, and the results have only Seq. After any other error
// they may be stored. Points with ids can always be sent again.
func (c *Client) Learn(ctx context.Context, points ...Point) ([]Result, error) {
	var results []Result
	done := make(chan error, 1)
	c.gatherer().Add(points, func(got []Result, err error) {
		results = got
		done <- err
	})
	select {
	case err := <-done:
		return results, err
	case <-ctx.Done():
		return nil, fmt.Errorf("%s: %w", TopicLearn, context.Cause(ctx))
	}
}

func (c *Client) gatherer() *Gatherer {
	g, ok := c.gatherers.Load(c.model)
	if !ok {
		maxBody := func() int { return min(c.MaxBody(), 1<<20) - learnRoom }
		g, _ = c.gatherers.LoadOrStore(c.model, &Gatherer{MaxBody: maxBody, MaxPoints: max(1, maxBody()/resultRoom), Send: c.sendGathered})
	}
	return g.(*Gatherer)
}

func (c *Client) sendGathered(m *Gathered) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		c.learn(m)
	}()
	select {
	case <-done:
	case <-time.After(overtakeAfter):
	}
}

// learn sends a message again for as long as that can do no harm. It outlives any one caller.
func (c *Client) learn(m *Gathered) {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	patience := requestTimeout
	if m.Named {
		patience = lostAfter
	}
	for began, pause := time.Now(), 10*time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		untaken, err := c.tryLearn(ctx, m, patience)
		if err == nil {
			return
		}
		if errors.Is(err, context.DeadlineExceeded) {
			patience = requestTimeout
		}
		switch absent := errors.Is(err, ErrNoModel); {
		case absent && !c.stored(ctx):
			c.gatherers.Delete(c.model) // or names that are no model's would pile up
			m.Done(nil, err)
		case absent && time.Since(began) > storeAfter:
			c.storeUnanswered(ctx, m)
		case !untaken && !m.Named, hopeless(err), errors.As(err, new(*Failure)), !absent && untaken && time.Since(began) > lostAfter, sleep.For(ctx, pause) != nil:
			m.Done(nil, err)
		default:
			continue
		}
		return
	}
}

// tryLearn ends the message's calls, or returns an error and whether surely nothing was stored.
func (c *Client) tryLearn(ctx context.Context, m *Gathered, patience time.Duration) (untaken bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply, err := c.request(ctx, TopicLearn, m.Body)
	if err != nil {
		return errors.Is(err, ErrNoModel) || errors.Is(err, nats.ErrReconnectBufExceeded), err
	}
	var record Feed // a reply to learn is also a feed record
	if err := DecodeFeed(&record, reply.Data); err != nil {
		return false, &Failure{err.Error()}
	}
	switch code := reply.Header.Get(micro.ErrorCodeHeader); {
	case code == CodePending:
		m.Pending(record.Seq)
	case code == CodeBusy || code == CodeUnsure:
		return code == CodeBusy, fmt.Errorf("%s: %v", TopicLearn, Check(reply.Data)) //nolint:errorlint // it is no refusal of the points
	case len(record.Predictions) != m.Points:
		return false, cmp.Or(Check(reply.Data), error(&Failure{fmt.Sprintf("%d answers for %d points", len(record.Predictions), m.Points)}))
	default:
		m.Done(record.results(), nil)
	}
	return false, nil
}

// stored reports whether the model may have streams, and so only lacks a learner.
func (c *Client) stored(ctx context.Context) bool {
	_, err := c.LastInput(ctx)
	return !errors.Is(err, ErrNoModel)
}

func (c *Client) storeUnanswered(ctx context.Context, m *Gathered) {
	if seq, err := c.publish(ctx, TopicPoints, m.Body); err != nil {
		m.Done(nil, err)
	} else {
		m.Pending(seq)
	}
}

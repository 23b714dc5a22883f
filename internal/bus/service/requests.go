package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/wickml/wick/internal/bus/natsx"
	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/stream"
)

const (
	// maxQueuedBytes bounds the requests that wait at all endpoints together.
	maxQueuedBytes = 64 << 20
	// replyHeaderRoom is the part of max_payload that a reply leaves for headers.
	replyHeaderRoom = 256
)

// errLater is what a handler returns if it will call the request's respond.
var errLater = errors.New("the reply comes later")

// An endpoint serves one request subject. One with no workers must not block, as it runs on the
// subscription's goroutine. A reply that comes with an error is sent as its description.
type endpoint struct {
	topic   stream.Topic
	workers int
	queue   int // how many requests may wait; later ones are refused
	handle  func(ctx context.Context, q request) (reply []byte, err error)
}

type request struct {
	body     []byte
	encoding stream.Encoding // of the request, and so of the reply
	maxReply int

	replyTo string
	came    time.Time
	respond func(reply []byte, err error) // only at an endpoint with no workers
}

// responder answers requests, on the endpoints' goroutines.
type responder struct {
	env
	discovery *discovery
}

// serve subscribes to the endpoints. A subscription would drop what overflows it
// without a word, so each endpoint has a queue of its own that refuses instead.
func serve(ctx context.Context, shared env, endpoints []endpoint) (stop func(), err error) {
	n := &responder{shared, newDiscovery(shared.name, endpoints)}
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	var subs []*nats.Subscription
	var workers sync.WaitGroup
	stop = func() {
		for _, sub := range subs {
			_ = sub.Drain() // fails only if the connection has closed
		}
		// The round trip lets requests that are on their way still reach the queues.
		if n.conn.IsConnected() {
			_ = n.conn.FlushTimeout(time.Second)
		}
		cancel()
		close(stopped)
		workers.Wait()
	}
	subscribe := func(subject, group string, handle nats.MsgHandler) {
		if sub, failed := n.conn.QueueSubscribe(subject, group, handle); failed == nil {
			subs = append(subs, sub)
		} else {
			err = failed
		}
	}
	denial := natsx.Watch(n.conn)
	n.discovery.subscribe(subscribe)
	var queuedBytes atomic.Int64
	for _, e := range endpoints {
		queue := make(chan *request, e.queue)
		for range e.workers {
			workers.Go(func() {
				for q, ok := next(queue, stopped); ok; q, ok = next(queue, stopped) {
					reply, err := n.handle(ctx, e, *q)
					queuedBytes.Add(-int64(len(q.body)))
					n.respond(e, *q, reply, err)
				}
			})
		}
		subscribe(n.name.Subject(e.topic), micro.DefaultQueueGroup, func(msg *nats.Msg) {
			q := request{msg.Data, stream.Detect(msg.Data), int(n.conn.MaxPayload()) - replyHeaderRoom, msg.Reply, time.Now(), nil}
			if q.replyTo == "" {
				return
			}
			if n.metrics.queued.Add(1); e.workers == 0 {
				q.respond = func(reply []byte, err error) { n.respond(e, q, reply, err) }
				if reply, err := n.handle(ctx, e, q); !errors.Is(err, errLater) {
					q.respond(reply, err)
				}
				return
			}
			if queuedBytes.Add(int64(len(q.body))) <= maxQueuedBytes {
				select {
				case queue <- &q:
					return
				default:
				}
			}
			queuedBytes.Add(-int64(len(q.body)))
			n.respond(e, q, nil, stream.ErrBusy)
		})
	}
	// Once the server has the subscriptions, "ready" is true for every client.
	if err := cmp.Or(err, n.conn.Flush(), denial.Of(`Subscription to "`+n.name.Subject(""))); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

// next returns the next request, until the service has stopped and none is left.
func next(queue <-chan *request, stopped <-chan struct{}) (*request, bool) {
	select {
	case q := <-queue:
		return q, true
	case <-stopped:
	}
	select {
	case q := <-queue:
		return q, true
	default:
		return nil, false
	}
}

func (n *responder) handle(ctx context.Context, e endpoint, q request) (reply []byte, err error) {
	// A request changes nothing, so a fault in one need not stop the learning.
	defer func() {
		if fault := recover(); fault != nil {
			n.log.Error("a request panicked", "endpoint", e.topic, "panic", fault, "stack", string(debug.Stack()))
			err = errors.New("internal error; see the learner's log")
		}
	}()
	if reply, err = e.handle(ctx, q); err == nil && len(reply) > q.maxReply {
		return nil, fmt.Errorf("the reply would take %d bytes, and the server allows %d; ask for less at a time", len(reply), q.maxReply)
	}
	return reply, err
}

func (n *responder) respond(e endpoint, q request, reply []byte, err error) {
	msg, outcome := &nats.Msg{Subject: q.replyTo, Data: reply}, "ok"
	if err != nil {
		code := "400"
		switch outcome = "failed"; {
		case errors.Is(err, errUnsure):
			code = stream.CodeUnsure
		case errors.Is(err, stream.ErrPending):
			code = stream.CodePending
		case errors.Is(err, stream.ErrBusy), errors.Is(err, store.ErrNotStored):
			code, outcome = stream.CodeBusy, "refused"
		}
		// The cause may quote a user's text, so it goes only in the body.
		msg.Header = nats.Header{micro.ErrorHeader: {outcome}, micro.ErrorCodeHeader: {code}}
		if cause := err.Error(); len(reply) == 0 {
			msg.Data, _ = stream.Marshal(q.encoding, stream.Failure{Message: strings.ToValidUTF8(cause[:min(len(cause), 2048)], "")}) // a string always encodes
		}
	}
	n.discovery.count(e.topic, time.Since(q.came), msg.Header)
	if err := n.conn.PublishMsg(msg); err != nil {
		n.log.Debug("cannot reply", "endpoint", e.topic, "error", err)
	}
	n.metrics.queued.Add(-1)
	n.metrics.requests.WithLabelValues(string(e.topic), outcome).Inc()
	n.metrics.requestSeconds.WithLabelValues(string(e.topic)).Observe(time.Since(q.came).Seconds())
}

package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
)

const (
	// answerRoom is about the least that a point takes of a reply, which bounds the points of a request.
	answerRoom = 128
	// callPatience is how long a caller waits for the answers to points that are stored.
	callPatience = 20 * time.Second

	// maxAhead is how many bytes of input a reply may run ahead of the feed.
	//
	// Waiting for the commit would cost a caller a second sync. An answer is decided by the input and
	// the steps before it, so it stands once those are stored, provided that no later leader puts a
	// step in between. So a new leader makes none within that much of the input that it finds stored.
	maxAhead = 2 << 20
)

// errUnsure means that points may have been stored.
var errUnsure = errors.New("the points may or may not be stored; if they have ids, send them again")

// calls serves learn. It stores the points of concurrent callers as one message of
// the input, and the leader's loop gives it their answers as it learns that message.
type calls struct {
	env
	ctx      context.Context // ends with the leader's term
	commits  *committer
	lease    *store.Lease
	gatherer stream.Gatherer
	sent     uint64 // messages; the gatherer's goroutine has it

	mu      sync.Mutex
	flights map[string]*flight // by the message's id
}

// A flight is a message whose callers wait.
type flight struct {
	results  []stream.Result
	at       store.Progress // at its end
	steps    uint64         // that the leader had made by then
	answered chan struct{}
}

func newCalls(ctx context.Context, e env, commits *committer, lease *store.Lease) *calls {
	c := &calls{env: e, ctx: ctx, commits: commits, lease: lease, flights: make(map[string]*flight)}
	c.gatherer = stream.Gatherer{MaxBody: commits.writer.MaxBody, MaxPoints: 1 << 13, Send: c.send}
	return c
}

func (c *calls) learn(_ context.Context, q request) ([]byte, error) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	err := s.decode(q.body)
	if most := q.maxReply / answerRoom; err == nil && len(s.points) > most {
		err = fmt.Errorf("a reply has room for %d points, not %d; send fewer at a time", most, len(s.points))
	}
	if err != nil {
		return nil, err
	}
	c.gatherer.Add(s.points, func(results []stream.Result, err error) { q.respond(learnReply(q, results, err)) })
	return nil, errLater
}

func learnReply(q request, results []stream.Result, err error) ([]byte, error) {
	stored := slices.ContainsFunc(results, func(r stream.Result) bool { return r.Seq > 0 })
	switch {
	case err == nil:
		err = stream.Refusal(results)
	case stored && !errors.Is(err, stream.ErrPending):
		return nil, fmt.Errorf("%w: %w", errUnsure, err)
	case !errors.Is(err, stream.ErrPending):
		return nil, err
	}
	reply := stream.AppendLearnReply(make([]byte, 0, 160*len(results)), q.encoding, results, err)
	if len(reply) > q.maxReply {
		for i := range results {
			results[i].Scores = [3]stream.Score{}
		}
		reply = stream.AppendLearnReply(reply[:0], q.encoding, results, err)
	}
	if len(reply) > q.maxReply {
		return nil, fmt.Errorf("the points are learned, but their answers take %d bytes, and the server allows %d; send fewer at a time", len(reply), q.maxReply)
	}
	return reply, err
}

// send returns once the message is stored, so that the next is stored while this one is learned.
func (c *calls) send(m *stream.Gathered) {
	if c.ctx.Err() != nil {
		m.Done(nil, fmt.Errorf("the learner has stopped leading, so %w", store.ErrNotStored))
		return
	}
	c.sent++
	id := c.id + "." + strconv.FormatUint(c.commits.writer.Epoch(), 10) + "." + strconv.FormatUint(c.sent, 10)
	f := &flight{results: make([]stream.Result, m.Points), answered: make(chan struct{})}
	c.mu.Lock()
	c.flights[id] = f
	c.mu.Unlock()
	seq, err := c.store.AppendPoints(c.ctx, id, m.Body)
	go func() {
		switch answered := err == nil && c.await(f); {
		case answered:
			m.Done(f.results, nil)
		case err == nil:
			m.Pending(seq)
		case errors.Is(err, store.ErrNotStored):
			m.Done(nil, err)
		default:
			m.Done(nil, fmt.Errorf("%w: %w", errUnsure, err))
		}
		c.mu.Lock()
		delete(c.flights, id)
		c.mu.Unlock()
	}()
}

// await reports whether the flight got answers that any later leader would give too.
func (c *calls) await(f *flight) bool {
	ctx, cancel := context.WithTimeout(c.ctx, callPatience)
	defer cancel()
	select {
	case <-f.answered:
	case <-ctx.Done():
		return false
	}
	_, err := c.commits.await(ctx, func(t committed) bool {
		return t.at.Seq >= f.at.Seq || t.at.Read+maxAhead >= f.at.Read && t.steps >= f.steps && c.lease.Sure()
	})
	return err == nil
}

// answer passes on the results of some entries, given how many steps the leader has made.
// It marks those that a caller gets.
func (c *calls) answer(entries []entry, results []result, steps uint64) {
	var id string
	var f *flight
	for i := range entries {
		e := &entries[i]
		if e.call != id {
			c.mu.Lock()
			id, f = e.call, c.flights[e.call]
			c.mu.Unlock()
		}
		if f == nil || e.index >= len(f.results) {
			continue
		}
		results[i].told = true
		if f.results[e.index] = results[i].forCaller(e.seq); e.last() {
			c.mu.Lock()
			delete(c.flights, id)
			c.mu.Unlock()
			f.at, f.steps = results[i].at, steps
			close(f.answered)
			f = nil
		}
	}
}

func (r *result) forCaller(seq uint64) stream.Result {
	out := stream.Result{Prediction: r.prediction, Seq: seq}
	if r.extras == nil {
		return out
	}
	switch out.Outcome = r.label; {
	case r.first != nil:
		out.Prediction, out.Duplicate = *r.first, r.rejection.Error
	case r.rejection != nil:
		out.ID, out.Error = field.Clip(r.rejection.ID, online.MaxIDLength), r.rejection.Error
	}
	return out
}

package service

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
)

const (
	// commitOverhead is about what the server stores with a record's body.
	commitOverhead = 768
	// toldPatience is how long answers that their callers have may wait for more. A commit
	// for each message would hold up the next on its way to the disk.
	toldPatience = 20 * time.Millisecond
)

// A result is what one entry, event or step adds to the output. A record may end
// after any result, but never inside one.
type result struct {
	at         store.Progress
	prediction stream.Prediction // if it has an ID
	told       bool              // a caller has it already
	*extras
}

func allTold(results []result) bool {
	return !slices.ContainsFunc(results, func(r result) bool { return !r.told })
}

// extras are the parts that most results lack.
type extras struct {
	label     *stream.LabelOutcome
	rejection *stream.Rejection
	control   *stream.ControlOutcome
	event     *stream.Event
	step      *store.Step
	displaced *displacement
	first     *stream.Prediction // of a duplicate, for its caller
}

// committer writes results to the output log on a goroutine of its own. Each
// record takes all that came while the one before was in flight.
type committer struct {
	env
	writer *store.Writer
	wake   chan struct{}
	hurry  chan struct{} // signals that someone may be waiting for the queue

	mu        sync.Mutex
	queue     []result
	kept      []store.Checkpoint // for the next record to name
	submitted uint64
	stored    committed
	changed   chan struct{} // closed when stored changes

	feed      stream.Feed
	body      []byte
	perRecord int // how many results are likely to fit

	rejected int // since the last that was logged
	loggedAt time.Time
}

// committed is what is in the log.
type committed struct {
	results uint64
	steps   uint64
	record  uint64
	at      store.Progress
	written int64
}

func newCommitter(e env, w *store.Writer, last store.Commit) *committer {
	w.Retrying = e.metrics.commitRetries.Inc
	return &committer{
		env: e, writer: w, wake: make(chan struct{}, 1), hurry: make(chan struct{}, 1), changed: make(chan struct{}),
		kept: last.Checkpoints, stored: committed{record: w.Epoch(), at: last.At, written: last.Written}, perRecord: 4096,
	}
}

// submit queues results, and never waits.
func (c *committer) submit(results []result) {
	if len(results) > 0 {
		c.mu.Lock()
		c.queue = append(c.queue, results...)
		c.submitted += uint64(len(results))
		c.mu.Unlock()
		if signal(c.wake); !allTold(results) {
			signal(c.hurry)
		}
	}
}

// keep names a new list of checkpoints in the log, and waits until it is there.
func (c *committer) keep(ctx context.Context, kept []store.Checkpoint) error {
	c.mu.Lock()
	c.kept = kept
	c.queue = append(c.queue, result{}) // a place in the queue, and nothing more
	c.submitted++
	c.mu.Unlock()
	signal(c.wake)
	_, err := c.flush(ctx, 0)
	return err
}

// flush waits until no more than slack of the results submitted so far are unwritten.
func (c *committer) flush(ctx context.Context, slack uint64) (committed, error) {
	c.mu.Lock()
	target := c.submitted
	c.mu.Unlock()
	return c.await(ctx, func(t committed) bool { return t.results+slack >= target })
}

func (c *committer) await(ctx context.Context, reached func(committed) bool) (committed, error) {
	for {
		c.mu.Lock()
		stored, changed := c.stored, c.changed
		c.mu.Unlock()
		if reached(stored) {
			return stored, nil
		}
		signal(c.hurry)
		select {
		case <-changed:
		case <-ctx.Done():
			return stored, context.Cause(ctx)
		}
	}
}

func (c *committer) run(ctx context.Context) error {
	var taken []result
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-c.wake:
		}
		select {
		case <-c.hurry:
		case <-time.After(toldPatience):
		}
		clear(taken)
		c.mu.Lock()
		taken, c.queue = c.queue, taken[:0]
		kept := c.kept
		c.mu.Unlock()
		for rest := taken; len(rest) > 0; {
			n, err := c.commit(ctx, rest, kept)
			if err != nil {
				return err
			}
			rest = rest[n:]
		}
	}
}

// commit writes one record, of as many of the results as fit.
func (c *committer) commit(ctx context.Context, results []result, kept []store.Checkpoint) (int, error) {
	limit := c.writer.MaxBody()
	var commit store.Commit
	var n int
	for {
		commit, n = c.encode(results[:min(len(results), c.perRecord)])
		if len(c.body) > limit/2 || n == c.perRecord {
			c.perRecord = max(1, n*(limit*7/8)/len(c.body))
		}
		if len(c.body) <= limit {
			break
		}
		if n == 1 {
			return 0, errors.Join(store.ErrUnusable, errors.New("the server's max_payload is too small for one entry of the feed"))
		}
	}
	commit.Checkpoints, commit.Written = kept, c.stored.written+int64(len(c.body))+commitOverhead
	began := time.Now()
	record, err := c.writer.Append(ctx, commit, c.body)
	if err != nil {
		return 0, err
	}
	c.metrics.commitSeconds.Observe(time.Since(began).Seconds())
	c.logRejections(c.feed.Rejected)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.stored = committed{results: c.stored.results + uint64(n), steps: c.stored.steps + uint64(len(commit.Steps)), record: record, at: commit.At, written: commit.Written}
	close(c.changed)
	c.changed = make(chan struct{})
	return n, nil
}

// logRejections logs one of them, unless it has done so lately.
func (c *committer) logRejections(list []stream.Rejection) {
	if c.rejected += len(list); len(list) > 0 && time.Since(c.loggedAt) > logEvery {
		r := list[0]
		c.log.Warn("rejected input", "count", c.rejected, "seq", r.Seq, "id", r.ID[:min(len(r.ID), online.MaxIDLength)], "cause", r.Error)
		c.rejected, c.loggedAt = 0, time.Now()
	}
}

// encode puts results into c.body, and returns their commit and how many it took.
func (c *committer) encode(results []result) (commit store.Commit, n int) {
	f := &c.feed
	f.Reset()
	commit.At = c.stored.at
	for ; n < len(results) && len(commit.Steps) < store.MaxSteps; n++ {
		r := &results[n]
		if r.at != (store.Progress{}) {
			commit.At = r.at
		}
		if r.extras != nil && r.displaced != nil {
			f.Predictions, f.Rejected = append(f.Predictions, r.displaced.learned...), append(f.Rejected, r.displaced.dropped...)
		}
		if r.prediction.ID != "" {
			f.Predictions = append(f.Predictions, r.prediction)
		}
		if r.extras != nil {
			f.Labels = appendSet(f.Labels, r.label)
			f.Rejected = appendSet(f.Rejected, r.rejection)
			f.Controls = appendSet(f.Controls, r.control)
			f.Events = appendSet(f.Events, r.event)
			commit.Steps = appendSet(commit.Steps, r.step)
		}
	}
	f.Seq = commit.At.Seq
	c.body = stream.AppendFeed(c.body[:0], c.opt.Feed, f)
	return commit, n
}

func appendSet[T any](list []T, item *T) []T {
	if item == nil {
		return list
	}
	return append(list, *item)
}

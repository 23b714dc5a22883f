package service

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
)

// The reader waits while this much is decoded and not yet taken.
const (
	batchBytes   = 4 << 20
	batchEntries = 8192
)

// storedOverhead is about what the server stores with a message's body.
const storedOverhead = 128

// maxPlaceID is the length of the longest id that is made from a place.
const maxPlaceID = 32

// An entry is one point, label or control of the input. A message that is empty
// or unreadable has one entry too, so that each has a place.
type entry struct {
	topic   stream.Topic // "" for an empty message
	point   stream.Point // a label uses its ID, Embedder and Err
	label   *stream.Label
	control *stream.Control
	via     *online.Delivery
	call    string // the id of its message, if callers wait for that

	seq   uint64
	index int
	alike int // points in a row of its message, from this one on, with its width and embedder

	// Only a message's last entry has these.
	size   int
	time   int64
	header nats.Header
}

func (e *entry) last() bool { return e.size > 0 }

// after returns the position that covers the entry.
func (e *entry) after() store.Position {
	if e.last() {
		return store.Position{Seq: e.seq}
	}
	return store.Position{Seq: e.seq - 1, Index: e.index + 1}
}

// input decodes the input log on a goroutine of its own: one batch fills while
// the other is learned.
type input struct {
	from    store.Position
	arrived chan struct{} // signals that peek may have something new
	taken   chan struct{}

	mu      sync.Mutex
	filling *batch

	current *batch
	rest    []entry   // of current
	swapped time.Time // when current was taken
}

type batch struct {
	entries []entry
	bytes   int
	offset  uint64 // the model's PlaceOffset
	pending uint64 // messages that were stored behind the last
	decoder stream.Decoder
	points  []stream.Point
	ids     strings.Builder
}

func newInput(from store.Position, offset uint64) *input {
	return &input{from: from, arrived: make(chan struct{}, 1), taken: make(chan struct{}, 1), filling: &batch{offset: offset}, current: &batch{offset: offset}}
}

func (in *input) read(ctx context.Context, log *store.Log, r store.Reader) error {
	r.After = in.from.Seq
	return log.Follow(ctx, r, func(msg store.Message) {
		in.mu.Lock()
		b := in.filling
		b.decode(msg)
		if msg.Seq == in.from.Seq+1 {
			b.entries = b.entries[min(in.from.Index, len(b.entries)-1):]
		}
		full := b.bytes >= batchBytes || len(b.entries) >= batchEntries
		if full {
			drain(in.taken)
		}
		in.mu.Unlock()
		signal(in.arrived)
		if full {
			select {
			case <-in.taken:
			case <-ctx.Done():
			}
		}
	})
}

func drain(c <-chan struct{}) {
	select {
	case <-c:
	default:
	}
}

func (b *batch) decode(msg store.Message) {
	first := len(b.entries)
	topic := stream.Topic(msg.Subject[strings.LastIndexByte(msg.Subject, '.')+1:])
	via, call := delivery(msg), msg.Header.Get(store.CallHeader)
	add := func(e entry) {
		e.seq, e.index, e.via, e.call = msg.Seq, len(b.entries)-first, via, call
		b.entries = append(b.entries, e)
	}
	var err error
	switch topic {
	case stream.TopicPoints:
		b.points, err = b.decoder.Points(b.points[:0], msg.Data)
		for i, p := range b.points {
			p.ID = b.keepID(p.ID, msg.Seq+b.offset, i)
			add(entry{topic: topic, point: p, alike: 1})
		}
		for i := len(b.entries) - 2; i >= first; i-- {
			if e, next := &b.entries[i], &b.entries[i+1]; next.point.Err == nil && next.point.X.Len() == e.point.X.Len() && next.point.Embedder == e.point.Embedder {
				e.alike += next.alike
			}
		}
	case stream.TopicLabels:
		var labels []stream.Label
		labels, err = stream.DecodeLabels(nil, msg.Data)
		for i := range labels {
			l := &labels[i]
			add(entry{topic: topic, label: l, point: stream.Point{ID: l.ID, Embedder: l.Embedder, Err: l.Err}})
		}
	case stream.TopicControl:
		var controls []stream.Control
		controls, err = stream.DecodeControls(nil, msg.Data)
		for i := range controls {
			add(entry{topic: topic, control: &controls[i]})
		}
	default:
		err = fmt.Errorf("the stored message has the subject %.100q, so it is damaged", msg.Subject)
	}
	if err != nil {
		add(entry{topic: stream.TopicPoints, point: stream.Point{Err: err}})
	} else if len(b.entries) == first {
		add(entry{})
	}
	last := &b.entries[len(b.entries)-1]
	last.size, last.time, last.header = len(msg.Data)+storedOverhead, msg.Time, msg.Header
	b.bytes, b.pending = b.bytes+last.size, msg.Pending
}

// keepID copies a point's id, or makes one from its place if it has none. Ids are
// read again by the learner and the committer, and side by side they neither
// cost a cache miss each nor keep their messages in memory.
func (b *batch) keepID(id string, seq uint64, index int) string {
	if b.ids.Cap()-b.ids.Len() < max(len(id), maxPlaceID) {
		b.ids.Reset()
		b.ids.Grow(16 << 10)
	}
	start := b.ids.Len()
	if b.ids.WriteString(id); id == "" {
		place := strconv.AppendUint(append(make([]byte, 0, maxPlaceID), '_'), seq, 10)
		b.ids.Write(strconv.AppendInt(append(place, '.'), int64(index), 10))
	}
	return b.ids.String()[start:]
}

// peek returns the next entries, if any have come. Their vectors are valid
// until all of them have been dropped.
func (in *input) peek() []entry {
	if len(in.rest) > 0 {
		return in.rest
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.filling.entries) > 0 {
		spent := in.current
		clear(spent.entries)
		spent.entries, spent.bytes = spent.entries[:0], 0
		spent.decoder.Reset()
		in.current, in.filling = in.filling, spent
		in.rest, in.swapped = in.current.entries, time.Now()
		signal(in.taken)
	}
	return in.rest
}

// shed frees the batches once the input has been quiet, so that an idle model does not keep a backlog's memory.
func (in *input) shed() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.rest)+len(in.filling.entries) == 0 && cap(in.current.entries) > 0 && time.Since(in.swapped) > time.Second {
		in.current, in.filling, in.rest = new(batch), new(batch), nil
	}
}

// drop passes over the first n entries of the last peek.
func (in *input) drop(n int) { in.rest = in.rest[n:] }

// behind reports whether the log held more than has been peeked.
func (in *input) behind() bool { return in.current.pending > 0 }

package stream

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// ErrBusy means that too much is waiting. Nothing was done, and the same request may succeed later.
var ErrBusy = errors.New("too many requests are waiting; try again")

const (
	// maxGathered bounds the bytes that wait in a [Gatherer].
	maxGathered = 64 << 20
	// shortID is the length below which an id counts once.
	shortID = 64

	// It waits for more callers only if there were leastCrowd, and less than fewBytes have come.
	leastCrowd = 8
	fewBytes   = 512 << 10
	mostLinger = 10 * time.Millisecond
)

// A Gatherer joins the points of concurrent callers into messages, since a message costs
// far more than a point. A lone caller's leave at once. [Client.Learn] and the learner
// each have one. It is safe for concurrent use, and has no goroutine while it is idle.
type Gatherer struct {
	// MaxBody and MaxPoints bound a message. A reply repeats ids, so a point with a long one counts as several.
	MaxBody   func() int
	MaxPoints int
	// Send is given one message at a time, and points gather until it returns. It must
	// call the message's Done, then or later.
	Send func(*Gathered)

	mu      sync.Mutex
	queue   []part
	bytes   int // in queue
	sending bool
	away    int           // parts that are sent and not done
	crowd   int           // parts that waited or were away when a message was last done
	all     chan struct{} // if Send is put off, it is closed once the crowd is back
	took    time.Duration // about how long Send takes
}

// Gathered is one message of a [Gatherer].
type Gathered struct {
	Body   []byte // in MessagePack
	Points int
	Named  bool // every point has an id

	gatherer *Gatherer
	parts    []part
}

// A call's points go in parts that each fit a message, one after the other.
type call struct {
	gatherer *Gatherer
	results  []Result
	unsent   []part
	done     func([]Result, error)
}

type part struct {
	call   *call
	items  []byte // an array's elements
	places []int  // of each among the call's results
	weight int    // towards MaxPoints
	named  bool
}

// unknownColumns differs from any point's, so that a part does not take on the columns of the one before it.
var unknownColumns = []string{"\xff"}

// Add sends the points, and keeps no reference to their values. It calls done once, with a result for
// each. A point that has an Err or is too large is refused, and the rest go on. After an error, only
// the results with a Seq say anything.
func (g *Gatherer) Add(points []Point, done func([]Result, error)) {
	c := &call{gatherer: g, results: make([]Result, len(points)), done: done}
	room, open, columns := g.MaxBody()-arrayRoom, part{call: c, named: true}, unknownColumns
	for i := 0; i < len(points); i++ {
		p := &points[i]
		if p.Err != nil {
			c.results[i].Prediction = Prediction{ID: clip(p.ID, maxEcho), Error: clip(p.Err.Error(), maxEcho)}
			continue
		}
		if open.items == nil { // the points of a call are mostly alike
			open.items = make([]byte, 0, min(room, min(len(points)-i, g.MaxPoints)*(len(p.X.Bytes)+4*len(p.X.Floats)+len(p.Note)+96)))
		}
		w := newWriter(open.items, MsgPack)
		after, weight := w.point(p, columns), min(1+len(p.ID)/shortID, g.MaxPoints)
		switch items := w.finish(); {
		case len(items) <= room && open.weight+weight <= g.MaxPoints:
			open.weight += weight
			open.items, open.places, open.named, columns = items, append(open.places, i), open.named && p.ID != "", after
		case len(open.places) == 0:
			c.results[i].Prediction = Prediction{ID: clip(p.ID, maxEcho), Error: fmt.Sprintf("the point takes %d bytes: %v", len(items), ErrTooLarge)}
		default:
			c.unsent, open, columns = append(c.unsent, open), part{call: c, named: true}, unknownColumns
			i--
		}
	}
	if len(open.places) > 0 {
		c.unsent = append(c.unsent, open)
	}
	c.proceed(nil)
}

// proceed queues the call's next part, or ends it.
func (c *call) proceed(err error) {
	if err == nil && len(c.unsent) > 0 {
		next := c.unsent[0]
		if c.unsent = c.unsent[1:]; c.gatherer.enqueue(next) {
			return
		}
		err = ErrBusy
	}
	c.done(c.results, err)
}

func (g *Gatherer) enqueue(p part) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.bytes+len(p.items) > maxGathered {
		return false
	}
	if g.queue, g.bytes = append(g.queue, p), g.bytes+len(p.items); !g.sending {
		g.sending = true
		go g.run()
	} else if g.all != nil && len(g.queue) >= g.crowd {
		close(g.all)
		g.all = nil
	}
	return true
}

func (g *Gatherer) run() {
	for {
		g.linger()
		m, began := g.take(), time.Now()
		if m == nil {
			return
		}
		g.Send(m)
		g.took += (min(time.Since(began), mostLinger) - g.took) / 8
	}
}

// linger gives a crowd of callers twice as long as a message takes to come back with their
// next points. Otherwise they would go round in several groups, each paying for a message.
func (g *Gatherer) linger() {
	g.mu.Lock()
	if g.crowd < leastCrowd || len(g.queue) == 0 || len(g.queue) >= g.crowd || g.bytes >= fewBytes {
		g.mu.Unlock()
		return
	}
	all := make(chan struct{})
	g.all = all
	g.mu.Unlock()
	select {
	case <-all:
	case <-time.After(2 * g.took):
	}
}

// take returns the next message, or nil if nothing waits.
func (g *Gatherer) take() *Gathered {
	m, size, limit := &Gathered{Named: true, gatherer: g}, arrayRoom, g.MaxBody()
	g.mu.Lock()
	n, weight := 0, 0
	for _, p := range g.queue {
		if weight += p.weight; n > 0 && (size+len(p.items) > limit || weight > g.MaxPoints) {
			break
		}
		n, size, m.Points, m.Named = n+1, size+len(p.items), m.Points+len(p.places), m.Named && p.named
	}
	m.parts, g.queue = g.queue[:n:n], append([]part(nil), g.queue[n:]...)
	g.bytes, g.away, g.sending, g.all = g.bytes-(size-arrayRoom), g.away+n, n > 0, nil
	if g.mu.Unlock(); n == 0 {
		return nil
	}
	m.Body = bigEndian.AppendUint32(append(make([]byte, 0, size), msgpcode.Array32), uint32(m.Points))
	for _, p := range m.parts {
		m.Body = append(m.Body, p.items...)
	}
	return m
}

// Done gives the callers a result for each point, or an error, or both.
func (m *Gathered) Done(results []Result, err error) {
	g := m.gatherer
	g.mu.Lock()
	g.crowd, g.away = len(g.queue)+g.away, g.away-len(m.parts)
	g.mu.Unlock()
	for _, p := range m.parts {
		if results != nil {
			for i, place := range p.places {
				p.call.results[place] = results[i]
			}
			results = results[len(p.places):]
		}
		if errors.Is(err, ErrPending) && len(p.call.unsent) > 0 {
			p.call.proceed(errors.New("only its first points are stored, and no learner has applied them yet"))
		} else {
			p.call.proceed(err)
		}
	}
}

// Pending tells the callers that the message is stored at seq, but has not been answered.
func (m *Gathered) Pending(seq uint64) {
	m.Done(slices.Repeat([]Result{{Seq: seq}}, m.Points), fmt.Errorf("input message %d: %w", seq, ErrPending))
}

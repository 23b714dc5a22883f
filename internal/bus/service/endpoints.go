package service

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/bus/marks"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
)

const (
	predictQueue = 16 << 10
	otherQueue   = 256
	// rebuildWaiters is how many requests one job can answer.
	rebuildWaiters = 16

	// statusPatience is how long status waits for the feed to catch up with it.
	statusPatience = time.Second
)

func replicaEndpoints(m *model) []endpoint {
	return []endpoint{{stream.TopicPredict, runtime.GOMAXPROCS(0), predictQueue, m.predict}}
}

// leaderAPI is the part of a leader that the endpoints' goroutines may use.
type leaderAPI struct {
	env      env
	view     view
	commits  *committer
	calls    *calls
	resting  *atomic.Bool
	rebuilds chan<- rebuildRequest
}

func (l leaderAPI) endpoints() []endpoint {
	m := l.view.model
	return append(replicaEndpoints(m), []endpoint{
		{stream.TopicLearn, 0, 0, l.calls.learn},
		{stream.TopicStatus, 8, otherQueue, l.status},
		{stream.TopicRebuild, rebuildWaiters, otherQueue, l.rebuild},
		{stream.TopicSave, 2, otherQueue, (&saver{env: l.env, model: m, resting: l.resting, saves: make(map[string]*save)}).save},
		{stream.TopicSnapshots, 1, otherQueue, m.snapshots},
		{stream.TopicExplain, 1, otherQueue, m.explain},
		{stream.TopicLookup, 1, otherQueue, withArguments(m.lookup)},
		{stream.TopicSuspects, 1, otherQueue, withArguments(m.suspects)},
		{stream.TopicQueries, 1, otherQueue, (&querier{l.env, m, make(map[string]hold)}).queries},
		{stream.TopicSources, 1, otherQueue, m.labellers},
		{stream.TopicSimilar, 1, otherQueue, withArguments(m.similar)},
		{marks.PrintsTopic, 1, otherQueue, m.prints},
		{stream.TopicExport, 1, otherQueue, withArguments(m.export)},
		{marks.Topic, 1, otherQueue, withArguments(m.findMarks)},
		{stream.TopicFind, 1, otherQueue, m.find},
		{stream.TopicMap, 1, otherQueue, m.drawMap},
	}...)
}

func withArguments(handle func(request, stream.Request) ([]byte, error)) func(context.Context, request) ([]byte, error) {
	return func(_ context.Context, q request) ([]byte, error) {
		args, err := stream.DecodeRequest(q.body)
		if err != nil {
			return nil, err
		}
		return handle(q, args)
	}
}

// fit encodes the reply with as many as fit of the n entries that there are.
func fit[Reply any](q request, n int, reply func(n int) Reply) ([]byte, error) {
	for {
		body, err := stream.Marshal(q.encoding, reply(n))
		if err != nil || len(body) <= q.maxReply || n <= 1 {
			return body, err
		}
		n = max(1, n*(q.maxReply*7/8)/len(body))
	}
}

func (m *model) explain(_ context.Context, q request) ([]byte, error) {
	points, err := new(stream.Decoder).Points(nil, q.body)
	if err != nil {
		return nil, err
	}
	if len(points) != 1 {
		return nil, fmt.Errorf("explain takes one point, not %d", len(points))
	}
	p := &points[0]
	var e online.Explanation
	m.readLong(func() {
		if admit(p, m.Settings.Embedder) {
			e, p.Err = m.learner.ExplainPoint(point(p))
		}
	})
	if p.Err != nil {
		return nil, p.Err
	}
	return stream.Marshal(q.encoding, stream.Explanation{Prediction: prediction(p.ID, &e.Answer), Neighbors: orEmpty(e.Neighbors), Causes: e.Causes})
}

// status replies once the feed has all that the reply counts, so that a client
// can wait for its points by asking.
func (l leaderAPI) status(ctx context.Context, q request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, statusPatience)
	defer cancel()
	_, _ = l.view.store.Input.State(ctx) // for the lag; the last one will do if this fails
	status := l.view.status()
	_, _ = l.commits.await(ctx, func(t committed) bool { return t.at.Seq >= status.Seq })
	// A thousand classes or features with long names can overflow a message.
	classes, features := status.PerClass, status.Features
	return fit(q, max(len(classes), len(features)), func(n int) stream.Status {
		status.PerClass, status.Features = classes[:min(n, len(classes))], features[:min(n, len(features))]
		return status
	})
}

// rebuild runs a job on all the input that has been acknowledged by now.
func (l leaderAPI) rebuild(ctx context.Context, q request) ([]byte, error) {
	state, err := l.view.store.Input.State(ctx)
	if err != nil {
		return nil, err
	}
	reply := make(chan rebuildOutcome, 1)
	for requests := l.rebuilds; ; {
		select {
		case requests <- rebuildRequest{state.LastSeq, reply}:
			requests = nil
		case outcome := <-reply:
			if outcome.err != nil {
				return nil, outcome.err
			}
			return stream.Marshal(q.encoding, outcome.reply)
		case <-ctx.Done():
			return nil, fmt.Errorf("the learner stopped leading: %w", context.Cause(ctx))
		}
	}
}

func (m *model) snapshots(_ context.Context, q request) ([]byte, error) {
	var reply stream.SnapshotsReply
	m.read(func() {
		inUse := m.learner.Status().Snapshot
		reply.Snapshots = convert(m.Snapshots, func(s storedSnapshot) stream.Snapshot {
			s.About.InUse = s.About.Version == inUse
			return s.About
		})
	})
	slices.Reverse(reply.Snapshots)
	return stream.Marshal(q.encoding, reply)
}

func (m *model) lookup(q request, args stream.Request) ([]byte, error) {
	if args.ID == "" {
		return nil, errors.New("lookup needs an id")
	}
	var reply stream.Record
	m.read(func() {
		if r, ok := m.learner.Lookup(args.ID); ok {
			reply = stream.Record{ID: r.ID, Note: r.Note, Label: r.Label, X: make([]float32, r.X.Len()), Then: prediction("", &r.Then), Now: prediction("", &r.Now)}
			r.X.CopyTo(reply.X)
			reply.Fields, reply.Sources = field.ToMap(r.Fields), r.Sources
		}
	})
	if reply.ID == "" {
		return nil, fmt.Errorf("no recent or labelled point has the id %q", args.ID)
	}
	return stream.Marshal(q.encoding, reply)
}

func (m *model) suspects(q request, args stream.Request) ([]byte, error) {
	var list []stream.Diagnosis
	m.readLong(func() { list = orEmpty(m.learner.Suspects(args.Limit)) })
	return fit(q, len(list), func(n int) stream.SuspectsReply { return stream.SuspectsReply{Suspects: list[:n]} })
}

func (m *model) findMarks(q request, args stream.Request) ([]byte, error) {
	var found marks.Reply
	m.read(func() { found = marks.Reply{Seq: m.at.Seq, Marks: m.Marks.Find(args.ID)} })
	return fit(q, len(found.Marks), func(n int) marks.Reply { return marks.Reply{Seq: found.Seq, Marks: found.Marks[:n]} })
}

// drawMap leaves out nodes from the end, with their edges, if the map is too large.
func (m *model) drawMap(_ context.Context, q request) ([]byte, error) {
	var finish func() online.Map
	m.readLong(func() { finish = m.learner.StartMap() })
	drawn := finish()
	nodes := orEmpty(drawn.Nodes)
	return fit(q, len(nodes), func(n int) stream.Map {
		edges := append([][2]int32{}, drawn.Edges...)
		return stream.Map{Nodes: nodes[:n], Edges: slices.DeleteFunc(edges, func(e [2]int32) bool { return int(max(e[0], e[1])) >= n })}
	})
}

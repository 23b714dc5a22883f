//go:build linux

package harness

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/wickml/wick/internal/bus/service"
	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/stream"
)

const model = stream.DefaultModel

// busyModel makes checkpoints, trimming and jobs frequent enough for faults to meet them.
var busyModel = []string{
	"--window=4000", "--max-nodes=128", "--max-labels=2000", "--input-mb=16", "--output-mb=16",
	"--checkpoint-every=6s", "--rebuild-every=2s", "--lease=1s", "--log-level=debug",
}

// traffic publishes without pause, reads the stored feed, and keeps a replica
// that no fault is aimed at.
type traffic struct {
	t       *testing.T
	conn    *nats.Conn
	client  *stream.Client
	replica *service.Service
	loads   float64 // of the model by the replica, when it was first ready

	acked, answered  atomic.Int64 // points
	labels, outcomes atomic.Int64
	sent, covered    atomic.Uint64

	quit      chan struct{}
	published chan struct{}
}

func startTraffic(t *testing.T, nc *nats.Conn, seed uint64) *traffic {
	tr := &traffic{t: t, conn: nc, client: must(stream.NewClient(nc, model)), quit: make(chan struct{}), published: make(chan struct{})}
	tr.replica = tr.follow()
	tr.loads = gauge(tr.replica, "wick_recoveries_total")
	var st *store.Store
	eventually(t, "the model exists", func() bool {
		var err error
		st, err = store.Open(t.Context(), nc, model, "")
		return err == nil
	})
	var tasks sync.WaitGroup
	t.Cleanup(tasks.Wait)
	for _, task := range []func(context.Context) error{
		func(ctx context.Context) error { return tr.publish(ctx, seed) },
		func(ctx context.Context) error { return st.Output.Follow(ctx, store.Reader{}, tr.checker()) },
	} {
		tasks.Go(func() {
			if err := task(t.Context()); err != nil && !errors.Is(err, context.Canceled) {
				t.Error(err)
			}
		})
	}
	return tr
}

// follow starts a replica in this process, and waits until it has caught up.
func (tr *traffic) follow() *service.Service {
	s := must(service.Start(tr.t.Context(), tr.conn, service.Options{Replica: true, Logger: slog.New(slog.NewTextHandler(tr.t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))}))
	tr.t.Cleanup(func() { _ = s.Close() })
	eventually(tr.t, "a replica is ready", s.Serving)
	return s
}

func gauge(s *service.Service, name string) float64 {
	registry := prometheus.NewRegistry()
	registry.MustRegister(s.Collector())
	for _, family := range must(registry.Gather()) {
		if m := family.GetMetric()[0]; family.GetName() == name {
			return m.GetGauge().GetValue() + m.GetCounter().GetValue()
		}
	}
	return 0
}

func pointID(n int64) string { return fmt.Sprint("p", n) }

// publish has one message in flight at a time, so the order is known.
func (tr *traffic) publish(ctx context.Context, seed uint64) error {
	defer close(tr.published)
	rng := rand.New(rand.NewPCG(seed, 1))
	data := synth.Blobs(10000, synth.Centers(5, 64, seed), 2, seed)
	p := tr.client.NewPublisher(stream.PublishOptions{Patience: patience - 10*time.Second})
	for n := int64(0); ; {
		select {
		case <-tr.quit:
			return nil
		case <-time.After(20 * time.Millisecond):
		}
		var err error
		if n > 0 && rng.IntN(4) == 0 {
			late := max(0, n-1-rng.Int64N(1000))
			class := []string{data.Labels[late%10000], data.Labels[late%10000], data.Labels[0], ""}[rng.IntN(4)]
			err = p.Label(ctx, stream.Label{ID: pointID(late), Label: class, Source: "late"})
			tr.labels.Add(1)
		} else {
			for end := n + 1 + rng.Int64N(120); n < end && err == nil; n++ {
				point := stream.Point{ID: pointID(n), X: stream.Vector{Floats: data.X.Row(int(n % 10000))}}
				if rng.IntN(200) == 0 {
					point.Label = data.Labels[n%10000]
					tr.labels.Add(1)
				}
				err = p.Point(ctx, point)
			}
		}
		if err := errors.Join(err, p.Flush(ctx)); err != nil {
			return err
		}
		tr.acked.Store(n)
		tr.sent.Store(p.Seq())
	}
}

// checker wants each point answered once and in order, and counts the outcomes of labels.
func (tr *traffic) checker() func(store.Message) {
	var f stream.Feed
	return func(msg store.Message) {
		if tr.t.Failed() {
			return
		}
		if err := stream.DecodeFeed(&f, msg.Data); err != nil || len(f.Rejected) > 0 || f.Seq < tr.covered.Load() {
			tr.t.Errorf("record %d: error %v, rejections %+v, seq %d after %d", msg.Seq, err, f.Rejected, f.Seq, tr.covered.Load())
		}
		for _, p := range f.Predictions {
			if want := pointID(tr.answered.Add(1) - 1); p.ID != want {
				tr.t.Errorf("record %d answers %s where %s is next", msg.Seq, p.ID, want)
				return
			}
		}
		for _, o := range f.Labels {
			if o.Seq != 0 { // not a report that an old label has expired
				tr.outcomes.Add(1)
			}
		}
		tr.covered.Store(f.Seq)
	}
}

// awaitProgress waits until a point that is not yet published has been answered,
// and the replica has followed.
func (tr *traffic) awaitProgress() {
	tr.t.Helper()
	target := tr.sent.Load() + 2
	eventually(tr.t, "the feed moves on", func() bool { return tr.covered.Load() >= target })
	eventually(tr.t, "the replica follows", func() bool { return gauge(tr.replica, "wick_input_seq") >= float64(target) })
}

// finish stops the publishing and then the learners, the leader last. Its last
// checkpoint must hold the state of the replica that was never disturbed.
func (tr *traffic) finish(stopLearners func()) {
	t := tr.t
	close(tr.quit)
	<-tr.published
	eventually(t, "all is answered", func() bool { return tr.covered.Load() >= tr.sent.Load() })
	if tr.answered.Load() != tr.acked.Load() || tr.outcomes.Load() != tr.labels.Load() {
		t.Fatalf("%d points have %d answers, and %d labels %d outcomes", tr.acked.Load(), tr.answered.Load(), tr.labels.Load(), tr.outcomes.Load())
	}
	stopLearners()

	restored := tr.follow()
	eventually(t, "the states are equal", func() bool { return restored.Fingerprint() == tr.replica.Fingerprint() })
	if learned := gauge(restored, "wick_points_total"); learned != float64(tr.acked.Load()) {
		t.Errorf("%v points were learned, of %d", learned, tr.acked.Load())
	}
	if gauge(tr.replica, "wick_recoveries_total") != tr.loads || gauge(tr.replica, "wick_diverged") != 0 {
		t.Error("the replica was disturbed, so its agreement shows nothing")
	}
	t.Logf("%d points and %d labels were each answered once; snapshot %v is in use; both states are %.12s",
		tr.acked.Load(), tr.labels.Load(), gauge(restored, "wick_snapshot_version"), restored.Fingerprint())
}

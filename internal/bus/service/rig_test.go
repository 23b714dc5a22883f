package service

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/wickml/wick/internal/bus/natsd"
	"github.com/wickml/wick/internal/bus/sleep"
	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/internal/testkit/natsdtest"
	"github.com/wickml/wick/stream"
)

const name = stream.DefaultModel

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig is a server, a client of the default model, and the services' log.
type rig struct {
	*testing.T
	*stream.Client
	ctx  context.Context
	url  string
	conn *nats.Conn
	js   jetstream.JetStream
	log  logBuffer
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	return newRigOn(t, natsdtest.Start(t).URL())
}

func newRigOn(t *testing.T, url string) *rig {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	r := &rig{T: t, ctx: ctx, url: url}
	r.conn = natsdtest.Dial(t, url)
	r.js, r.Client = must(jetstream.New(r.conn)), must(stream.NewClient(r.conn, name))
	t.Cleanup(func() {
		if cancel(); t.Failed() {
			t.Log(r.log.String())
		}
	})
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) wantError(err error, texts ...string) {
	r.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			r.Fatalf("got error %v, want one with %q", err, text)
		}
	}
}

func (r *rig) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

func (r *rig) launch(opt Options) *Service {
	opt.Logger = r.logger()
	s := must(Start(r.ctx, natsdtest.Dial(r.T, r.url), opt))
	r.Cleanup(func() { _ = s.Close() })
	return s
}

func (r *rig) start(opt Options) *Service {
	r.Helper()
	s := r.launch(opt)
	r.check(s.WaitReady())
	return s
}

func (r *rig) store() *store.Store { return must(store.Open(r.ctx, r.conn, name, "")) }

func (r *rig) eventually(what string, holds func() bool) {
	r.Helper()
	for !holds() {
		if sleep.For(r.ctx, 5*time.Millisecond) != nil {
			r.Fatalf("gave up waiting until %s", what)
		}
	}
}

// send publishes points, and waits until they are answered.
func (r *rig) send(batchSize int, points ...stream.Point) {
	r.Helper()
	r.await(r.publish(batchSize, points...))
}

func (r *rig) publish(batchSize int, points ...stream.Point) (seq uint64) {
	r.Helper()
	p := r.NewPublisher(stream.PublishOptions{BatchSize: batchSize})
	for _, point := range points {
		r.check(p.Point(r.ctx, point))
	}
	r.check(p.Flush(r.ctx))
	return p.Seq()
}

func (r *rig) publishRaw(topic stream.Topic, body string) (seq uint64) {
	return must(r.js.Publish(r.ctx, name.Subject(topic), []byte(body))).Sequence
}

// await waits until the feed covers input message seq.
func (r *rig) await(seq uint64) {
	r.Helper()
	st := r.store()
	r.eventually(fmt.Sprint("the feed covers message ", seq), func() bool {
		last, _, err := st.LastCommit(r.ctx)
		return err == nil && last.At.Seq >= seq
	})
}

// records returns the output log's feed records and commits.
func (r *rig) records() (feeds []stream.Feed, commits []store.Commit) {
	out := must(r.js.Stream(r.ctx, name.OutputStream()))
	for seq := out.CachedInfo().State.FirstSeq; seq <= out.CachedInfo().State.LastSeq; seq++ {
		msg := must(out.GetMsg(r.ctx, seq))
		var f stream.Feed
		r.check(stream.DecodeFeed(&f, msg.Data))
		feeds, commits = append(feeds, f), append(commits, must(store.ParseCommit(seq, msg.Header)))
	}
	return feeds, commits
}

// feed returns the whole feed as one record.
func (r *rig) feed() (all stream.Feed) {
	feeds, _ := r.records()
	for _, f := range feeds {
		all = stream.Feed{
			Seq:         f.Seq,
			Predictions: append(all.Predictions, f.Predictions...),
			Labels:      append(all.Labels, f.Labels...),
			Rejected:    append(all.Rejected, f.Rejected...),
			Controls:    append(all.Controls, f.Controls...),
			Events:      append(all.Events, f.Events...),
		}
	}
	return all
}

// wantAnswered checks that the feed has one prediction for each point, in order.
func (r *rig) wantAnswered(points []stream.Point) []stream.Prediction {
	r.Helper()
	f := r.feed()
	if len(f.Predictions) != len(points) || len(f.Rejected) > 0 {
		r.Fatalf("%d points have %d predictions and %d rejections", len(points), len(f.Predictions), len(f.Rejected))
	}
	for i, p := range f.Predictions {
		if p.ID != points[i].ID {
			r.Fatalf("prediction %d is for %s, not %s", i, p.ID, points[i].ID)
		}
	}
	return f.Predictions
}

// wantSame waits until the services' models are equal to the last bit.
func (r *rig) wantSame(a, b *Service) {
	r.Helper()
	r.eventually("the copies are equal", func() bool { return a.Fingerprint() != "" && a.Fingerprint() == b.Fingerprint() })
}

func (r *rig) classOf(x ...float32) string { return must(r.Predict(r.ctx, at(x...)))[0].Label }

func at(x ...float32) stream.Point { return stream.Point{X: stream.Vector{Floats: x}} }

// metric sums the series of a name that have all the given label values.
func metric(s *Service, name string, values ...string) (sum float64) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(s.Collector())
	for _, family := range must(registry.Gather()) {
		for _, m := range family.GetMetric() {
			matches := 0
			for _, label := range m.GetLabel() {
				for _, value := range values {
					matches += int(oneIf(label.GetValue() == value))
				}
			}
			if family.GetName() == name && matches == len(values) {
				sum += m.GetGauge().GetValue() + m.GetCounter().GetValue()
			}
		}
	}
	return sum
}

// pets returns n points from number first on. Even ones lie about (1,1) and odd
// ones about (9,1); the first six are labelled cat and dog.
func pets(first, n int) []stream.Point {
	points := make([]stream.Point, n)
	for i := range points {
		number := first + i
		rng := rand.New(rand.NewPCG(1, uint64(number)))
		points[i] = at(float32(1+8*(number%2))+0.3*float32(rng.NormFloat64()), 1+0.3*float32(rng.NormFloat64()))
		if points[i].ID = fmt.Sprint("p", number); number < 6 {
			points[i].Label = petOf(number)
		}
	}
	return points
}

func petOf(number int) string { return []string{"cat", "dog"}[number%2] }

// newRigIn runs the server on a data folder, until stop is called.
func newRigIn(t *testing.T, dir string) (r *rig, stop func()) {
	server := must(natsd.Start(natsd.Options{Dir: dir, NoSync: true}))
	stop = sync.OnceFunc(func() { _ = server.Close() })
	t.Cleanup(stop)
	return newRigOn(t, server.URL()), stop
}

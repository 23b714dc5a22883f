package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/internal/testkit/natsdtest"
	"github.com/wickml/wick/stream"
)

// host runs one whose log panics at the id "boom".
func (r *rig) host() *Host {
	boom := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == "id" && a.Value.String() == "boom" {
			panic("boom")
		}
		return a
	}
	ctx, stop := context.WithCancel(r.ctx)
	h := must(StartHost(ctx, natsdtest.Dial(r.T, r.url), Options{Guests: true, Logger: slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{ReplaceAttr: boom}))}))
	r.Cleanup(func() {
		stop()
		_ = h.Wait()
	})
	r.check(h.own.WaitReady())
	return h
}

// create makes a hosted model, and waits until h leads it.
func (r *rig) create(h *Host, model stream.Model) *stream.Client {
	r.check(Create(r.ctx, r.conn, Options{Model: string(model)}))
	r.eventually("the model is led", func() bool { return h.Services()[model] != nil && h.Services()[model].Role() == Leader })
	return must(r.For(model))
}

func (r *rig) teach(c *stream.Client, points ...stream.Point) {
	must(c.Submit(r.ctx, stream.TopicPoints, stream.AppendPoints(nil, stream.MsgPack, points)))
}

func TestAModelFailsAlone(t *testing.T) {
	r := newRig(t)
	h := r.host()
	sound := r.create(h, "sound")
	r.create(h, "faulty")
	for _, model := range []stream.Model{"faulty", name} {
		must(r.js.Publish(r.ctx, model.Subject(stream.TopicPoints), []byte(`{"id":"boom","x":[null]}`)))
		if s := h.Services()[model]; !errors.Is(s.Wait(), errPanicked) || !errors.Is(s.Problem(), errPanicked) {
			t.Fatalf("%s ended with %v", model, s.Wait())
		}
	}
	r.eventually("both failures are logged", func() bool { return strings.Count(r.log.String(), "the others go on") == 2 })
	if r.teach(sound, pets(0, 100)...); must(sound.Status(r.ctx)).Points != 100 {
		t.Error("the sound model has not learned")
	}
}

func TestOnlyHostedModelsAreHostedAndADeletedOneLeavesNothing(t *testing.T) {
	r := newRig(t)
	h := r.host()
	r.check(r.start(Options{Model: "named"}).Close())
	r.teach(r.create(h, "a"), pets(0, 100)...)
	r.wantError(Create(r.ctx, r.conn, Options{Model: "a"}), "exists")
	catalog := store.Catalog{Conn: r.conn}
	r.check(catalog.Delete(r.ctx, "a"))
	r.eventually("the host has only its own", func() bool { return len(h.Services()) == 1 })
	for stream := range r.js.StreamNames(r.ctx).Name() {
		if strings.Contains(stream, "WICK_a") {
			t.Errorf("%s is left", stream)
		}
	}
	if points := must(r.create(h, "a").Status(r.ctx)).Points; points != 0 {
		t.Errorf("a model made anew has %d points", points)
	}

	r.send(0, pets(0, 100)...)
	r.check(catalog.Delete(r.ctx, name))
	r.eventually("the host's own model is made anew", func() bool {
		status, err := r.Status(r.ctx)
		return err == nil && status.Points == 0
	})
}

func TestLogsGrowWithTheirUseAsFarAsThereIsRoom(t *testing.T) {
	r := newLimitedRig(t, serverLimits("max_file_store: 300MB"))
	r.create(r.host(), "a")
	input := func() *jetstream.StreamInfo { return must(r.js.Stream(r.ctx, "WICK_a_IN")).CachedInfo() }
	if size := input().Config.MaxBytes; size != store.MinBytes {
		t.Errorf("an empty model reserves %d bytes", size)
	}
	client := must(r.For("a"))
	p := client.NewPublisher(stream.PublishOptions{})
	point := at(1, 1)
	point.ID, point.Note = "same", strings.Repeat("n", 2000)
	for range 100_000 { // 200 MB
		r.check(p.Point(r.ctx, point))
	}
	r.check(p.Flush(r.ctx))
	if size := input().Config.MaxBytes; size < 2*store.MinBytes || size > 100<<20 {
		t.Errorf("a busy model reserves %d bytes", size)
	}
}

func TestModelsAreAllottedEvenlyAndMoveOnlyIfTheyMust(t *testing.T) {
	var models []stream.Model
	for i := range 11 {
		models = append(models, stream.Model(fmt.Sprint("m", i)))
	}
	beats := map[string]*beat{"a": {Own: "m10"}}
	var before map[stream.Model]string
	settle := func(wantMoved int) {
		t.Helper()
		owners, moved := allot(models, beats), 0
		for _, b := range beats {
			b.Models = make(map[stream.Model]Role)
		}
		for m, h := range owners {
			if beats[h].Models[m] = Leader; before[m] != h {
				moved++
			}
		}
		if before = owners; moved != wantMoved || !maps.Equal(allot(models, beats), owners) {
			t.Errorf("%d moved, giving %v and then %v", moved, owners, allot(models, beats))
		}
	}
	settle(10)
	beats["b"] = new(beat)
	settle(5)
	beats["c"] = new(beat)
	settle(3)
	lost := len(beats["b"].Models)
	delete(beats, "b")
	settle(lost)
}

func TestTurnsGiveLongAndShortRunsEqualTime(t *testing.T) {
	t.Parallel()
	shared := &cpu{turns: make(chan struct{}, 1)}
	ctx, cancel := context.WithTimeout(t.Context(), 40*timeSlice)
	defer cancel()
	var spent [3]time.Duration
	var models sync.WaitGroup
	for i, length := range []time.Duration{timeSlice / 10, timeSlice, 3 * timeSlice} {
		models.Go(func() {
			for own := (turn{cpu: shared}); ctx.Err() == nil; {
				_ = own.run(ctx, func() {
					began := time.Now()
					time.Sleep(length)
					spent[i] += time.Since(began)
				})
			}
		})
	}
	if models.Wait(); max(spent[0], spent[1], spent[2]) > 2*min(spent[0], spent[1], spent[2]) {
		t.Errorf("they had %v", spent)
	}
}

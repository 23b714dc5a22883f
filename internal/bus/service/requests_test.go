package service

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/micro"

	"github.com/wickml/wick/stream"
)

func TestAskingChangesNothing(t *testing.T) {
	r := newRig(t)
	s := r.start(Options{NoRebuilds: true})
	r.send(0, pets(0, 200)...)
	before, first := s.Fingerprint(), must(r.Predict(r.ctx, pets(200, 5)...))
	for range 100 {
		if again := must(r.Predict(r.ctx, pets(200, 5)...)); !slices.Equal(again, first) {
			t.Fatalf("got %+v, then %+v", first, again)
		}
	}
	if e := must(r.Explain(r.ctx, at(9, 1))); e.Prediction.Label != "dog" || e.Neighbors[0].Label != "dog" {
		t.Errorf("explain gave %+v", e)
	}
	for _, start := range []string{"", "a"} { // one of them puts the cut in the error inside a letter
		body := must(r.Request(r.ctx, stream.TopicLookup, []byte(`{"id":"`+start+strings.Repeat("é", 2000)+`"}`)))
		if bytes.Contains(body, []byte(`\ufffd`)) || !bytes.Contains(body, []byte("éé")) {
			t.Errorf("a long error ends %q", body[len(body)-20:])
		}
	}
	if record := must(r.Lookup(r.ctx, "p0")); record.Label != "cat" || record.Then.Label != "" || record.Now.Label != "cat" || len(record.X) != 2 {
		t.Errorf("lookup gave %+v", record)
	}
	if drawn := must(r.Map(r.ctx)); len(drawn.Nodes) == 0 || len(drawn.Edges) == 0 {
		t.Errorf("map gave %+v", drawn)
	}
	must(r.Suspects(r.ctx, 0))
	if s.Fingerprint() != before {
		t.Error("the state has changed")
	}
	// These come last, as the model keeps the points that it offers.
	if queries := must(r.Queries(r.ctx, 3)); len(queries) != 3 {
		t.Errorf("queries gave %+v", queries)
	}
}

func TestPredictAnswersWhileTheModelChanges(t *testing.T) {
	r := newRig(t)
	m := r.start(Options{NoRebuilds: true}).view.Load().model
	r.send(0, pets(0, 3000)...)
	for first := 3000; first == 3000 || m.frozen.Load() == nil; first++ {
		r.classOf(1, 1)
		r.send(0, pets(first, 1)...)
	}
	want := must(r.Predict(r.ctx, pets(9000, 20)...))
	m.mu.Lock()
	got, err := r.Predict(r.ctx, pets(9000, 20)...)
	m.mu.Unlock()
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("the frozen copy gave %+v, %v; the model %+v", got, err, want)
	}
	must(r.Label(r.ctx, stream.Label{ID: "p7", Label: "fox"}))
	if m.frozen.Load() != nil {
		t.Error("the frozen copy has outlived a label")
	}
}

// This is for the race detector.
func TestRequestsDuringLearningAndJobs(t *testing.T) {
	r := newRig(t)
	s := r.start(Options{CheckpointEvery: time.Millisecond})
	r.send(0, pets(0, 100)...)
	points := pets(100, 3000)
	for i := 0; i < len(points); i += 50 {
		points[i].Label, points[i+1].Label = "cat", "dog"
	}
	seq := r.publish(20, points...)
	for metric(s, "wick_input_seq") < float64(seq) {
		for range 20 {
			if class := r.classOf(9, 1); class == "cat" {
				t.Fatal("a dog is a cat")
			}
		}
		must(r.Suspects(r.ctx, 0))
		must(r.Snapshots(r.ctx))
	}
}

func TestRepliesOnTheWire(t *testing.T) {
	r := newRig(t)
	r.start(Options{Embedder: "e5"})
	ask := func(topic stream.Topic, body, want string) {
		t.Helper()
		if got := string(must(r.Request(r.ctx, topic, []byte(body)))); !strings.Contains(got, want) {
			t.Errorf("%s of %.60q gave %.300q, want %q in it", topic, body, got, want)
		}
	}
	ask(stream.TopicStatus, "", `"points":0,"labels":0,"classes":[],"seq":0,"snapshot":0`)
	ask(stream.TopicStatus, "\x80", "\xa6points\x00")
	ask(stream.TopicSuspects, "", `{"suspects":[]}`)
	ask(stream.TopicQueries, `{"limit":5}`, `{"queries":[]}`)
	ask(stream.TopicSnapshots, "", `{"snapshots":[]}`)
	ask(stream.TopicExport, "", `{"labels":[]}`)
	ask(stream.TopicMap, "", `{"nodes":[],"edges":[]}`)
	ask(stream.TopicRebuild, "", `{"error":"`)
	ask(stream.TopicPredict, `{"x":[1,1]}`, `{"predictions":[{"label":null,"reason":"no labels yet"}]`)

	r.send(0, pets(0, 200)...)
	ask(stream.TopicPredict, `[]`, `{"predictions":[]`)
	ask(stream.TopicPredict, `{"x":[1,1,1]}`, `{"error":"x has 3 values; this model takes 2"}`)
	ask(stream.TopicPredict, `{"x":[1,1],"embedder":"bert"}`, `{"error":"embedder is`)
	ask(stream.TopicPredict, `[{"x":[1]},{"id":"b","x":[9,1]}]`, `takes 2"},{"id":"b","label":"dog"`)
	ask(stream.TopicPredict, "["+strings.Repeat(`{"x":[1,1]},`, 30000)+`{"x":[1,1]}]`, `ask for less`)
	ask(stream.TopicPredict, `{"x":`, `{"error":"`)
	ask(stream.TopicSuspects, `{"limit":"many"}`, `{"error":"`)
	ask(stream.TopicExplain, `[]`, `{"error":"explain takes one point`)

	info := must(r.conn.RequestWithContext(r.ctx, must(micro.ControlSubject(micro.InfoVerb, "wick", "")), nil))
	if !strings.Contains(string(info.Data), `"subject":"wick.default.predict"`) {
		t.Errorf("service discovery gave %s", info.Data)
	}
}

func TestExportComesInPagesThatFit(t *testing.T) {
	r := newRig(t)
	r.start(Options{NoRebuilds: true})
	points := pets(0, 1500)
	for i := range points {
		points[i].Label, points[i].Note = petOf(i), strings.Repeat("\x01", 200)
	}
	r.send(0, points...)
	var page stream.ExportReply
	r.check(stream.Unmarshal(must(r.Request(r.ctx, stream.TopicExport, []byte(`{"limit":10000}`))), &page))
	if page.Next == "" || page.Next != page.Labels[len(page.Labels)-1].ID {
		t.Errorf("the first page has %d labels, and goes on from %q", len(page.Labels), page.Next)
	}
	var ids []string
	for label, err := range r.Export(r.ctx) {
		r.check(err)
		ids = append(ids, label.ID)
	}
	if !slices.IsSorted(ids) || len(slices.Compact(ids)) != len(points) {
		t.Errorf("exported %d labels", len(ids))
	}
}

func TestAFullQueueRefusesAndSlowRequestsDoNotHoldUpPredict(t *testing.T) {
	r := newRig(t)
	s := r.start(Options{NoRebuilds: true})
	r.send(0, pets(0, 200)...)
	replies := must(r.conn.SubscribeSync("replies"))
	var seq uint64
	s.view.Load().model.readLong(func() {
		for range otherQueue + 2 {
			r.check(r.conn.PublishRequest(name.Subject(stream.TopicSuspects), "replies", nil))
		}
		r.wantError(stream.Unmarshal(must(replies.NextMsgWithContext(r.ctx)).Data, new(stream.SuspectsReply)), stream.ErrBusy.Error())
		seq = r.publish(0, pets(200, 10)...)
		if class := r.classOf(1, 1); class != "cat" {
			t.Errorf("predict gave %q", class)
		}
	})
	r.await(seq)
	r.eventually("every request is answered or refused", func() bool { return metric(s, "wick_requests_total", "suspects") == otherQueue+2 })
	if refused := metric(s, "wick_requests_total", "refused"); refused < 1 || refused > 2 {
		t.Errorf("%v were refused", refused)
	}
}

func TestRebuildListAndRollBack(t *testing.T) {
	r := newRig(t)
	leader, replica := r.start(Options{NoRebuilds: true}), r.start(Options{Replica: true})
	for version := range uint64(keptSnapshots + 2) {
		r.publish(0, pets(int(version)*50, 50)...)
		if reply := must(r.Rebuild(r.ctx)); reply.Snapshot != version+1 || !reply.Adopted {
			t.Fatalf("rebuild gave %+v", reply)
		}
	}
	list := must(r.Snapshots(r.ctx))
	if newest := list[0]; len(list) != keptSnapshots || newest.Version != 18 || !newest.InUse || newest.Points != 900 || newest.Labels != 6 || list[1].InUse {
		t.Fatalf("snapshots are %+v", list)
	}
	_, err := r.Control(r.ctx, stream.Control{Op: stream.OpRollback, Snapshot: 2})
	r.wantError(err, "no snapshot 2")
	must(r.Control(r.ctx, stream.Control{Op: stream.OpRollback, Snapshot: 3}))
	if status := must(r.Status(r.ctx)); status.Snapshot != 3 || status.Points != 900 {
		t.Errorf("after the rollback, status is %+v", status)
	}
	r.wantSame(leader, replica)
	if events := r.feed().Events; len(events) != 19 || events[18].Snapshot != 3 {
		t.Errorf("events are %+v", events)
	}
}

func TestNewInputIsRebuiltByTime(t *testing.T) {
	r := newRig(t)
	r.start(Options{RebuildEvery: 1})
	r.send(0, pets(0, 500)...)
	must(r.Label(r.ctx, stream.Label{ID: "p8", Label: "cat"}))
	r.eventually("a snapshot has the new label", func() bool {
		list := must(r.Snapshots(r.ctx))
		return len(list) > 0 && list[0].Labels == 7
	})
}

func TestAWorkerMakesTheSameSnapshot(t *testing.T) {
	r := newRig(t)
	r.start(Options{NoRebuilds: true})
	local := r.start(Options{Model: "local", NoRebuilds: true})
	ctx, stopWorker := context.WithCancel(r.ctx)
	stopped := make(chan error)
	go func() { stopped <- Work(ctx, r.conn, Options{Logger: r.logger()}) }()
	st := r.store()
	r.eventually("the worker answers", func() bool { return st.HasWorker(r.ctx) })

	var answers [2][]stream.Prediction
	for i, model := range []stream.Model{"local", name} {
		r.Client = must(stream.NewClient(r.conn, model))
		r.publish(0, pets(0, 500)...)
		r.eventually("the labels have spread", func() bool { return must(r.Status(r.ctx)).Points == 500 })
		must(r.Rebuild(r.ctx))
		answers[i] = must(r.Predict(r.ctx, pets(500, 50)...))
	}
	if !slices.Equal(answers[0], answers[1]) || metric(local, "wick_jobs_total", "adopted") != 1 {
		t.Errorf("the answers are %+v", answers)
	}
	r.eventually("a job goes to the worker", func() bool {
		must(r.Rebuild(r.ctx))
		return strings.Contains(r.log.String(), "made a snapshot")
	})

	stopWorker()
	r.check(<-stopped)
	must(r.Rebuild(r.ctx))
	r.eventually("no sample is left", func() bool { return !strings.Contains(fmt.Sprint(r.objects()), "sample") })
}

func TestMetricsFollowTheModel(t *testing.T) {
	r := newRig(t)
	s := r.start(Options{})
	r.send(0, pets(0, 200)...)
	if status := must(r.Status(r.ctx)); status.Estimate != nil || status.Live.Error != nil || status.Live.Precision != nil {
		t.Errorf("%d labels gave the figures %+v and %+v", status.Labels, status.Estimate, status.Live)
	}
	var labels []stream.Label
	for i := 140; i < 200; i++ {
		labels = append(labels, stream.Label{ID: fmt.Sprint("p", i), Label: []string{"cat", "dog"}[i%2]})
	}
	must(r.Label(r.ctx, labels...))
	must(r.Control(r.ctx, stream.Control{Op: stream.OpSet, Precision: new(0.9)}))
	status := must(r.Status(r.ctx))
	live := status.Live
	for name, want := range map[string]float64{
		"wick_points_total": 200, "wick_labels": 66, "wick_classes": 2, "wick_input_seq": 3, "wick_ready": 1,
		"wick_precision_asked_ratio": 0.9, "wick_precision_ratio": *live.Precision, "wick_estimated_error_high_ratio": status.Estimate.High,
		"wick_labels_scored": float64(live.Scored), "wick_live_error_ratio": *live.Error, "wick_baseline_error_ratio": *live.BaselineError,
	} {
		if got := metric(s, name); got != want {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
	if metric(s, "wick_role", "leader") != 1 || metric(s, "wick_limit_cap", "input_bytes") == 0 || metric(s, "wick_class_recall_ratio", "dog") == 0 {
		t.Error("the role, the input's cap or a class's recall is missing")
	}
}

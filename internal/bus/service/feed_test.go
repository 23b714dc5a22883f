package service

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/online/runner"
	"github.com/wickml/wick/stream"
)

func TestEachPointIsAnsweredOnceInOrder(t *testing.T) {
	for _, encoding := range []stream.Encoding{stream.JSON, stream.MsgPack} {
		t.Run(string(encoding), func(t *testing.T) {
			r := newRig(t)
			r.start(Options{Feed: encoding})
			plain := must(r.conn.SubscribeSync(name.Subject(stream.TopicPredictions)))
			points := pets(0, 400)
			r.publish(1, points[:50]...)
			r.send(77, points[50:]...)

			answers, right := r.wantAnswered(points), 0.0
			for i, p := range answers {
				right += oneIf(p.Label == petOf(i))
			}
			if first := answers[0]; first.Label != "" || first.Reason == "" || right < 360 {
				t.Errorf("%v answers are right, and the first is %+v", right, first)
			}
			for seen, f := 0, new(stream.Feed); seen < len(points); seen += len(f.Predictions) {
				body := must(plain.NextMsgWithContext(r.ctx)).Data
				if r.check(stream.DecodeFeed(f, body)); stream.Detect(body) != encoding {
					t.Fatalf("a subscriber got %q", body)
				}
			}
			status := must(r.Status(r.ctx))
			if status.Points != 400 || status.Labels != 6 || status.Seq != 55 || fmt.Sprint(status.Classes) != "[cat dog]" {
				t.Errorf("status is %+v", status)
			}
		})
	}
}

func TestBadInputIsRejectedAndTheRestGoesOn(t *testing.T) {
	r := newRig(t)
	opt := Options{Learner: online.Config{Width: 2}, Embedder: "e5", QuickStop: true}
	first := r.start(opt)
	for _, body := range []string{
		`{"id":"wide","x":[1,2,3]}`,
		`[{"id":"a","x":[1,1],"embedder":"e5"},{"id":"other","x":[1,1],"embedder":"bert"},{"id":"null","x":[null,1]},{"x":[2,2]}]`,
		`{"id":"a","x":[1,1],"label":"cat"}`,
		`[]`,
		``,
		"\xdd\xff\xff\xff\xff",
		strings.Repeat("[", 1<<19),
		`{"id":"` + strings.Repeat("i", 1<<19) + `","x":[1,1]}`,
	} {
		r.publishRaw(stream.TopicPoints, body)
	}
	r.publishRaw(stream.TopicLabels, `{"label":"cat"}`)
	r.await(r.publishRaw(stream.TopicControl, `[{"op":"explode"},{"op":"rollback","snapshot":99}]`))

	f := r.feed()
	var places []string
	for _, j := range f.Rejected {
		places = append(places, fmt.Sprint(j.Seq, ".", j.Index))
	}
	if got := strings.Join(places, " "); got != "1.0 2.1 2.2 3.0 5.0 6.0 7.0 8.0 9.0" {
		t.Fatalf("rejected %s", got)
	}
	for i, words := range [][2]string{{"3", "2"}, {"bert", "e5"}} {
		r.wantError(&stream.Failure{Message: f.Rejected[i].Error}, words[:]...)
	}
	if len(f.Predictions) != 2 || f.Predictions[1].ID != "_2.3" {
		t.Errorf("predictions are %+v", f.Predictions)
	}
	if want := []stream.LabelOutcome{{Seq: 3, ID: "a", Outcome: "applied"}}; !slices.Equal(f.Labels, want) {
		t.Errorf("the label on a duplicate gave %+v", f.Labels)
	}
	if len(f.Controls) != 2 || f.Controls[0].Error == "" || !strings.Contains(f.Controls[1].Error, "no snapshot 99") {
		t.Errorf("controls gave %+v", f.Controls)
	}

	r.check(first.Close())
	r.start(opt)
	if status := must(r.Status(r.ctx)); status.Points != 2 || status.Rejected != 9 {
		t.Errorf("after a replay, status is %+v", status)
	}
}

func TestTheFirstLearnedPointFixesTheEmbedder(t *testing.T) {
	r := newRig(t)
	r.start(Options{})
	r.await(r.publishRaw(stream.TopicPoints,
		`[{"x":[1,1]},{"x":[1],"embedder":"bad"},{"x":[1,2],"embedder":"e5"},{"x":[2,1],"embedder":"bert"},{"x":[2,2]},{"x":[3,3],"embedder":"e5"}]`))
	if f := r.feed(); len(f.Rejected) != 2 || f.Rejected[1].Index != 3 || must(r.Status(r.ctx)).Embedder != "e5" {
		t.Errorf("rejected %+v", f.Rejected)
	}
}

func TestOneMessageMaySpanRecordsAndARestart(t *testing.T) {
	r := newRig(t)
	opt := Options{NoRebuilds: true, QuickStop: true, Learner: online.Config{MaxNodes: 64}}
	first := r.start(opt)
	points := pets(0, 8000)
	for i := range 6 {
		points[i].Label = strings.Repeat(points[i].Label, 40)
	}
	feed := must(r.Subscribe(r.ctx))
	seq := r.publish(0, points...)
	r.check(feed.Next(r.ctx, new(stream.Feed)))
	r.check(first.Close())
	r.start(opt)
	r.await(seq)

	r.wantAnswered(points)
	if _, commits := r.records(); seq != 1 || !slices.ContainsFunc(commits, func(c store.Commit) bool { return c.At.Index > 0 }) {
		t.Errorf("no record ends inside the message: %+v", commits)
	}
}

func TestLabelsAndControlsHaveOutcomes(t *testing.T) {
	r := newRig(t)
	r.start(Options{Learner: online.Config{MaxWaiting: 2}})
	r.send(0, pets(0, 200)...)
	receipt := must(r.Label(r.ctx,
		stream.Label{ID: "p10", Label: "dog", Source: "ana"}, stream.Label{ID: "p10", Label: "dog", Source: "ana"},
		stream.Label{ID: "p10", Label: "cat", Source: "ana"}, stream.Label{ID: "p12", Label: "cat", Source: "ana"}, stream.Label{ID: "p4"},
		stream.Label{ID: "never", Label: "cat"}, stream.Label{ID: "p200", Label: "cat"}, stream.Label{ID: "p201", Label: "dog"}))
	var got []string
	for _, o := range receipt.Labels {
		got = append(got, o.Outcome)
	}
	if want := "applied repeated replaced applied retracted waiting waiting waiting"; strings.Join(got, " ") != want {
		t.Errorf("outcomes are %v, want %s", got, want)
	}
	r.send(0, pets(200, 1)...)
	labels := r.feed().Labels
	for _, want := range []stream.LabelOutcome{{ID: "never", Outcome: "expired"}, {Seq: 3, ID: "p200", Outcome: "applied"}} {
		if !slices.Contains(labels, want) {
			t.Errorf("the feed lacks %+v: %+v", want, labels)
		}
	}

	if outcome := must(r.Control(r.ctx, stream.Control{Op: stream.OpWithdraw, Source: "ana"})); outcome.Count != 2 {
		t.Errorf("withdrew %d labels", outcome.Count)
	}
	must(r.Control(r.ctx, stream.Control{Op: stream.OpConfirm, ID: "p1"}))
	must(r.Control(r.ctx, stream.Control{Op: stream.OpRename, From: "dog", To: "wolf"}))
	if class := r.classOf(9, 1); class != "wolf" {
		t.Errorf("after the renaming, a dog is a %q", class)
	}
	must(r.Lookup(r.ctx, "p20"))
	must(r.Control(r.ctx, stream.Control{Op: stream.OpErase, ID: "p20"}))
	_, err := r.Lookup(r.ctx, "p20")
	r.wantError(err, "p20")
	_, err = r.Control(r.ctx, stream.Control{Op: stream.OpConfirm, ID: "nobody"})
	r.wantError(err, "")
}

func TestALabelHasSpreadWhenItsOutcomeIsSeen(t *testing.T) {
	r := newRig(t)
	r.start(Options{NoRebuilds: true})
	r.send(0, pets(6, 3001)...)
	must(r.Label(r.ctx, stream.Label{ID: "p6", Label: "cat"}))
	for _, class := range []string{"dog", "wolf", "fox"} {
		must(r.Label(r.ctx, stream.Label{ID: "p7", Label: class}))
		for i, p := range must(r.Predict(r.ctx, pets(5000, 20)...)) {
			if i%2 == 1 && p.Label != class {
				t.Fatalf("after the label %s, got %+v", class, p)
			}
		}
	}
}

// Through a backlog, the service starts and adopts its jobs where an offline run does.
func TestABacklogIsAnsweredAsOffline(t *testing.T) {
	r := newRig(t)
	must(store.Create(r.ctx, r.conn, name, store.Options{}))
	points := pets(4, 10000)
	if testing.Short() {
		points = points[:3000]
	}
	seq := r.publish(700, points...)
	s := r.start(Options{maxHold: time.Hour})
	r.await(seq)
	got := r.wantAnswered(points)

	offline := must(runner.New(online.Config{}))
	defer offline.Close()
	answers := must(offline.Learn(nil, convert(points, func(p stream.Point) online.Point { return online.Point{ID: p.ID, X: p.X, Label: p.Label} })))
	wrong := 0
	for i := range answers {
		if want := prediction(points[i].ID, &answers[i]); got[i] != want {
			t.Fatalf("point %d: the feed has %+v, the offline run %+v", i, got[i], want)
		}
		wrong += int(oneIf(got[i].Label != petOf(i)))
	}
	if jobs := metric(s, "wick_jobs_total"); jobs < 3 || wrong > len(points)/100 {
		t.Errorf("with one label a group: %v jobs, %d wrong answers", jobs, wrong)
	}
}

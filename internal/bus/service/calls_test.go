package service

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go/micro"

	"github.com/wickml/wick/internal/testkit/natsdtest"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
)

func (r *rig) call(body string) (reply, code string) {
	msg := must(r.conn.RequestWithContext(r.ctx, name.Subject(stream.TopicLearn), []byte(body)))
	return string(msg.Data), msg.Header.Get(micro.ErrorCodeHeader)
}

func TestCallersShareMessagesAndFailAlone(t *testing.T) {
	r := newRig(t)
	r.start(Options{})
	must(r.Learn(r.ctx, pets(0, 100)...))
	points, results := pets(100, 2000), make([]stream.Result, 2000)
	for i := range points {
		switch i % 10 {
		case 3:
			points[i].X.Floats = []float32{1, 2, 3}
		case 4:
			points[i].Label = "cat"
		}
	}
	var callers sync.WaitGroup
	for caller := range 40 {
		client := r.Client
		if caller%2 == 0 {
			client = must(stream.NewClient(natsdtest.Dial(t, r.url), name))
		}
		callers.Go(func() {
			for i := caller; i < len(points); i += 40 {
				results[i] = must(client.Learn(r.ctx, points[i]))[0]
			}
		})
	}
	callers.Wait()
	last, inFeed := stream.LastSeq(results), map[string]stream.Prediction{}
	if r.await(last); last > 1000 {
		t.Errorf("2,000 calls took %d messages", last)
	}
	for _, p := range r.feed().Predictions {
		inFeed[p.ID] = p
	}
	for i, got := range results {
		bad, labelled := i%10 == 3, i%10 == 4
		if got.ID != points[i].ID || bad != (got.Error != "") || !bad && got.Prediction != inFeed[got.ID] || labelled != (got.Outcome != nil && got.Outcome.ID == got.ID) {
			t.Fatalf("point %d got %+v, and the feed has %+v", i, got, inFeed[points[i].ID])
		}
	}
	if learned := must(r.Status(r.ctx)).Points; learned != 1900 {
		t.Errorf("%d points were learned", learned)
	}
}

func TestAPointSentAgainGetsItsFirstAnswer(t *testing.T) {
	r := newRig(t)
	opt := Options{Learner: online.Config{Window: 6000}, QuickStop: true}
	s := r.start(opt)
	points := pets(0, 10_000)
	first := must(r.Learn(r.ctx, points...))
	must(r.Control(r.ctx, stream.Control{Op: stream.OpRename, From: "cat", To: "lion"}))
	r.check(s.Close())
	r.start(opt)
	again := must(r.Learn(r.ctx, points[9998], points[5001], points[100]))
	if again[0].Prediction != first[9998].Prediction || !strings.HasPrefix(again[0].Duplicate, "duplicate") {
		t.Errorf("a recent point got %+v, and then %+v", first[9998], again[0])
	}
	if again[1].Label != "dog" || again[1].Confidence != first[5001].Confidence || again[1].Warning != "" {
		t.Errorf("a point in the window got %+v, and then %+v", first[5001], again[1])
	}
	if again[2].Label != "lion" || again[2].Warning != lateAnswer {
		t.Errorf("a point that has gone got %+v", again[2])
	}
	if learned := must(r.Status(r.ctx)).Points; learned != 10_000 {
		t.Errorf("%d points were learned", learned)
	}
}

func TestLongIDsLeaveRoomForTheReply(t *testing.T) {
	r := newRig(t)
	r.start(Options{NoRebuilds: true})
	points := pets(0, 2000)
	for i := range points {
		points[i].ID += strings.Repeat("/", 480)
	}
	must(r.Learn(r.ctx, points...))
	if again := must(r.Learn(r.ctx, points...))[1999]; again.Duplicate == "" || again.Scores[0].Class != "dog" {
		t.Errorf("the last point got %+v", again)
	}
}

func TestRepliesToLearn(t *testing.T) {
	r := newRig(t)
	r.start(Options{})
	for _, c := range []struct{ body, code, reply string }{
		{`{"x":[1,1],"label":"cat"}`, "", `{"seq":1,"predictions":[{"id":"_1.0","label":null,"reason":"no labels yet"}],"labels":[{"seq":1,"id":"_1.0","outcome":"applied"}]}`},
		{`[{"id":"a","x":"?"},{"id":"b","x":[1,1]}]`, "", `"rejected":[{"seq":0,"index":0,"id":"a","error":"x is a string`},
		{`{"id":"b","x":[2,1]}`, "400", `{"error":"conflict`},
		{`[]`, "", `{"seq":0,"predictions":[]}`},
		{`{"x":[1,`, "400", "malformed JSON"},
		{"[" + strings.Repeat(`{"x":[1,1]},`, 9000) + "{}]", "400", "send fewer"},
		{`[` + strings.Repeat(`{"x":[1,1]},`, 7999) + `{"id":"last","x":[1,1]}]`, "", `{"id":"last","label":"cat"`},
	} {
		if reply, code := r.call(c.body); code != c.code || !strings.Contains(reply, c.reply) {
			t.Errorf("%.50s: got %q %.300s, want %q %s", c.body, code, reply, c.code, c.reply)
		}
	}
}

// An answer that went out ahead of its commit stands only if the next leader puts no step before it.
func TestANewLeaderFirstAnswersWhatCallersMayHave(t *testing.T) {
	r := newRig(t)
	s := r.start(Options{})
	must(r.Learn(r.ctx, pets(0, 40)...))
	r.check(s.Close())
	var last uint64
	for i := range 3000 {
		last = r.publishRaw(stream.TopicPoints, fmt.Sprintf(`{"x":[%d,%d]}`, 1+i%2*8, i%7))
	}
	_, before := r.records()
	r.start(Options{})
	must(r.Rebuild(r.ctx))
	_, commits := r.records()
	steps := 0
	for _, c := range commits[len(before):] {
		for _, step := range c.Steps {
			if steps++; step.At.Seq < last {
				t.Errorf("a step at message %d, of %d: %+v", step.At.Seq, last, step)
			}
		}
	}
	if steps == 0 {
		t.Error("the leader made no step")
	}
}

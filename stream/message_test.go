package stream

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/wickml/wick/field"
)

func TestNames(t *testing.T) {
	m := Model("tickets_2-b")
	got := []string{m.Subject(TopicPoints), m.InputStream(), m.OutputStream()}
	if want := []string{"wick.tickets_2-b.points", "WICK_tickets_2-b_IN", "WICK_tickets_2-b_OUT"}; !reflect.DeepEqual(got, want) || m.Validate() != nil {
		t.Errorf("got %q and %v", got, m.Validate())
	}
	for _, bad := range []Model{"", "a.b", "*", ">", "A", "a b", "a\n"} {
		if bad.Validate() == nil {
			t.Errorf("%q passes as a name", bad)
		}
	}
}

func TestLabels(t *testing.T) {
	text := `[{"id":7,"label":1.0,"source":"s"},{"id":"a","label":null},{"id":"b","lable":"x"},{"id":"c","label":""},{"label":"x"}]`
	want := []Label{{ID: "7", Label: "1", Source: "s"}, {ID: "a"}, {ID: "b", Err: errNoLabel}, {ID: "c", Err: errNoLabel}, {Label: "x", Err: errNoID}}
	for _, body := range bothWays(t, text) {
		if got, err := DecodeLabels(nil, body); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v and %v", got, err)
		}
		if got, err := DecodeLabels(nil, AppendLabels(nil, Detect(body), want[:2])); err != nil || !reflect.DeepEqual(got, want[:2]) {
			t.Errorf("a round trip gave %+v and %v", got, err)
		}
	}
}

func TestALabelMayCarryItsPointAndConditions(t *testing.T) {
	want := []Label{
		{ID: "a", Label: "cat", If: new(""), Confirmed: true, GivenAt: time.Unix(1e9, 5).UTC(), X: Vector{Floats: []float32{1.5, 2}}, Columns: []string{"u", "v"}},
		{ID: "b", If: new("dog"), Fields: []Field{field.String("job", "clerk")}, Note: "n"},
		{ID: "c", Blank: true},
	}
	for _, enc := range encodings {
		if got, err := DecodeLabels(nil, AppendLabels(nil, enc, want)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v and %v", enc, got, err)
		}
	}
	if got, _ := DecodeLabels(nil, []byte(`{"id":"a","label":"cat","given_at":"Monday"}`)); got[0].Err == nil {
		t.Error("a time that is none was taken")
	}
}

func TestControls(t *testing.T) {
	want := []Control{{Op: OpWithdraw, Source: "s"}, {Op: OpRename, From: "a", To: "b"}, {Op: OpRollback, Snapshot: 3}, {Op: OpErase, ID: "a"}}
	for _, enc := range encodings {
		body, _ := Marshal(enc, want)
		if got, err := DecodeControls(nil, body); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v and %v", enc, got, err)
		}
	}
	for text, cause := range map[string]string{
		`{"op":"withdraw"}`:                "needs a source",
		`{"op":"confirm"}`:                 "needs an id",
		`{"op":"rename","from":"a"}`:       "needs from and to",
		`{"op":"rollback","snapshot":-1}`:  "whole number",
		`{"op":"rollback","snapshot":[1]}`: "whole number",
		`{"op":"reset"}`:                   `op "reset"`,
	} {
		got, err := DecodeControls(nil, []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		wantError(t, got[0].Err, cause)
	}
}

func TestRequest(t *testing.T) {
	for text, want := range map[string]Request{
		"":                      {Limit: DefaultLimit},
		`{"limit":1e9}`:         {Limit: MaxLimit},
		`{"id":8812,"limit":3}`: {Limit: 3, ID: "8812"},
		string(Request{Limit: 5, After: "b"}.encode()): {Limit: 5, After: "b"},
	} {
		if got, err := DecodeRequest([]byte(text)); err != nil || got != want {
			t.Errorf("%q: got %+v and %v", text, got, err)
		}
	}
	_, err := DecodeRequest([]byte(`{"limit":"ten"}`))
	wantError(t, err, "limit must be a whole number")
}

var sampleFeed = Feed{
	Seq: 41,
	Predictions: []Prediction{
		{ID: "a1", Label: "cat", Confidence: 0.97, Scores: [3]Score{{Class: "cat", Value: 0.97}, {Class: "dog", Value: 0.03}}},
		{ID: "a2", Reason: "no labels yet"},
	},
	Labels:   []LabelOutcome{{Seq: 40, ID: "a0", Outcome: "applied"}},
	Rejected: []Rejection{{Seq: 41, Index: 2, ID: "a3", Error: "x is missing"}},
	Controls: []ControlOutcome{{Seq: 39, Op: OpWithdraw, Count: 4}, {Seq: 39, Op: OpErase, Error: "no such point"}},
	Events:   []Event{{Kind: EventDrift, Detail: "why"}, {Kind: EventSnapshot, Snapshot: 3}},
}

// Programs in other languages depend on these very names.
const sampleFeedJSON = `{"seq":41,"predictions":[` +
	`{"id":"a1","label":"cat","confidence":0.97,"scores":{"cat":0.97,"dog":0.03}},{"id":"a2","label":null,"reason":"no labels yet"}],` +
	`"labels":[{"seq":40,"id":"a0","outcome":"applied"}],"rejected":[{"seq":41,"index":2,"id":"a3","error":"x is missing"}],` +
	`"controls":[{"seq":39,"op":"withdraw","count":4},{"seq":39,"op":"erase","count":0,"error":"no such point"}],` +
	`"events":[{"kind":"drift","detail":"why"},{"kind":"snapshot","snapshot":3}]}`

func TestFeedOnTheWire(t *testing.T) {
	if got := string(AppendFeed(nil, JSON, &sampleFeed)); got != sampleFeedJSON {
		t.Errorf("got %s", got)
	}
	if got := string(AppendFeed(nil, JSON, &Feed{Seq: 7})); got != `{"seq":7}` {
		t.Errorf("got %s", got)
	}
	var fromPack, fromJSON any
	if err := msgpack.Unmarshal(AppendFeed(nil, MsgPack, &sampleFeed), &fromPack); err != nil {
		t.Fatal(err)
	}
	_ = json.Unmarshal([]byte(sampleFeedJSON), &fromJSON)
	got, _ := json.Marshal(fromPack)
	if want, _ := json.Marshal(fromJSON); string(got) != string(want) {
		t.Errorf("the MessagePack form holds %s", got)
	}
	var f Feed
	for _, enc := range encodings {
		if err := DecodeFeed(&f, AppendFeed(nil, enc, &sampleFeed)); err != nil || !reflect.DeepEqual(f, sampleFeed) {
			t.Errorf("%s: got %+v and %v", enc, f, err)
		}
	}
}

func TestRejectionStaysSmall(t *testing.T) {
	huge := strings.Repeat("\x01猫", 1<<18)
	body := AppendFeed(nil, JSON, &Feed{Rejected: []Rejection{{ID: huge, Error: huge}}})
	if err := DecodeFeed(new(Feed), body); err != nil || len(body) > 16<<10 {
		t.Errorf("got %d bytes and %v", len(body), err)
	}
}

func roundTrip[T any](t *testing.T, want T) {
	t.Helper()
	for _, enc := range encodings {
		body, err := Marshal(enc, want)
		var got T
		if err = errors.Join(err, Unmarshal(body, &got)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v and %v, want %+v", enc, got, err, want)
		}
	}
}

func TestReplies(t *testing.T) {
	roundTrip(t, Status{Points: 7, Classes: []string{"cat"}, Live: Accuracy{Error: new(0.25)}})
	roundTrip(t, PredictReply{Predictions: sampleFeed.Predictions, Seq: 3})
	roundTrip(t, Record{ID: "a", X: []float32{0.1}, Then: sampleFeed.Predictions[1], Now: sampleFeed.Predictions[0]})
	roundTrip(t, SuspectsReply{Suspects: []Diagnosis{{ID: "a", Score: 0.5, Neighbors: []Neighbor{{ID: "b", Distance: 1}}}}})
	roundTrip(t, Map{Nodes: []MapNode{{X: 1, Class: "cat"}}, Edges: [][2]int32{{0, 0}}})
	for _, enc := range encodings {
		body, _ := Marshal(enc, Failure{"no such point"})
		var failure *Failure
		if err := Unmarshal(body, new(Record)); !errors.As(err, &failure) || failure.Message != "no such point" {
			t.Errorf("%s: got %v", enc, err)
		}
		created := time.Unix(1e9, 0)
		body, _ = Marshal(enc, Snapshot{Created: created})
		var snapshot Snapshot
		if err := Unmarshal(body, &snapshot); err != nil || !snapshot.Created.Equal(created) {
			t.Errorf("%s: got %v and %v", enc, snapshot.Created, err)
		}
		want := PredictReply{Predictions: []Prediction{{ID: "a", Error: "x is missing"}}, Seq: 9}
		var got PredictReply
		if err := Unmarshal(AppendPredictReply(nil, enc, &want), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v and %v", enc, got, err)
		}
	}
}

package stream

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"testing"
	"unicode/utf8"
)

func addSeeds(f *testing.F, texts ...string) {
	for _, text := range texts {
		for _, body := range bothWays(f, text) {
			f.Add(body)
		}
	}
}

// Whatever is accepted is fit to learn from, and means the same when sent on in either encoding.
func FuzzPoints(f *testing.F) {
	addSeeds(f, `{"id":1,"x":[0.5,-2e-3,7],"label":"a\n","note":"n","embedder":"e"}`, `[{"x":"AACAPwAAAEA=","dtype":"f16"},{"x":[[]]},3]`, `{"fields":{"a":1,"b":{"c":["d"]}},"text":"e"}`)
	f.Add(pack(f, object{"x": object{"type": "|u1", "shape": []int{2}, "data": []byte{1, 2}}}))
	f.Fuzz(func(t *testing.T, body []byte) {
		points, _ := new(Decoder).Points(nil, body)
		for _, p := range points {
			if !utf8.ValidString(p.ID) || p.Err != nil && !utf8.ValidString(p.Err.Error()) {
				t.Fatalf("%+v cannot go in the feed", p)
			}
		}
		good := slices.DeleteFunc(points, func(p Point) bool { return p.Err != nil })
		for _, enc := range encodings {
			again, err := new(Decoder).Points(nil, AppendPoints(nil, enc, good))
			if err != nil || len(good) > 0 && !reflect.DeepEqual(again, good) {
				t.Fatalf("%s: %+v became %+v and %v", enc, good, again, err)
			}
		}
	})
}

// The scanner takes what encoding/json takes, and beyond that only a BOM and Python's words.
func FuzzJSONSyntax(f *testing.F) {
	f.Add([]byte(`{"a":[1,-0.5e+3,"\u00e9\\",true,null,{}], "b":[]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		if Detect(body) != JSON || bytes.ContainsAny(body, "NI\ufeff") {
			return
		}
		s := newScanner(body)
		if s.skip(s.next()) == nil && (s.end() == nil) != json.Valid(body) {
			t.Fatalf("%q: got %v", body, s.err)
		}
	})
}

func FuzzMessages(f *testing.F) {
	addSeeds(f, sampleFeedJSON, `[{"id":"a","label":null},{"op":"rollback","snapshot":2}]`, `{"limit":3,"classes":["a"],"live":{"coverage":1}}`,
		`{"then":{"label":"a","scores":{"a":1}},"x":[1],"edges":[[0,1]],"snapshots":[{"created":"2020-01-01T00:00:00Z"}]}`)
	f.Fuzz(func(t *testing.T, body []byte) {
		labels, _ := DecodeLabels(nil, body)
		if slices.ContainsFunc(labels, func(l Label) bool { return l.Err == nil && l.ID == "" }) {
			t.Fatal("a label without an id was accepted")
		}
		if q, _ := DecodeRequest(body); q.Limit < 1 || q.Limit > MaxLimit {
			t.Fatalf("the limit is %d", q.Limit)
		}
		var feed Feed
		if DecodeFeed(&feed, body) == nil && !json.Valid(AppendFeed(nil, JSON, &feed)) {
			t.Fatalf("%+v is written as invalid JSON", feed)
		}
		_, _ = DecodeControls(nil, body)
		for _, reply := range []any{new(Status), new(Record), new(Map), new(SnapshotsReply), new(PredictReply)} {
			_ = Unmarshal(body, reply)
		}
	})
}

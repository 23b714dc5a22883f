package service

import (
	"slices"
	"testing"

	"github.com/wickml/wick/stream"
)

func madeBy(embedder string, points []stream.Point) []stream.Point {
	for i := range points {
		points[i].Embedder = embedder
	}
	return points
}

func TestStrayFirstPointsGiveWayToTheRealOnes(t *testing.T) {
	for _, c := range []struct {
		what, strays   string
		before, batch  int // real points before the strays, and real points to a message
		points, reject uint64
	}{
		{"width", `{"x":[1,2,3]}`, 0, 0, 300, 1},
		{"a point to a message", `[{"x":[1,2,3],"label":"junk"},{"x":[3,2,1]}]`, 0, 1, 300, 4},
		{"embedder", `{"x":[1,1],"embedder":"e55"}`, 0, 0, 300, 1},
		{"both", `{"x":[1],"embedder":"e55"}`, 0, 1, 300, 2},
		{"a record", `{"fields":{"a":"b"},"x":[1]}`, 0, 1, 300, 2},
		{"second", `{"x":[1,2,3]}`, 1, 1, 300, 1},
		{"too late", `[` + string(slices.Repeat([]byte(`{"x":[1]},`), 99)) + `{"x":[1]}]`, quorum, 0, 300, 100},
		{"a late embedder", `{"x":[1,1],"embedder":"e55"}`, 50, 0, 301, 1}, // an erased point stays counted
	} {
		t.Run(c.what, func(t *testing.T) {
			r := newRig(t)
			opt := Options{NoRebuilds: true}
			first, replica := r.start(opt), r.start(Options{Replica: true})
			must(r.Label(r.ctx, stream.Label{ID: "p100", Label: "cat"}))
			r.publish(0, pets(0, c.before)...)
			r.await(r.publishRaw(stream.TopicPoints, c.strays))
			points := madeBy("e5", pets(c.before, 300-c.before))
			if c.batch == 1 { // what is held must outlive a restart
				r.send(1, points[0])
				points = points[1:]
			}
			r.check(first.Close())
			second := r.start(opt)
			r.send(c.batch, points...)

			s := must(r.Status(r.ctx))
			if s.Points != c.points || s.Rejected != c.reject || s.Width != 2 || s.Embedder != "e5" || s.Labels != 7 || len(s.Classes) != 2 || s.Provisional {
				t.Errorf("status is %+v", s)
			}
			answered := slices.DeleteFunc(r.feed().Predictions, func(p stream.Prediction) bool { return p.ID[0] != 'p' })
			if !slices.EqualFunc(answered, pets(0, 300), func(a stream.Prediction, p stream.Point) bool { return a.ID == p.ID }) {
				t.Errorf("the real points have %d answers", len(answered))
			}
			r.wantSame(second, replica)
		})
	}
}

package online_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/online"
)

// On a mature stream one source answers most points alone, with no search for nodes.
func TestAMatureStreamKeepsItsPromises(t *testing.T) {
	t.Run("by the network", func(t *testing.T) { testMature(t, 4, 50) })
	t.Run("by the discriminant", func(t *testing.T) { testMature(t, 260, 15) })
}

func testMature(t *testing.T, classes, labelEvery int) {
	const mature, more = 74_000, 400
	d := synth.Blobs(mature+more, synth.Centers(classes, 12, 1), 0.25, 1)
	points := asStream(d, labelEvery)
	l := taught(t, points[:mature-2000])
	rebuild(t, l)
	learn(t, l, points[mature-2000:mature])
	rest, other := points[mature:], func(i int) string {
		return d.Labels[slices.IndexFunc(d.Labels, func(c string) bool { return c != d.Labels[i] })]
	}
	// repeats returns a point at each place of the stride by which the graph takes them.
	repeats := func(x online.Vector) (points []online.Point) {
		for i := range 8 {
			points = append(points, online.Point{ID: fmt.Sprint("again", i), X: x})
		}
		return points
	}

	t.Run("answers are right", func(t *testing.T) {
		if wrong := errorRate(restored(t, l).Learn(nil, rest), d.Labels[mature:]); wrong > 0.01 {
			t.Errorf("the error is %.3f", wrong)
		}
	})
	t.Run("a far point is caught", func(t *testing.T) {
		far := slices.Clone(rest[0].X.Floats)
		for j := range far {
			far[j] *= 40
		}
		for i, a := range restored(t, l).Learn(nil, repeats(at(far...))) {
			if a.Reason != online.ReasonFar {
				t.Errorf("copy %d is answered %+v", i, a)
			}
		}
	})
	t.Run("a label bears on the next point", func(t *testing.T) {
		contrary := online.Point{ID: "contrary", X: rest[1].X, Label: other(mature + 1)}
		for i, a := range restored(t, l).Learn(nil, append([]online.Point{contrary}, repeats(contrary.X)...))[1:] {
			if a.Label != contrary.Label {
				t.Errorf("copy %d is answered %q", i, a.Label)
			}
		}
	})
	t.Run("a refused point shifts no answer", func(t *testing.T) {
		got := restored(t, l).Learn(nil, slices.Insert(slices.Clone(rest), 100, rest[3]))
		sameAnswers(t, slices.Delete(got, 100, 101), restored(t, l).Learn(nil, rest))
	})
	t.Run("batches and restarts change nothing", func(t *testing.T) {
		rest := slices.Clone(rest)
		for i := 0; i < len(rest); i += 40 {
			rest[i].Label, rest[i+1].X, rest[i+30].X = other(mature+i), rest[i].X, rest[i].X
		}
		var answers []online.Answer
		stopping := restored(t, l)
		for i := range rest {
			if answers = stopping.Learn(answers, rest[i:i+1]); i%100 == 10 {
				stopping = restored(t, stopping)
			}
		}
		sameAnswers(t, answers, l.Learn(nil, rest))
	})
}

func TestAKeptPointIsKnownWhenAllOthersOfItsAgeAreForgotten(t *testing.T) {
	l := newLearner(t, online.Config{Window: 256, MaxNodes: 16})
	old := []online.Point{{ID: "labelled", X: at(1), Label: "cat"}, {ID: "offered", X: at(2)}, {ID: "plain", X: at(3)}}
	learn(t, l, old)
	l.Offer([]string{"offered"}, time.Now())
	points := make([]online.Point, 4096)
	for l.Points() < 1<<20 {
		for i := range points {
			points[i] = online.Point{ID: strconv.Itoa(l.Points() + i), X: old[i%len(old)].X}
		}
		l.Learn(nil, points)
	}
	for _, l := range []*online.Learner{restored(t, l), l} {
		for i, a := range l.Learn(nil, old) {
			if errors.Is(a.Err, online.ErrDuplicate) == (old[i].ID == "plain") {
				t.Errorf("the %s point comes again, and gets the error %v", old[i].ID, a.Err)
			}
		}
	}
}

package online_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/online"
)

// On a mature stream the network answers most points alone, with no search for nodes.
func TestAMatureStreamKeepsItsPromises(t *testing.T) {
	const mature, more = 74_000, 400
	d := synth.Blobs(mature+more, synth.Centers(4, 12, 1), 0.3, 1)
	points := asStream(d, 50)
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

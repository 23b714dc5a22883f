package online_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/wickml/wick/batch/job"
	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/online"
)

func newLearner(t testing.TB, config online.Config) *online.Learner {
	t.Helper()
	l, err := online.New(config)
	check(t, err)
	return l
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func at(values ...float32) online.Vector { return online.Vector{Floats: values} }

// group returns n points around a centre, with ids prefix0, prefix1 and so on.
func group(prefix string, n int, x, y float32) []online.Point {
	random := rand.New(rand.NewPCG(uint64(prefix[0]), 1))
	points := make([]online.Point, n)
	for i := range points {
		points[i] = online.Point{ID: prefix + strconv.Itoa(i), X: at(x+0.3*float32(random.NormFloat64()), y+0.3*float32(random.NormFloat64()))}
	}
	return points
}

func labelled(points []online.Point, n int, class string) []online.Point {
	for i := range n {
		points[i].Label = class
	}
	return points
}

func shuffled(seed uint64, groups ...[]online.Point) []online.Point {
	points := slices.Concat(groups...)
	rand.New(rand.NewPCG(seed, 2)).Shuffle(len(points), func(i, j int) { points[i], points[j] = points[j], points[i] })
	return points
}

// pets returns 100 points a0... around (1,1) and 100 points b0... around (9,1).
// The first three of each are labelled cat and dog.
func pets(seed uint64) []online.Point {
	return shuffled(seed, labelled(group("a", 100, 1, 1), 3, "cat"), labelled(group("b", 100, 9, 1), 3, "dog"))
}

// taught returns a default learner that has learned the points, and settled.
func taught(t testing.TB, points ...[]online.Point) *online.Learner {
	t.Helper()
	l := newLearner(t, online.Config{})
	learn(t, l, slices.Concat(points...))
	return l
}

func learn(t testing.TB, l *online.Learner, points []online.Point) []online.Answer {
	t.Helper()
	answers := l.Learn(nil, points)
	for i, a := range answers {
		if a.Err != nil {
			t.Fatalf("point %s: %v", points[i].ID, a.Err)
		}
	}
	l.Settle()
	return answers
}

func rebuild(t testing.TB, l *online.Learner) {
	t.Helper()
	snapshot, err := job.Run(t.Context(), l.Sample())
	check(t, err)
	adoption, err := l.Adopt(snapshot, false)
	check(t, err)
	if !adoption.Adopted {
		t.Fatalf("the snapshot was declined: %s", adoption.Reason)
	}
}

// beforeAndAfterRebuild runs test on the learner as it is, and again after a batch job.
func beforeAndAfterRebuild(t *testing.T, l *online.Learner, test func(t *testing.T)) {
	t.Helper()
	t.Run("online", test)
	rebuild(t, l)
	t.Run("rebuilt", test)
}

func ask(l *online.Learner, values ...float32) online.Answer {
	return l.Predict(nil, []online.Vector{at(values...)})[0]
}

func wantClass(t testing.TB, l *online.Learner, class string, values ...float32) {
	t.Helper()
	if a := ask(l, values...); a.Label != class {
		t.Errorf("at %v the answer is %+v, want %q", values, a, class)
	}
}

func give(t testing.TB, l *online.Learner, id, class string, want online.Outcome) {
	t.Helper()
	if got, err := l.Label(online.Label{ID: id, Class: class}); got != want || err != nil {
		t.Fatalf("labelling %s as %q: %q, %v; want %q", id, class, got, err, want)
	}
}

func saved(t testing.TB, l *online.Learner) []byte {
	t.Helper()
	var state bytes.Buffer
	_, err := l.Checkpoint().WriteTo(&state)
	check(t, err)
	return state.Bytes()
}

func restored(t testing.TB, l *online.Learner) *online.Learner {
	t.Helper()
	twin, err := online.Restore(bytes.NewReader(saved(t, l)))
	check(t, err)
	return twin
}

// asStream numbers the points of d, and keeps the label of one in every.
func asStream(d synth.Data, every int) []online.Point {
	points := make([]online.Point, len(d.Labels))
	for i, x := range d.Vectors() {
		if points[i] = (online.Point{ID: strconv.Itoa(i), X: x}); i%every == every-1 {
			points[i].Label = d.Labels[i]
		}
	}
	return points
}

func vectorsOf(points []online.Point) []online.Vector {
	xs := make([]online.Vector, len(points))
	for i, p := range points {
		xs[i] = p.X
	}
	return xs
}

// errorRate returns the share of answers that are not the truth.
func errorRate(answers []online.Answer, truth []string) float64 {
	wrong := 0
	for i, a := range answers {
		if a.Label != truth[i] {
			wrong++
		}
	}
	return float64(wrong) / float64(len(answers))
}

func sameAnswers(t testing.TB, got, want []online.Answer) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%d answers, want %d", len(got), len(want))
	}
	for i := range got {
		if a, b := got[i], want[i]; a != b && fmt.Sprint(a) != fmt.Sprint(b) {
			t.Fatalf("answer %d is %+v, want %+v", i, a, b)
		}
	}
}

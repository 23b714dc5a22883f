package online_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/online"
)

func weightOf(l *online.Learner, source string) float32 {
	sources := l.Status().Sources
	return sources[slices.IndexFunc(sources, func(s online.Source) bool { return s.Name == source })].Weight
}

func TestALabelBearsOnTheVeryNextPoint(t *testing.T) {
	points := asStream(wideBlobs(4200), 10)
	for _, with := range []bool{true, false} { // on its point, or by itself
		l := taught(t, points[:4100])
		rebuild(t, l)
		novel, copied := online.Point{ID: "novel", X: points[4100].X}, online.Point{ID: "copy", X: points[4100].X}
		var answers []online.Answer
		if with {
			novel.Label = "new"
			answers = l.Learn(nil, []online.Point{novel, copied})
		} else {
			answers = l.Learn(nil, []online.Point{novel})
			give(t, l, "novel", "new", online.Applied)
			answers = l.Learn(answers, []online.Point{copied})
		}
		if !l.Unsettled() {
			t.Fatal("a block has ended, so the test shows nothing")
		}
		if answers[0].Label == "new" || answers[1].Label != "new" {
			t.Errorf("the point is answered %q, and its copy %q", answers[0].Label, answers[1].Label)
		}
	}
}

// runs returns points whose classes come in runs, and cannot be told from the points.
func runs(n, length int) synth.Data {
	d, random := synth.Blobs(n, [][]float32{make([]float32, 5)}, 1, 1), rand.New(rand.NewPCG(1, 1))
	for i := range d.Labels {
		if d.Labels[i] = strconv.Itoa(random.IntN(4)); i%length > 0 {
			d.Labels[i] = d.Labels[i-1]
		}
	}
	return d
}

func TestRunsOfOneClassAreFollowedAtAnyPace(t *testing.T) {
	d := runs(3000, 100)
	points := asStream(d, 5)
	quick, slow := newLearner(t, online.Config{}).Learn(nil, points), []online.Answer(nil)
	l := newLearner(t, online.Config{})
	for part := range slices.Chunk(points, 25) {
		slow = append(slow, learn(t, l, part)...)
	}
	for _, answers := range [][]online.Answer{quick, slow} {
		if rate := errorRate(answers[1500:], d.Labels[1500:]); rate > 0.06 { // each run starts with five points unlabelled
			t.Errorf("the error is %.3f", rate)
		}
	}
}

func TestLateLabelsDoNotMakeTheirOrderLookUseful(t *testing.T) {
	d := runs(3000, 50)
	points, l := asStream(d, 1<<30), newLearner(t, online.Config{})
	for i := 0; i < len(points); i += 5 {
		if l.Learn(nil, points[i:i+5]); i >= 200 {
			give(t, l, points[i-200].ID, d.Labels[i-200], online.Applied)
		}
	}
	if w := weightOf(l, "last label") + weightOf(l, "last few labels"); w > 0.3 {
		t.Errorf("the last labels have the weight %v, though they lie four runs back", w)
	}
}

func TestASortedFileDoesNotColourWhatFollows(t *testing.T) {
	d := synth.Blobs(2400, synth.Centers(4, 6, 1), 0.6, 1)
	points := asStream(d, 1)
	file := slices.SortedStableFunc(slices.Values(points[:2000]), func(a, b online.Point) int { return int(a.Label[0]) - int(b.Label[0]) })
	l := taught(t, file)
	if w := weightOf(l, "last label"); w < 0.2 {
		t.Fatalf("the last label has the weight %v, so the test shows nothing", w)
	}
	if drifts := l.Status().Drifts; drifts > 0 {
		t.Errorf("it is taken for %d drifts", drifts)
	}
	asked, streamed := l.Predict(nil, vectorsOf(points[2000:])), l.Learn(nil, asStream(d, 1<<30)[2000:])
	for _, answers := range [][]online.Answer{asked, streamed} {
		if rate := errorRate(answers, d.Labels[2000:]); rate > 0.15 {
			t.Errorf("the error is %.3f; the last class for every point gives 0.75", rate)
		}
	}
}

func TestChangeThatRecursIsFollowed(t *testing.T) {
	d := synth.Blobs(9000, synth.Centers(3, 6, 2), 0.4, 1)
	for i := range d.Labels {
		d.Labels[i] = rotate(d.Labels[i], i/600%2, 3)
	}
	answers, _ := stream(t, online.Config{MaxNodes: 256}, asStream(d, 5))
	if rate := errorRate(answers[4500:], d.Labels[4500:]); rate > 0.15 {
		t.Errorf("the error is %.3f; without regard to time it is 0.5", rate)
	}
}

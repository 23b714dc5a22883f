package online_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/online/runner"
)

// stream runs points through a learner with its jobs, and counts the drift events.
func stream(t *testing.T, config online.Config, points []online.Point) (answers []online.Answer, drifts int) {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs a long stream")
	}
	r, err := runner.New(config)
	check(t, err)
	defer r.Close()
	answers, err = r.Learn(nil, points)
	check(t, err)
	for _, e := range r.Learner.TakeEvents() {
		if e.Kind == online.Drift {
			drifts++
		}
	}
	if got := r.Learner.Status().Drifts; got != drifts {
		t.Errorf("the status has %d drifts, and the events %d", got, drifts)
	}
	return answers, drifts
}

func rotate(class string, by, classes int) string {
	n, _ := strconv.Atoi(class)
	return strconv.Itoa((n + by) % classes)
}

func TestLabelsThatChangeTheirMeaning(t *testing.T) {
	for _, classes := range []int{2, 5} {
		d := synth.Blobs(8000, synth.Centers(classes, 10, 2), 0.5, 1)
		for i := 4000; i < 8000; i++ {
			d.Labels[i] = rotate(d.Labels[i], 1, classes)
		}
		answers, drifts := stream(t, online.Config{MaxNodes: 256}, asStream(d, 20))
		if rate := errorRate(answers[6000:], d.Labels[6000:]); drifts == 0 || rate > 0.03 {
			t.Errorf("with %d classes: %d drift events, and then an error of %.3f", classes, drifts, rate)
		}
	}
}

func TestWrongLabelsAtRandomAreNotDrift(t *testing.T) {
	for _, classes := range []int{2, 5} {
		for _, from := range []int{0, 4000} { // all along, or of a sudden
			d := synth.Blobs(8000, synth.Centers(classes, 10, 2), 0.5, 1)
			points, random := asStream(d, 10), rand.New(rand.NewPCG(1, 1))
			for i := from; i < len(points); i++ {
				if points[i].Label != "" && random.Float64() < 0.25 {
					points[i].Label = rotate(points[i].Label, 1+random.IntN(classes-1), classes)
				}
			}
			answers, drifts := stream(t, online.Config{MaxNodes: 256}, points)
			if rate := errorRate(answers[6000:], d.Labels[6000:]); drifts > 0 || rate > 0.03 {
				t.Errorf("with %d classes, from point %d: %d drift events, and an error of %.3f", classes, from, drifts, rate)
			}
		}
	}
}

func TestTheSummaryFollowsDataThatMoves(t *testing.T) {
	const n = 30000
	d := synth.Blobs(n, [][]float32{{0, 0}, {0, 6}}, 0.5, 1)
	for i := range n {
		d.X.Row(i)[0] += 60 * float32(i) / n
	}
	l := newLearner(t, online.Config{MaxNodes: 64})
	answers := learn(t, l, asStream(d, 100))
	if rate := errorRate(answers[n*3/4:], d.Labels[n*3/4:]); rate > 0.02 {
		t.Errorf("the error is %.3f", rate)
	}
}

func TestPrecisionIsMetByAbstaining(t *testing.T) {
	d := synth.Blobs(12000, synth.Centers(4, 6, 1), 0.8, 1)
	answers, _ := stream(t, online.Config{Precision: 0.95, MaxNodes: 512}, asStream(d, 10))
	var answered, right, best float64
	for i := 6000; i < len(answers); i++ {
		if a := answers[i]; a.Label != "" {
			answered++
		} else if a.Reason == online.ReasonImprecise && a.Top[0].Class == d.Labels[i] {
			best++
		}
		if answers[i].Label == d.Labels[i] {
			right++
		}
	}
	if (right+best)/6000 > 0.9 {
		t.Fatal("the data is too easy to need abstentions")
	}
	if right/answered < 0.95 || answered < 600 {
		t.Errorf("%.0f of 6000 were answered, and %.3f of them rightly", answered, right/answered)
	}
}

func TestATableWithUnitsTailsAndUselessColumns(t *testing.T) {
	const n = 6000
	random := rand.New(rand.NewPCG(1, 1))
	d := synth.Blobs(n, [][]float32{make([]float32, 20)}, 1, 1)
	for i := range n {
		row := d.X.Row(i)
		if row[0] > 2 {
			d.Labels[i] = "rare"
		} else if row[1] > 0.9 {
			d.Labels[i] = "some"
		}
		row[0], row[1], row[2], row[3] = 1e-4*row[0], 2020+row[1], 1e6*row[2]/float32(random.NormFloat64()), 7
	}
	answers, _ := stream(t, online.Config{}, asStream(d, 10))
	if rate := errorRate(answers[n/2:], d.Labels[n/2:]); rate > 0.03 {
		t.Errorf("the error is %.3f; always answering the common class gives 0.2", rate)
	}
}

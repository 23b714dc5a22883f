package job_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"testing"

	"github.com/wickml/wick/batch/job"
	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/summary"
)

func TestDigitsWithFewLabelsSomeOfThemWrong(t *testing.T) {
	set, err := dataset.Sample()
	if err != nil {
		t.Fatal(err)
	}
	xs, truth := set.Columns()
	labels := make([]string, len(xs))
	for i := 0; i < len(xs); i += 25 {
		if labels[i] = truth[i]; i%125 == 0 {
			labels[i] = string('0' + (truth[i][0]-'0'+1+byte(i/125%9))%10)
		}
	}
	s, err := job.Fit(t.Context(), xs, labels, 1)
	if err != nil {
		t.Fatal(err)
	}
	var wrong float64
	classes, _ := s.Classify(xs)
	for i, class := range classes {
		if class != truth[i] {
			wrong += 1 / float64(len(xs))
		}
	}
	if wrong > 0.07 || s.Figures.Flagged < 60 || s.Figures.Flagged > 90 {
		t.Errorf("with 80 of 400 labels wrong, the error is %.3f and %d are flagged", wrong, s.Figures.Flagged)
	}
}

// With a node or two for each class the graph is coarse, and another source should overrule it:
// the network or, where there are too many classes for one, the discriminant.
func TestSmallClassesAreNotLeftToTheGraph(t *testing.T) {
	for _, count := range []int{250, 400} {
		d, unseen := synth.Blobs(15*count, synth.Centers(count, 32, 1), 1, 1), synth.Blobs(2000, synth.Centers(count, 32, 1), 1, 2)
		s, err := job.Fit(t.Context(), d.Vectors(), d.FirstLabels(5), 1)
		if err != nil {
			t.Fatal(err)
		}
		classes, _ := s.Classify(unseen.Vectors())
		wrong := 0
		for i, class := range classes {
			if class != unseen.Labels[i] {
				wrong++
			}
		}
		if wrong > 360 { // the graph alone gets a third wrong
			t.Errorf("among %d classes, %d of %d are wrong", count, wrong, len(classes))
		}
	}
}

func TestFitRefusesWhatItCannotUse(t *testing.T) {
	good, narrow, infinite := summary.Vector{Floats: []float32{1, 2}}, summary.Vector{Floats: []float32{1}}, summary.Vector{Floats: []float32{1, float32(math.Inf(1))}}
	for _, xs := range [][]summary.Vector{{good}, {good, narrow}, {good, infinite}} {
		if _, err := job.Fit(t.Context(), xs, []string{"a", "b"}, 1); err == nil {
			t.Errorf("%v was taken", xs)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := job.Fit(cancelled, []summary.Vector{good}, []string{"a"}, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

func ExampleFit() {
	moons := synth.Moons(2000, 0.06, 1)
	snapshot, err := job.Fit(context.Background(), moons.Vectors(), moons.FirstLabels(1), 1)
	if err != nil {
		log.Fatal(err)
	}
	classes, _ := snapshot.Classify(moons.Vectors())
	right := 0
	for i, class := range classes {
		if class == moons.Labels[i] {
			right++
		}
	}
	fmt.Printf("%d labels classify %d%% rightly\n", snapshot.Figures.Labels, (right+10)/20)
	// Output: 2 labels classify 100% rightly
}

package online_test

import (
	"testing"

	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/online"
)

// Only a long stream of wide points takes the 8-bit projection and the pruned search,
// and copies of the learner must make both anew.
func TestCopiesOfAMatureLearnerAnswerAlike(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector makes it slow")
	}
	const n, mature = 84000, 70000
	hidden := synth.Blobs(n, synth.Centers(6, 12, 1), 0.7, 1)
	d := synth.Blobs(n, [][]float32{make([]float32, 160)}, 0.6, 2)
	vec.MulAdd(d.X, hidden.X, synth.Blobs(12, [][]float32{make([]float32, 160)}, 1, 3).X)
	d.Labels = hidden.Labels
	points, l := asStream(d, 100), newLearner(t, online.Config{MaxNodes: 2048})
	learn(t, l, points[:mature-100])
	rebuild(t, l)
	learn(t, l, points[mature-100:mature])

	xs, twin := vectorsOf(points[mature:]), restored(t, l)
	sameAnswers(t, l.Predictor().Predict(nil, xs), l.Predict(nil, xs))
	want := learn(t, l, points[mature:])
	var got []online.Answer
	for from := mature; from < n; from += 7 {
		got = twin.Learn(got, points[from:from+7])
	}
	sameAnswers(t, got, want)
	if rate := errorRate(want, d.Labels[mature:]); rate > 0.05 {
		t.Errorf("the error is %.3f", rate)
	}
}

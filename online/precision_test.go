package online_test

import (
	"math"
	"strconv"
	"testing"

	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/online"
)

// labelledFromQueries learns the first 2,000 points of d without labels, and then labels 300 that it asks for.
func labelledFromQueries(t *testing.T, d synth.Data) *online.Learner {
	l := taught(t, asStream(d, math.MaxInt)[:2000])
	for range 15 {
		for _, q := range l.Queries(20) {
			i, _ := strconv.Atoi(q.ID)
			give(t, l, q.ID, d.Labels[i], online.Applied)
		}
		l.Settle()
	}
	return l
}

func TestFiguresWhenEveryLabelIsAskedForAfterItsPoint(t *testing.T) {
	d := synth.Blobs(5000, synth.Centers(4, 6, 1), 0.7, 1)
	l, unseen, truth := labelledFromQueries(t, d), d.Vectors()[2000:], d.Labels[2000:]
	s, want := l.Status(), errorRate(l.Predict(nil, unseen), truth)
	if e := s.Estimate; want < e.Low || want > e.High || e.High-e.Low > 0.2 {
		t.Errorf("the estimate is %+v, and the error %.3f", e, want)
	}
	check(t, l.SetPrecision(0.9))
	answers := restored(t, l).Predict(nil, unseen)
	coverage := 0.0
	for _, a := range answers {
		if a.Label != "" {
			coverage += 1 / float64(len(answers))
		}
	}
	if precision := (1 - errorRate(answers, truth)) / coverage; want < 0.12 || precision < 0.9 || coverage < 0.3 || math.Abs(coverage-s.Tradeoff[0].Coverage) > 0.1 {
		t.Errorf("at an error of %.3f, %.2f was answered at a precision of %.3f; the status had %+v", want, coverage, precision, s.Tradeoff[0])
	}
}

func TestARebuildDoesNotFlatterTheEstimate(t *testing.T) {
	d := synth.Blobs(5000, synth.Centers(30, 16, 1), 1.1, 1)
	l := taught(t, asStream(d, math.MaxInt)[:3000])
	for i := range 200 {
		give(t, l, strconv.Itoa(i), d.Labels[i], online.Applied)
	}
	l.Settle()
	before := l.Status().Estimate
	rebuild(t, l)
	after := l.Status().Estimate
	// A retraction has the calibration start again, and that must not lose the discount.
	give(t, l, "0", "", online.Retracted)
	l.Settle()
	again, want := l.Status().Estimate, errorRate(l.Predict(nil, d.Vectors()[3000:]), d.Labels[3000:])
	if min(after.Error, again.Error) < before.Error-0.04 || want > again.High {
		t.Errorf("the estimate went from %+v to %+v and %+v; the error is %.3f", before, after, again, want)
	}
}

func TestFiguresGoWithTheirLabels(t *testing.T) {
	points := asStream(synth.Blobs(2000, synth.Centers(4, 6, 1), 0.3, 1), 10)
	l := taught(t, points[:1000])
	if s := l.Status(); s.Estimate == nil || s.RecentAnswered < 800 {
		t.Fatalf("the estimate is %v, and %d were answered", s.Estimate, s.RecentAnswered)
	}
	for i := range points {
		if i < 1000 && points[i].Label != "" {
			give(t, l, points[i].ID, "", online.Retracted)
		}
		points[i].Label = ""
	}
	l.Settle()
	learn(t, l, points[1000:])
	if s := l.Status(); s.Estimate != nil || s.Live.Scored > 0 || s.RecentAnswered > 0 {
		t.Errorf("the estimate is %v, %d are scored, and %d were answered", s.Estimate, s.Live.Scored, s.RecentAnswered)
	}
}

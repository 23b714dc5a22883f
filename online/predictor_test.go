package online_test

import (
	"testing"

	"github.com/wickml/wick/online"
)

func TestPredictorKeepsTheAnswersOfItsMoment(t *testing.T) {
	for _, kind := range []online.Summary{online.Tree, online.Buffer} {
		l := newLearner(t, online.Config{Summary: kind, MaxNodes: 128, Precision: 0.8})
		points := asStream(wideBlobs(2000), 20)
		xs := vectorsOf(points[:100])
		learn(t, l, points[:1000])
		rebuild(t, l)
		want, p := l.Predict(nil, xs), l.Predictor()

		asked := make(chan []online.Answer)
		go func() { asked <- p.Predict(nil, xs) }()
		learn(t, l, points[1000:])
		check(t, l.Rename("0", "zero"))
		rebuild(t, l)
		sameAnswers(t, <-asked, want)
		sameAnswers(t, p.Predict(nil, xs), want)
	}
}

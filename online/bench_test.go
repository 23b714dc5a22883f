package online_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/online/runner"
)

// shape describes a made-up stream.
type shape struct{ points, width, classes, labelEvery int }

func (s shape) String() string {
	return fmt.Sprintf("points=%d/width=%d/classes=%d/labels=1in%d", s.points, s.width, s.classes, s.labelEvery)
}

func (s shape) stream() []online.Point {
	noise := 1.5
	if s.width < 10 {
		noise = 0.1
	}
	return asStream(synth.Blobs(s.points, synth.Centers(s.classes, s.width, 1), noise, 1), s.labelEvery)
}

func run(b *testing.B, points []online.Point) *online.Learner {
	r, err := runner.New(online.Config{})
	check(b, err)
	defer r.Close()
	_, err = r.Learn(nil, points)
	check(b, err)
	return r.Learner
}

// BenchmarkLearn times whole streams, batch jobs included.
func BenchmarkLearn(b *testing.B) {
	for _, s := range []shape{
		{200000, 2, 2, 100}, {200000, 384, 10, 100}, {2000000, 384, 10, 100}, {200000, 1536, 10, 100}, {200000, 4096, 10, 100},
		{200000, 384, 10, 10000}, {200000, 384, 10, 1}, {200000, 384, 1000, 10}, {200000, 30, 10, 100},
	} {
		b.Run(s.String(), func(b *testing.B) {
			points := s.stream()
			for b.Loop() {
				run(b, points)
			}
			b.ReportMetric(float64(b.N*len(points))/b.Elapsed().Seconds(), "points/s")
		})
	}
}

// BenchmarkCalls times the other calls, on a full learner with 100,000 labels.
func BenchmarkCalls(b *testing.B) {
	points := shape{300000, 384, 10, 3}.stream()
	l := run(b, points)
	for _, c := range []struct {
		name string
		call func()
	}{
		{"Predict", func() { l.Predict(nil, vectorsOf(points[:1])) }},
		{"Status", func() { l.Status() }},
		{"Suspects", func() { l.Suspects(20) }},
		{"Queries", func() { l.Queries(20) }},
		{"Explain", func() { _, err := l.Explain(points[0].X); check(b, err) }},
		{"Map", func() { l.Map() }},
		{"Sample", func() { l.Sample() }},
		{"Checkpoint", func() { l.Checkpoint() }},
		{"CheckpointAndWrite", func() { _, err := l.Checkpoint().WriteTo(io.Discard); check(b, err) }},
		{"SaveAndRestore", func() { restored(b, l) }},
		{"RetractAndSettle", func() {
			give(b, l, "299999", "", online.Retracted)
			give(b, l, "299999", "0", online.Applied)
			l.Settle()
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.call()
			}
		})
	}
}

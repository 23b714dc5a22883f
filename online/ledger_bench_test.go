package online_test

import (
	"runtime"
	"strconv"
	"testing"

	"github.com/wickml/wick/online"
)

// BenchmarkAMillionLabels reports the memory and the state of a learner that keeps them.
func BenchmarkAMillionLabels(b *testing.B) {
	const n = 1_000_000
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for b.Loop() {
		l, before := newLearner(b, online.Config{MaxWaiting: 1}), heap()
		via := &online.Delivery{File: "labels"}
		for i := range n {
			_, err := l.Label(online.Label{ID: "ticket-" + strconv.Itoa(i), Class: strconv.Itoa(i % 10), Source: "desk", Via: via})
			check(b, err)
			l.TakeEvents()
		}
		b.ReportMetric((heap()-before)/n, "heap-B/label")
		b.ReportMetric(float64(l.Checkpoint().Size())/n, "stored-B/label")
	}
}

// Package bench_test holds the Go side of the comparisons that the scripts here run.
package bench_test

import (
	"os"
	"testing"

	"github.com/wickml/wick/batch/kmeans"
	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/math/packed"
)

// BenchmarkKMeans finds 2,048 centres, in ten rounds, for the file named by WICK_DATA.
func BenchmarkKMeans(b *testing.B) {
	path := os.Getenv("WICK_DATA")
	if path == "" {
		b.Skip("WICK_DATA names no file")
	}
	set, err := dataset.Load(path, dataset.Options{})
	if err != nil {
		b.Fatal(err)
	}
	xs, _ := set.Columns()
	points := packed.Vectors(xs, xs[0].Len()).Matrix()
	for b.Loop() {
		b.ReportMetric(kmeans.Fit(points, 2048, kmeans.Options{Rounds: 10}).Inertia, "inertia")
	}
}

package gradient_test

import (
	"flag"
	"fmt"
	"runtime"
	"testing"

	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/online"
)

var (
	mnistPath     = flag.String("mnist", "", "the folder of MNIST's four IDX files")
	satellitePath = flag.String("satellite", "", "the Landsat satellite data, as CSV")
	seeds         = flag.Uint64("seeds", 3, "average over the seeds from 1 to this")
	rebuilds      = flag.Bool("rebuilds", false, "run batch jobs too")
)

func load(b *testing.B, path string) *dataset.Set {
	b.Helper()
	if path == "" {
		b.Skip("the data's path is not given")
	}
	set, err := dataset.Load(path, dataset.Options{})
	must(b, err)
	b.Cleanup(func() { must(b, set.Close()) })
	return set
}

// measure reports the error on the second half of each seed's stream, and the speed.
func measure(b *testing.B, config online.Config, streamFor func(seed uint64) stream) {
	var mean score
	var worst, points float64
	for b.Loop() {
		mean = score{}
		for config.Seed = 1; config.Seed <= *seeds; config.Seed++ {
			b.StopTimer()
			s := streamFor(config.Seed)
			b.StartTimer()
			got := s.learn(b, start(b, config, *rebuilds))
			mean.wrong += got.wrong / float64(*seeds)
			mean.expected += got.expected / float64(*seeds)
			worst, points = max(worst, got.wrong), points+float64(len(s.points))
		}
	}
	b.ReportMetric(mean.wrong, "%error")
	b.ReportMetric(mean.expected, "%expected")
	b.ReportMetric(worst, "%worst")
	b.ReportMetric(points/b.Elapsed().Seconds(), "points/s")
}

// compare measures each summary with the graph term and without.
func compare(b *testing.B, streamFor func(seed uint64) stream) {
	for _, summary := range summaries {
		for _, graph := range []bool{true, false} {
			config := gradientOn(summary)
			config.NoGraphTerm = !graph
			b.Run(fmt.Sprintf("%s/graph=%t", summary, graph), func(b *testing.B) { measure(b, config, streamFor) })
		}
	}
}

func BenchmarkOneVersusTwo(b *testing.B) {
	set := load(b, *mnistPath)
	compare(b, func(seed uint64) stream { return shuffled(set, 0.002, seed, "1", "2") })
}

func BenchmarkTenDigits(b *testing.B) {
	set := load(b, *mnistPath)
	compare(b, func(seed uint64) stream { return shuffled(set, 0.01, seed) })
}

func BenchmarkSatellite(b *testing.B) {
	set := load(b, *satellitePath)
	compare(b, func(seed uint64) stream { return shuffled(set, 0.05, seed) })
}

func BenchmarkSpirals(b *testing.B) {
	compare(b, func(seed uint64) stream { return made(synth.Spirals(10_000, 0.1, 0, seed), 0.004, seed) })
}

func BenchmarkRotating(b *testing.B) {
	streamFor := func(seed uint64) stream { return made(synth.Spirals(200_000, 0.1, 1, seed), 0.03, seed) }
	for _, update := range []online.Update{online.Gradient, online.Solve} {
		b.Run(string(update), func(b *testing.B) {
			config := online.Config{Summary: online.Buffer, Update: update}
			measure(b, config, streamFor)
			var frozen float64
			for config.Seed = 1; config.Seed <= *seeds; config.Seed++ {
				frozen += streamFor(config.Seed).frozen(b, config).wrong / float64(*seeds)
			}
			b.ReportMetric(frozen, "%frozen")
		})
	}
}

// BenchmarkEndless learns from 3 million points of six overlapping classes, in
// 30 parts. It fails if the error of a part strays from that of the third.
func BenchmarkEndless(b *testing.B) {
	const parts, size, early = 30, 100_000, 2
	centers := synth.Centers(6, 8, 1)
	for _, summary := range summaries {
		b.Run(string(summary), func(b *testing.B) {
			for b.Loop() {
				runner := start(b, gradientOn(summary), *rebuilds)
				var errors, megabytes [parts]float64
				var worst float64
				for part := range parts {
					d := synth.Blobs(size, centers, 0.8, uint64(part))
					errors[part] = reveal(d.Vectors(), d.Labels, 0.01, uint64(part), part*size).learn(b, runner).wrong
					if part >= early {
						worst = max(worst, errors[part])
					}
					var stats runtime.MemStats
					runtime.GC()
					runtime.ReadMemStats(&stats)
					megabytes[part] = float64(stats.HeapAlloc) / 1e6
				}
				if worst > 1.5*errors[early] {
					b.Errorf("the error by part is %.1f", errors)
				}
				b.ReportMetric(errors[early], "%early")
				b.ReportMetric(errors[parts-1], "%last")
				b.ReportMetric(worst, "%worst")
				b.ReportMetric(megabytes[early], "MB-early")
				b.ReportMetric(megabytes[parts-1], "MB-last")
			}
		})
	}
}

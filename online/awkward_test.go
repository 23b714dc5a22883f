package online_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/wickml/wick/batch/job"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/summary"
)

var awkwardSeeds = flag.Uint64("awkward", 24, "the number of awkward streams to try")

// TestAwkwardStreams mixes ordinary values with the extremes of float32, copies and
// constant runs. A stored message is replayed for ever, so none may do harm.
func TestAwkwardStreams(t *testing.T) {
	extremes := []float32{0, 1, -1, 1e-45, 1e-38, 1e-20, 1e19, 1e30, math.MaxFloat32, -math.MaxFloat32}
	seeds := *awkwardSeeds
	if testing.Short() {
		seeds /= 6
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			config := online.Config{
				Summary:  []online.Summary{online.Tree, online.Tree, online.Buffer}[random.IntN(3)],
				Update:   []online.Update{online.Solve, online.Solve, online.Gradient}[random.IntN(3)],
				Metric:   []summary.Metric{"auto", "auto", "auto", "raw", "unit", "root", "scaled", "weighted"}[random.IntN(8)],
				MaxNodes: 16 << random.IntN(6), Precision: 0.9 * float64(random.IntN(4)/3),
			}
			l := newLearner(t, config)
			x := make([]float32, []int{1, 2, 5, 20, 70, 300}[random.IntN(6)])
			odd, classes, labelRate := []float64{0.001, 0.05, 1}[random.IntN(3)], 1+random.IntN(20), math.Pow(random.Float64(), 3)
			var numbers []float32
			for run := range 8 {
				scale, repeat := extremes[random.IntN(len(extremes))], random.IntN(4) == 0
				if random.IntN(2) == 0 {
					scale = 1
				}
				points := make([]online.Point, 1+random.IntN(1<<random.IntN(11)))
				for i := range points {
					for j := 0; j < len(x) && !repeat; j++ {
						if x[j] = scale * (random.Float32() - 0.3); random.Float64() < odd {
							x[j] = extremes[random.IntN(len(extremes))]
						}
					}
					if points[i] = (online.Point{ID: fmt.Sprint(run, "-", i), X: at(append([]float32{}, x...)...)}); random.Float64() < labelRate {
						points[i].Label = strconv.Itoa(random.IntN(classes))
					}
				}
				for _, a := range l.Learn(nil, points) {
					if !(a.Confidence >= 0 && a.Confidence <= 1 && a.Top[1].Value >= 0) || a.Label == "" && a.Reason == "" && a.Err == nil {
						t.Fatalf("%+v: the answer is %+v", config, a)
					}
				}
				if l.Points() > 0 && random.IntN(3) == 0 {
					snapshot, err := job.Run(t.Context(), l.Sample())
					check(t, err)
					_, err = l.Adopt(snapshot, true)
					check(t, err)
					numbers = append(numbers, float32(snapshot.Figures.Error))
				}
			}
			l.Settle()
			for _, d := range l.Suspects(1 << 20) {
				numbers = append(numbers, d.Score)
				for _, n := range d.Neighbors {
					numbers = append(numbers, n.Distance)
				}
			}
			for _, q := range l.Queries(3) {
				numbers = append(numbers, q.Confidence)
			}
			for _, n := range l.Map().Nodes {
				numbers = append(numbers, n.X, n.Y, n.Confidence, n.Size)
			}
			for _, v := range numbers {
				if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
					t.Fatalf("%+v: a reply holds %v", config, v)
				}
			}
			restored(t, l)
		})
	}
}

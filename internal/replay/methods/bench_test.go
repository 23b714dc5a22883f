//go:build unix

package methods

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/online"
)

var mnist = flag.String("mnist", "", "MNIST's folder, in place of the bundled sample")

const heldOut = 1000

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// onesAndTwos returns MNIST's ones and twos in random order.
func onesAndTwos(b *testing.B) (rows []dataset.Row) {
	load := dataset.Sample
	if *mnist != "" {
		load = func() (*dataset.Set, error) { return dataset.Load(*mnist, dataset.Options{}) }
	}
	set, err := load()
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = set.Close() })
	for _, i := range rand.New(rand.NewPCG(1, 0)).Perm(set.Len()) {
		if label := set.Label(i); label == "1" || label == "2" {
			rows = append(rows, dataset.Row{ID: strconv.Itoa(i), X: set.X(i), Label: label})
		}
	}
	return rows
}

// BenchmarkOnlineAgainstBatch is Figure 2 of Zhu, Goldberg and Khot (2009). Both learners get the same points, every
// fiftieth with its label, and answer the same held-out ones; each iteration has other labels. To take in one more
// point, the online learner makes a step, timed over the last quarter of its stream, and the batch learner starts again.
func BenchmarkOnlineAgainstBatch(b *testing.B) {
	rows := onesAndTwos(b)
	test, rows := rows[:heldOut], rows[heldOut:]
	for _, length := range []int{1000, 2000, 4000, 8000, 13000} {
		if length > len(rows) {
			break
		}
		for _, learner := range []struct {
			name  string
			learn func(b *testing.B, train, test []dataset.Row) ([]answer, time.Duration)
		}{{"online", learnOnline}, {"batch", learnBatch}} {
			b.Run(fmt.Sprintf("%s/points=%d", learner.name, length), func(b *testing.B) {
				var wrong, iteration int
				var cost time.Duration
				for b.Loop() {
					train := make([]dataset.Row, length)
					for i, row := range rows[:length] {
						if train[i].X = row.X; i%50 == iteration%50 {
							train[i].Label = row.Label
						}
					}
					answers, took := learner.learn(b, train, test)
					for i, a := range answers {
						if a.class != test[i].Label {
							wrong++
						}
					}
					cost += took
					iteration++
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(1e6*cost.Seconds()/float64(iteration), "CPU-µs/new-point")
				b.ReportMetric(100*float64(wrong)/float64(iteration*heldOut), "%error")
			})
		}
	}
}

func learnOnline(b *testing.B, train, test []dataset.Row) (answers []answer, perPoint time.Duration) {
	learner, err := online.New(online.Config{Summary: online.Buffer, Update: online.Gradient})
	if err != nil {
		b.Fatal(err)
	}
	points := make([]online.Point, len(train))
	for i, row := range train {
		points[i] = online.Point{ID: strconv.Itoa(i), X: row.X, Label: row.Label}
	}
	head := 3 * len(points) / 4
	learner.Learn(nil, points[:head])
	start := cpuTime(b)
	learner.Learn(nil, points[head:])
	perPoint = (cpuTime(b) - start) / time.Duration(len(points)-head)
	for _, a := range learner.Predict(nil, vectors(test)) {
		answers = append(answers, answer{class: a.Label})
	}
	return answers, perPoint
}

func learnBatch(b *testing.B, train, test []dataset.Row) ([]answer, time.Duration) {
	start := cpuTime(b)
	e, err := newExperiment(b.Context(), &sample{rows: train, total: len(train) + len(test)}, defaults(), nil)
	if err != nil {
		b.Fatal(err)
	}
	laprls, _ := find("laprls")
	t, err := e.trainer(b.Context(), laprls)(e.draws[0])
	if err != nil {
		b.Fatal(err)
	}
	took := cpuTime(b) - start
	return t.predict(newBlock(test)), took
}

// BenchmarkShapes gives the CPU time in which each method learns from rows in memory, and answers them.
func BenchmarkShapes(b *testing.B) {
	for _, shape := range []struct{ rows, width, classes, labels int }{
		{2000, 2, 2, 20}, {20_000, 2, 2, 20}, {3000, 4096, 10, 100}, {30_000, 384, 10, 29_000}, {5000, 384, 1000, 2500},
	} {
		b.Run(fmt.Sprintf("rows=%d,width=%d,classes=%d", shape.rows, shape.width, shape.classes), func(b *testing.B) {
			data := synth.Blobs(shape.rows, synth.Centers(shape.classes, shape.width, 1), 2, 1)
			s := &sample{total: shape.rows, labelled: shape.rows}
			for i, x := range data.Vectors() {
				s.rows, s.at = append(s.rows, dataset.Row{X: x, Label: data.Labels[i]}), append(s.at, i)
			}
			opt := defaults()
			opt.LabelCount = shape.labels
			e, err := newExperiment(b.Context(), s, opt, nil)
			if err != nil {
				b.Fatal(err)
			}
			for _, m := range all {
				b.Run(m.name, func(b *testing.B) {
					start := cpuTime(b)
					for b.Loop() {
						if result := e.try(b.Context(), m); result.Error == nil {
							b.Fatal(result.Skipped)
						}
					}
					b.ReportMetric((cpuTime(b)-start).Seconds()/float64(b.N), "cpu-s")
				})
			}
		})
	}
}

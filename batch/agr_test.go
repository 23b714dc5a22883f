package batch_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/wickml/wick/batch"
	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/vec"
)

func TestAGRMatchesItsFormula(t *testing.T) {
	for seed := range uint64(3) {
		x, labels := cloud(seed)
		labels.Weights = []float32{1, 0.5, 1, 0, 1, 1, 0.2, 1, 1, 1, 1, 1}
		g := anchorGraph(x, 15)
		z, y := densify(g.Z), labelMatrix(x.Rows, labels)
		w := mul(z, sums(z.T(), -1), z.T())
		a := solve(t, plus(mul(z.T(), plus(sums(y, 1), 0.01, laplacian(w)), z), 1e-6, eye(15)), mul(z.T(), y))
		checkClose(t, must(batch.AGR(g, labels, batch.AGROptions{})), massNormalized(a, sums(z.T(), 1)), 2e-3)
	}
}

// BenchmarkAnchorMethods times the steps of the service's job at its largest graph.
func BenchmarkAnchorMethods(b *testing.B) {
	const points, anchors, width = 65536, 8192, 12
	for _, size := range []struct{ labels, classes int }{{6000, 10}, {60000, 1000}} {
		rng := rand.New(rand.NewPCG(1, 0))
		means, x := vec.NewMatrix(size.classes, width), vec.NewMatrix(points, width)
		for i := range means.Data {
			means.Data[i] = float32(1.5 * rng.NormFloat64())
		}
		for i := range x.Data {
			x.Data[i] = means.Data[i%len(means.Data)] + float32(rng.NormFloat64())
		}
		var labels batch.Labels
		for i := range size.labels {
			labels.Add(points-1-i, (points-1-i)%size.classes)
		}
		tie := graph.NewAnchors(x.Slice(0, anchors), graph.Options{})
		g := tie.Graph(x)
		suspects := make([]bool, size.labels)
		for i, d := range must(batch.Diagnose(g, labels, batch.DiagnoseOptions{})) {
			suspects[i] = d.Flagged
		}
		run := func(name string, step func()) {
			b.Run(fmt.Sprintf("%s/classes=%d", name, size.classes), func(b *testing.B) {
				for b.Loop() {
					step()
				}
			})
		}
		run("graph", func() { tie.Graph(x) })
		run("diagnose", func() { must(batch.Diagnose(g, labels, batch.DiagnoseOptions{})) })
		run("tune", func() { must(batch.Tune(g, labels, batch.GTAMOptions{Suspects: suspects})) })
		run("agr", func() { must(batch.AGR(g, labels, batch.AGROptions{Tolerance: 1e-4})) })
	}
}

package batch_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/wickml/wick/batch"
	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/vec"
)

func TestDiagnoseMatchesLeavingEachLabelOut(t *testing.T) {
	onRandomGraphs(t, func(t *testing.T, _ batch.Matrix, g *graph.Graph, labels batch.Labels) {
		p := propagation(t, g, 0.05)
		for i, d := range must(batch.Diagnose(g, labels, batch.DiagnoseOptions{Mu: 0.05, Rounds: 1})) {
			row, class := labels.Rows[i], labels.Class[i]
			y := labelMatrix(g.Len(), labels)
			y.Set(row, class, 0)
			evidence := mat.Row(nil, row, mul(p, y))
			want := evidence[class] / (evidence[class] + max(evidence[(class+1)%3], evidence[(class+2)%3]))
			if !d.Judged || math.Abs(float64(d.Share)-want) > 0.01 {
				t.Errorf("label %d: %+v, want a share of %.3f", i, d, want)
			}
		}
	})
}

func TestDiagnoseFindsFlippedLabels(t *testing.T) {
	x, truth := moons(2000, 1)
	labels := reveal(truth, rand.New(rand.NewPCG(1, 0)).Perm(x.Rows)[:400]...)
	for i := range 40 {
		labels.Class[i] ^= 1
	}
	for kind, g := range map[string]*graph.Graph{"knn": graph.KNN(x, graph.Options{}), "anchor": anchorGraph(x, 300)} {
		mistakes := 0
		for i, d := range must(batch.Diagnose(g, labels, batch.DiagnoseOptions{})) {
			if d.Flagged != (i < 40) || d.Flagged && d.Suggested != truth[labels.Rows[i]] {
				mistakes++
			}
		}
		if mistakes > 8 {
			t.Errorf("%s graph: %d of 400 labels are misjudged", kind, mistakes)
		}
	}
}

func TestDiagnoseLeavesLoneLabelsAlone(t *testing.T) {
	x, truth := moons(200, 1)
	for i := range 30 {
		x.Append([]float32{50 + float32(i)/100, 50})
	}
	labels := reveal(truth, 10, 50, 90, 130, 210, 250, 290, 330)
	labels.Add(400, 0) // alone in its component
	labels.Add(70, 2)  // alone in its class
	for i, d := range must(batch.Diagnose(graph.KNN(x, graph.Options{}), labels, batch.DiagnoseOptions{}))[8:] {
		if want := (batch.Diagnosis{Share: 1, Weight: 1, Suggested: labels.Class[8+i]}); d != want {
			t.Errorf("got %+v, want %+v", d, want)
		}
	}
}

func TestDiagnoseAmongIdenticalPoints(t *testing.T) {
	labels := reveal(slices.Repeat([]int{0}, 19), 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18)
	labels.Add(19, 1)
	x := vec.NewMatrix(100, 2)
	for i := range 20 {
		x.Append([]float32{5, 5})
		labels.Add(100+i, 1)
	}
	g := graph.KNN(x, graph.Options{})
	for i, d := range must(batch.Diagnose(g, labels, batch.DiagnoseOptions{})) {
		if d.Flagged != (i == 19) {
			t.Errorf("label %d: %+v", i, d)
		}
	}
}

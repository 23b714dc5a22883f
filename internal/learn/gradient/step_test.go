package gradient

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/summary"
)

// absorb adds points to a graph in small blocks, and calls each after every one.
func absorb(g *summary.Graph, points vec.Matrix, each func(block vec.Matrix)) {
	for from := 0; from < points.Rows; from += 8 {
		b := summary.Block{Points: points.Slice(from, from+8)}
		if g.Nodes().Rows > 0 {
			b.Links = g.Locate(b.Points)
		}
		g.Absorb(b)
		each(b.Points)
	}
}

func TestEvictionKeepsWhatWasLearned(t *testing.T) {
	g, d := summary.NewBuffer(2, 64), synth.Blobs(1024, [][]float32{{0, 0}, {8, 0}}, 1, 1)
	var f Function
	absorb(g, d.X.Slice(0, 64), func(vec.Matrix) {})
	labels := []*evidence.Label{{Class: 0, Point: []float32{0, 0}, Weight: 1}, {Class: 1, Point: []float32{8, 0}, Weight: 1}}
	lesson := Lesson{Graph: g, Index: knn.New(g.Nodes()), Labels: labels, Classes: 2}
	f.Learn(lesson)
	before := vec.Sum(f.coefficients.Data)

	// The buffer turns over 15 times, and no step is taken.
	absorb(g, d.X.Slice(64, 1024), func(vec.Matrix) {
		lesson.Index.Reset(g.Nodes())
		f.follow(&lesson)
	})
	if after := vec.Sum(f.coefficients.Data); math.Abs(float64(after/before-1)) > 1e-3 {
		t.Errorf("the coefficients summed to %v, and now to %v", before, after)
	}
	for _, label := range labels {
		f.scores(&f.scratch, vec.Matrix{Rows: 1, Cols: 2, Data: label.Point})
		if score := f.scratch.values.Data[label.Class]; score < 0.9 {
			t.Errorf("class %d has %v of its own place", label.Class, score)
		}
	}
	refreshed := f.gram.Clone()
	if f.rebuild(); !slices.Equal(refreshed.Data, f.gram.Data) {
		t.Error("the kernel among the centres is not what a restored function would have")
	}
}

func TestLabelsCountByTheirMass(t *testing.T) {
	g := summary.NewTree(2, 32, 1)
	absorb(g, synth.Blobs(256, [][]float32{{0, 0}}, 1, 1).X, func(vec.Matrix) {})
	for doubted := range 2 {
		labels := []*evidence.Label{{Class: 0, Point: []float32{0, 0}, Weight: 1}, {Class: 1, Point: []float32{0, 0}, Weight: 1}}
		labels[doubted].Doubt = 0.95
		var f Function
		f.Learn(Lesson{Graph: g, Index: knn.New(g.Nodes()), Labels: labels, Classes: 2})
		f.scores(&f.scratch, vec.NewMatrix(1, 2))
		if score := f.scratch.values.Data[doubted]; score > 0.1 {
			t.Errorf("the doubted class %d has a score of %v", doubted, score)
		}
	}
}

func TestEdgeWeightsMatchSampling(t *testing.T) {
	const dims, draws = 3, 40_000
	g, random := summary.NewTree(dims, 16, 1), rand.New(rand.NewPCG(1, 1))
	absorb(g, synth.Blobs(512, [][]float32{make([]float32, dims)}, 1, 1).X, func(vec.Matrix) {})
	x, near := vec.Matrix{Rows: 1, Cols: dims, Data: []float32{1, 0.5, -1}}, make([]knn.Neighbor, fan)
	knn.New(g.Nodes()).Nearest(near, x, fan)

	want, y := make([]float32, fan), make([]float32, dims)
	for k, n := range near {
		spread := math.Sqrt(float64(g.Variance(n.Index)) / dims)
		for range draws {
			for j, mean := range g.Nodes().Row(int(n.Index)) {
				y[j] = mean + float32(spread*random.NormFloat64())
			}
			want[k] += g.Count(n.Index) * float32(math.Exp(float64(-vec.SqDist(x.Data, y)/(2*edgeWidth(near)))))
		}
	}
	vec.Scale(want, 1/vec.Sum(want))
	if got := edgeWeights(g, near); vec.SqDist(got[:], want) > 1e-4 {
		t.Errorf("the weights are %v; sampling gives %v", got, want)
	}
}

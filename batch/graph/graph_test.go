package graph_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/internal/testkit/synth"
)

func uniform(n, width int, seed uint64) graph.Matrix {
	x, rng := vec.NewMatrix(n, width), rand.New(rand.NewPCG(seed, 0))
	for i := range x.Data {
		x.Data[i] = rng.Float32()
	}
	return x
}

func weightsOf(g *graph.Graph) graph.Matrix {
	identity := vec.NewMatrix(g.Len(), g.Len())
	for i := range g.Len() {
		identity.Row(i)[i] = 1
	}
	return g.Apply(identity)
}

func near(a, b, tolerance float32) bool { return math.Abs(float64(a-b)) <= float64(tolerance) }

func nystrom(t *testing.T, x, centers graph.Matrix) (g *graph.Graph, gamma float32) {
	kernel, err := graph.NewKernel(centers, 0)
	if err != nil {
		t.Fatal(err)
	}
	features, err := kernel.Features(x)
	if err != nil {
		t.Fatal(err)
	}
	return graph.Nystrom(features), kernel.Gamma
}

func constructors(t *testing.T, opt graph.Options) map[string]func(graph.Matrix) *graph.Graph {
	return map[string]func(graph.Matrix) *graph.Graph{
		"knn":        func(x graph.Matrix) *graph.Graph { return graph.KNN(x, opt) },
		"epsilon":    func(x graph.Matrix) *graph.Graph { return graph.Epsilon(x, 0, opt) },
		"b-matching": func(x graph.Matrix) *graph.Graph { return graph.BMatching(x, opt) },
		"hellinger":  func(x graph.Matrix) *graph.Graph { return graph.Hellinger(x, opt) },
		"anchor":     func(x graph.Matrix) *graph.Graph { return graph.NewAnchors(x.Slice(0, (x.Rows+3)/4), opt).Graph(x) },
		"nystrom": func(x graph.Matrix) *graph.Graph {
			g, _ := nystrom(t, x, x.Slice(0, (x.Rows+1)/2))
			return g
		},
	}
}

func TestEveryGraphIsSymmetricAndIgnoresScale(t *testing.T) {
	inputs := []graph.Matrix{uniform(120, 3, 1), uniform(60, 20, 2), uniform(1, 2, 3), uniform(3, 1, 4), vec.NewMatrix(40, 2)}
	for _, rule := range []graph.Weights{graph.Gaussian, graph.Binary, graph.Linear, graph.LAE} {
		for name, build := range constructors(t, graph.Options{Weights: rule}) {
			for _, x := range inputs {
				g, scaled := build(x), x.Clone()
				vec.Scale(scaled.Data, 1024)
				w := weightsOf(g)
				size := 1e-6 * vec.Dot(w.Data, w.Data)
				if !vec.Finite(w.Data) || vec.SqDist(w.Data, w.T().Data) > size || vec.SqDist(w.Data, weightsOf(build(scaled)).Data) > size {
					t.Errorf("%s, %s, %d × %d: not finite, symmetric and free of scale", name, rule, x.Rows, x.Cols)
				}
				for i, degree := range g.Degree {
					if !near(degree, vec.Sum(w.Row(i)), 1e-3*degree) || name != "nystrom" && slices.Min(w.Row(i)) < 0 {
						t.Fatalf("%s, %s, %d × %d: node %d has degree %v and weights %v", name, rule, x.Rows, x.Cols, i, degree, w.Row(i))
					}
				}
			}
		}
	}
}

func TestKNNAndEpsilonMatchBruteForce(t *testing.T) {
	x, want := uniform(80, 2, 1), vec.NewMatrix(80, 80)
	within := weightsOf(graph.Epsilon(x, 0.2, graph.Options{Weights: graph.Binary}))
	for i := range x.Rows {
		var others []graph.Neighbor
		for j := range x.Rows {
			dist := vec.SqDist(x.Row(i), x.Row(j))
			others = append(others, graph.Neighbor{Index: int32(j), Dist: dist})
			if (within.Row(i)[j] == 1) != (i != j && dist <= 0.04) {
				t.Errorf("epsilon: rows %d and %d, at %v, have weight %v", i, j, dist, within.Row(i)[j])
			}
		}
		slices.SortFunc(others, func(a, b graph.Neighbor) int { return cmp.Compare(a.Dist, b.Dist) })
		for _, n := range others[1:6] {
			half := float32(math.Exp(float64(-4*n.Dist/others[5].Dist))) / 2
			want.Row(i)[n.Index] += half
			want.Row(int(n.Index))[i] += half
		}
	}
	if off := vec.SqDist(weightsOf(graph.KNN(x, graph.Options{K: 5})).Data, want.Data); off > 1e-8 {
		t.Errorf("k-NN weights are off by %g", off)
	}
}

func TestBMatchingIsRegular(t *testing.T) {
	short := 0
	for _, degree := range graph.BMatching(uniform(600, 30, 1), graph.Options{K: 6, Weights: graph.Binary}).Degree {
		if degree > 6 {
			t.Fatalf("a node has %v edges", degree)
		} else if degree < 6 {
			short++
		}
	}
	if short > 6 {
		t.Errorf("%d nodes have fewer than 6 edges", short)
	}
}

// shortestMatching tries every way to pair the rows.
func shortestMatching(x graph.Matrix, rows []int) float64 {
	if len(rows) == 0 {
		return 0
	}
	best := math.Inf(1)
	for k := 1; k < len(rows); k++ {
		best = min(best, length(x, rows[0], rows[k])+shortestMatching(x, slices.Concat(rows[1:k], rows[k+1:])))
	}
	return best
}

func length(x graph.Matrix, i, j int) float64 {
	return math.Sqrt(float64(vec.SqDist(x.Row(i), x.Row(j))))
}

func TestBMatchingIsNearlyShortest(t *testing.T) {
	var got, best float64
	for seed := range uint64(30) {
		x := uniform(10, 2, seed)
		g := graph.BMatching(x, graph.Options{K: 1})
		for i := range x.Rows {
			partner, _ := g.Edges.Row(i)
			got += length(x, i, int(partner[0])) / 2
		}
		best += shortestMatching(x, []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9})
	}
	if got > 1.05*best {
		t.Errorf("total length %.2f; the shortest is %.2f", got, best)
	}
}

func TestLinearWeightsRebuildThePoint(t *testing.T) {
	corners := graph.Matrix{Rows: 3, Cols: 2, Data: []float32{0, 0, 1, 0, 0, 1}}
	points := graph.Matrix{Rows: 2, Cols: 2, Data: []float32{0.2, 0.5, 0.7, -0.3}}
	z := graph.NewAnchors(corners, graph.Options{Weights: graph.Linear}).Weigh(points)
	for i, want := range []float32{0.3, 0.2, 0.5, 0.3, 0.7, 0} {
		if got := z.At(i/3, i%3); !near(got, want, 0.02) {
			t.Errorf("point %d, anchor %d: weight %v, want %v", i/3, i%3, got, want)
		}
	}
}

func TestNystromOnAllPointsIsTheKernel(t *testing.T) {
	x := uniform(50, 4, 1)
	g, gamma := nystrom(t, x, x)
	for i, got := range weightsOf(g).Data {
		if want := float32(math.Exp(float64(-gamma * vec.SqDist(x.Row(i/50), x.Row(i%50))))); !near(got, want, 2e-3) {
			t.Fatalf("entry %d is %v, want %v", i, got, want)
		}
	}
}

func TestComponents(t *testing.T) {
	data := synth.Blobs(300, [][]float32{{0, 0}, {50, 0}, {0, 50}}, 1, 1)
	for name, g := range map[string]*graph.Graph{
		"knn":    graph.KNN(data.X, graph.Options{}),
		"anchor": graph.NewAnchors(data.X.Slice(0, 30), graph.Options{}).Graph(data.X),
	} {
		component, _ := g.Components()
		for i, c := range component {
			if first := slices.Index(data.Labels, data.Labels[i]); slices.Index(component, c) != first {
				t.Fatalf("%s: row %d is not in the component of row %d", name, i, first)
			}
		}
	}
}

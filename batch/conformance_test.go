package batch_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/wickml/wick/batch"
	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/vec"
)

type classifier func(x batch.Matrix, labels batch.Labels) (batch.Matrix, error)

// classifiers returns every method, on its defaults.
func classifiers() map[string]classifier {
	knn := func(x batch.Matrix) *graph.Graph { return graph.KNN(x, graph.Options{}) }
	kernel := func(x batch.Matrix, width float32) *graph.Kernel {
		return must(graph.NewKernel(graph.Centers(x, 0, 1), width))
	}
	manifold := func(x batch.Matrix) *batch.Manifold {
		return must(batch.NewManifold(x, knn(x), kernel(x, 0), batch.ManifoldOptions{}))
	}
	all := map[string]classifier{
		"gfhf":    func(x batch.Matrix, l batch.Labels) (batch.Matrix, error) { return batch.GFHF(knn(x), l) },
		"lgc":     func(x batch.Matrix, l batch.Labels) (batch.Matrix, error) { return batch.LGC(knn(x), l, 0) },
		"poisson": func(x batch.Matrix, l batch.Labels) (batch.Matrix, error) { return batch.Poisson(knn(x), l) },
		"gtam": func(x batch.Matrix, l batch.Labels) (batch.Matrix, error) {
			return batch.GTAM(knn(x), l, batch.GTAMOptions{})
		},
		"ldst": func(x batch.Matrix, l batch.Labels) (batch.Matrix, error) {
			return batch.LDST(knn(x), l, batch.GTAMOptions{})
		},
		"sparse-spectrum": func(x batch.Matrix, l batch.Labels) (batch.Matrix, error) {
			return must(batch.NewSpectrum(knn(x), 20)).Classify(l)
		},
	}
	for name, fit := range map[string]func(batch.Matrix, batch.Labels) (batch.Model, error){
		"nearest": batch.Nearest,
		"agr": func(x batch.Matrix, l batch.Labels) (batch.Model, error) {
			anchors := graph.NewAnchors(graph.Centers(x, 0, 1), graph.Options{})
			scores, err := batch.AGR(anchors.Graph(x), l, batch.AGROptions{})
			return batch.OnAnchors(anchors, scores), err
		},
		"laprls": func(x batch.Matrix, l batch.Labels) (batch.Model, error) { return manifold(x).LapRLS(l) },
		"lapsvm": func(x batch.Matrix, l batch.Labels) (batch.Model, error) { return manifold(x).LapSVM(l) },
		"pvm": func(x batch.Matrix, l batch.Labels) (batch.Model, error) {
			return must(batch.NewPVM(x, kernel(x, graph.Narrow), batch.ManifoldOptions{})).Fit(l)
		},
		"induction": func(x batch.Matrix, l batch.Labels) (batch.Model, error) {
			return batch.Induction(x, everyThird(x.Rows), l, graph.Options{})
		},
		"harmonic-mixtures": func(x batch.Matrix, l batch.Labels) (batch.Model, error) {
			return batch.HarmonicMixtures(x, knn(x), batch.NewMixture(x, graph.Centers(x, 0, 1)), l)
		},
		"eigenfunctions": func(x batch.Matrix, l batch.Labels) (batch.Model, error) {
			return batch.NewEigenfunctions(x, 0, 1).Fit(l)
		},
	} {
		all[name] = func(x batch.Matrix, l batch.Labels) (batch.Matrix, error) {
			model, err := fit(x, l)
			if err != nil {
				return batch.Matrix{}, err
			}
			return model(x), nil
		}
	}
	return all
}

func everyThird(n int) (rows []int) {
	for i := 0; i < n; i += 3 {
		rows = append(rows, i)
	}
	return rows
}

func TestEveryMethodSeparatesTwoGroupsAtAnyScale(t *testing.T) {
	for name, classify := range classifiers() {
		for _, scale := range []float32{1e-3, 1, 1e6} {
			x, truth := moons(100, 1)
			for i, class := range truth {
				x.Row(i)[0] += 20 * float32(class)
			}
			vec.Scale(x.Data, scale)
			labels, before := reveal(truth, 20, 50, 80, 120, 150, 180), x.Clone()
			scores := must(classify(x, labels))
			if e := errorRate(scores, truth); e > 0 {
				t.Errorf("%s at scale %g: error %.3f", name, scale, e)
			}
			if !slices.Equal(x.Data, before.Data) || !slices.Equal(scores.Data, must(classify(x, labels)).Data) {
				t.Errorf("%s changes its input, or its answers", name)
			}
		}
	}
}

func TestEveryMethodSurvivesDegenerateInput(t *testing.T) {
	line := func(values ...float32) batch.Matrix { return batch.Matrix{Rows: len(values), Cols: 1, Data: values} }
	for input, c := range map[string]struct {
		x      batch.Matrix
		labels batch.Labels
		want   []int // the first rows' classes, where they are beyond doubt
	}{
		"one point":        {line(3), reveal([]int{0}, 0), nil},
		"all labelled":     {line(1, 2, 8, 9), reveal([]int{0, 0, 1, 1}, 0, 1, 2, 3), []int{0, 0, 1, 1}},
		"identical points": {vec.NewMatrix(50, 3), reveal([]int{0, 0, 1}, 0, 1, 2), nil},
		"two vectors":      {line(slices.Repeat([]float32{1, 5}, 249)...), reveal([]int{0, 1}, 0, 1), slices.Repeat([]int{0, 1}, 249)},
		"an unused class":  {line(1, 2, 3, 8, 9), batch.Labels{Classes: 3, Rows: []int{0, 4}, Class: []int{0, 2}}, []int{0, 0}},
		"no trusted label": {line(1, 2, 3), batch.Labels{Classes: 2, Rows: []int{0}, Class: []int{1}, Weights: []float32{0}}, nil},
	} {
		for name, classify := range classifiers() {
			scores, err := classify(c.x, c.labels)
			if err != nil || scores.Rows != c.x.Rows || !vec.Finite(scores.Data) || errorRate(scores, c.want) > 0 {
				t.Errorf("%s, %s: error %v, scores %.2v", input, name, err, scores.Data[:min(len(scores.Data), 10)])
			}
		}
	}
}

func TestEveryMethodRefusesBadLabels(t *testing.T) {
	x, _ := moons(10, 1)
	for name, classify := range classifiers() {
		if _, err := classify(x, batch.Labels{}); !errors.Is(err, batch.ErrNoLabels) {
			t.Errorf("%s without labels: %v", name, err)
		}
		for _, labels := range []batch.Labels{
			{Classes: 1, Rows: []int{20}, Class: []int{0}},
			{Classes: 1, Rows: []int{0}, Class: []int{1}},
			{Classes: 1, Rows: []int{0, 0}, Class: []int{0, 0}},
			{Classes: 1, Rows: []int{0, 1}, Class: []int{0}},
			{Classes: 2, Rows: []int{0}, Class: []int{0}, Prior: []float32{1}},
			{Classes: 1, Rows: []int{0}, Class: []int{0}, Weights: []float32{-1}},
		} {
			if _, err := classify(x, labels); err == nil {
				t.Errorf("%s accepts %+v", name, labels)
			}
		}
	}
}

// On a long chain, scores that decay with distance underflow far from the labels.
func TestLabelsReachTheEndOfAChainButNotAnIsland(t *testing.T) {
	const n = 3000
	x := vec.NewMatrix(n+20, 1)
	for i := range x.Data {
		x.Data[i] = float32(i + i/n*1000)
	}
	for _, name := range []string{"gfhf", "lgc", "poisson", "gtam"} {
		scores := must(classifiers()[name](x, batch.Labels{Classes: 2, Rows: []int{0, 100}, Class: []int{0, 1}}))
		end, _ := batch.Decide(scores.Row(n - 1))
		island, _ := batch.Decide(scores.Row(n))
		if end != 1 || island != -1 {
			t.Errorf("%s: the chain's end has class %d, and the island %d", name, end, island)
		}
	}
}

func TestEstimatePrior(t *testing.T) {
	for counts, want := range map[[2]int]float32{{3, 1}: 0.5, {55, 45}: 0.5, {900, 100}: 0.9} {
		var labels batch.Labels
		for i := range counts[0] + counts[1] {
			labels.Add(i, min(i/counts[0], 1))
		}
		if got := labels.EstimatePrior()[0]; got > want || got < want-0.01 {
			t.Errorf("counts %v give a prior of %v, want %v", counts, got, want)
		}
	}
}

package batch_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/wickml/wick/batch"
	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/vec"
)

// These tests repeat the papers' experiments. With -v they print their figures.

var full = flag.Bool("full", false, "run the papers' experiments at full size")

func size(t *testing.T, quick, whole int) int {
	if testing.Short() {
		t.Skip("an experiment")
	}
	if *full {
		return whole
	}
	return quick
}

// dollarSign returns points on an S-shaped sheet and a flat one through it, and a target that is smooth on each.
func dollarSign(n int, rng *rand.Rand) (x batch.Matrix, y []float32) {
	for range n {
		depth, angle := rng.Float32(), 1.5*math.Pi*rng.Float64()
		sin, cos := math.Sincos(angle)
		var across, up, value float64
		switch {
		case rng.Float64() < 6/(6+3*math.Pi):
			up = 6*rng.Float64() - 3
			value = 13 + up + rng.NormFloat64()
		case rng.IntN(2) == 0:
			across, up, value = cos, sin+1, angle
		default:
			across, up, value = -cos, -sin-1, 3*math.Pi-angle
		}
		x.Append([]float32{float32(across), depth, float32(up)})
		y = append(y, float32(value+0.1*rng.NormFloat64()))
	}
	return x, y
}

// surfaceHelix returns points on a toroidal helix, of class 1, and on a plane through it, of class 0.
func surfaceHelix(n int, rng *rand.Rand) (x batch.Matrix, y []float32) {
	for i := range n {
		p := []float64{8*rng.Float64() - 4, 8*rng.Float64() - 4, 0}
		if angle := 2 * math.Pi * rng.Float64(); i%2 == 1 {
			radius := 2 + math.Cos(8*angle)
			p = []float64{radius * math.Cos(angle), radius * math.Sin(angle), math.Sin(8 * angle)}
		}
		x.Append([]float32{float32(p[0]), float32(p[1]), float32(p[2])})
		y = append(y, float32(i%2))
	}
	return x, y
}

// Figure 1 of Zhu, Goldberg and Khot (2009). The two baselines get the best of four kernel widths, chosen
// by their test error; the Hellinger graph has the narrow kernel on its cover that replay gives it.
func TestCrossingManifolds(t *testing.T) {
	const unlabelled, labelled = 20000, 40
	trials := size(t, 1, 10)
	for _, set := range []struct {
		name     string
		draw     func(int, *rand.Rand) (batch.Matrix, []float32)
		classify bool
	}{{"dollar sign, mean squared error", dollarSign, false}, {"surface-helix, error in percent", surfaceHelix, true}} {
		losses := map[string][][]float64{"labels alone": nil, "k-NN": nil, "Hellinger": nil}
		for trial := range trials {
			rng := rand.New(rand.NewPCG(uint64(trial), 0))
			x, y := set.draw(labelled+unlabelled, rng)
			testX, testY := set.draw(unlabelled, rng)
			centers := graph.Centers(x, 1000, 1)
			hellinger := graph.Hellinger(x, graph.Options{})
			for name, g := range map[string]*graph.Graph{"labels alone": nil, "k-NN": graph.KNN(x, graph.Options{}), "Hellinger": hellinger} {
				centers, widths := centers, []float32{0.6, 1, 2, 4}[:size(t, 1, 4)]
				if name == "Hellinger" {
					centers, widths = vec.Select(x, g.Cover), widths[:1]
				}
				for w, width := range widths {
					m := must(batch.NewManifold(x, g, must(graph.NewKernel(centers, width)), batch.ManifoldOptions{}))
					if trial == 0 {
						losses[name] = append(losses[name], nil)
					}
					losses[name][w] = append(losses[name][w], testLoss(m, y[:labelled], testX, testY, set.classify))
				}
			}
		}
		means := map[string]float64{}
		for _, name := range []string{"labels alone", "k-NN", "Hellinger"} {
			best := slices.MinFunc(losses[name], func(a, b []float64) int { return int(math.Copysign(1, stat.Mean(a, nil)-stat.Mean(b, nil))) })
			means[name] = stat.Mean(best, nil)
			t.Logf("%s: %-12s %6.2f ± %.2f", set.name, name, means[name], stat.PopStdDev(best, nil))
		}
		if means["Hellinger"] > 0.7*min(means["k-NN"], means["labels alone"]) {
			t.Errorf("%s: the Hellinger graph does not clearly win", set.name)
		}
	}
}

// testLoss trains LapSVM or LapRLS on the first rows, whose values are y.
func testLoss(m *batch.Manifold, y []float32, testX batch.Matrix, testY []float32, classify bool) float64 {
	var labels batch.Labels
	if !classify {
		for i := range y {
			labels.Add(i, 0)
		}
		got := must(m.Regress(batch.Targets{Rows: labels.Rows, Values: y}))(testX)
		return float64(vec.SqDist(got.Data, testY)) / float64(len(testY))
	}
	for i, v := range y {
		labels.Add(i, int(v))
	}
	truth := make([]int, len(testY))
	for i, v := range testY {
		truth[i] = int(v)
	}
	return 100 * errorRate(must(m.LapSVM(labels))(testX), truth)
}

// Figure 3 of Zhu, Goldberg and Khot (2009): f = -ψ5 - 1.3 ψ8 + ψ63 on a ring.
func TestRingRecovery(t *testing.T) {
	const n = 1024
	trials, edges := size(t, 20, 100), make([]graph.Edge, n)
	for i := range edges {
		edges[i] = graph.Edge{From: i, To: (i + 1) % n, Weight: 1}
	}
	spectrum, f := must(batch.NewSpectrum(graph.FromEdges(n, edges), n)), make([]float32, n)
	for i := range f {
		psi := spectrum.Vectors.Row(i)
		f[i] = -psi[4] - 1.3*psi[7] + psi[62]
	}
	for labels := size(t, 50, 1); labels <= size(t, 50, 60); labels++ {
		rng, misses := rand.New(rand.NewPCG(uint64(labels), 0)), make([]float64, trials)
		for trial := range misses {
			targets := batch.Targets{Rows: rng.Perm(n)[:labels]}
			for _, row := range targets.Rows {
				targets.Values = append(targets.Values, f[row])
			}
			misses[trial] = math.Sqrt(float64(vec.SqDist(must(spectrum.Regress(targets)).Data, f) / vec.Dot(f, f)))
		}
		slices.Sort(misses)
		recovered, _ := slices.BinarySearch(misses, 1e-4)
		t.Logf("%2d labels: %3d of %d recovered, median error %.1e", labels, recovered, trials, misses[trials/2])
		if labels == 50 && 100*recovered < 95*trials {
			t.Error("too few recovered")
		}
	}
}

// digits returns the bundled MNIST images, as 48 principal components at unit length, and their classes.
func digits(t *testing.T) (x batch.Matrix, truth []int) {
	set := must(dataset.Sample())
	t.Cleanup(func() { _ = set.Close() })
	pixels := vec.NewMatrix(set.Len(), set.Info.Width)
	for i, class := range set.Class {
		set.X(i).CopyTo(pixels.Row(i))
		truth = append(truth, int(class))
	}
	mean, basis, _ := linalg.PCA(pixels, 48, 1)
	x = vec.NewMatrix(pixels.Rows, basis.Cols)
	for i := range x.Rows {
		vec.Axpy(pixels.Row(i), -1, mean)
	}
	vec.Mul(x, pixels, basis)
	for i := range x.Rows {
		vec.Scale(x.Row(i), float32(1/math.Sqrt(float64(vec.Dot(x.Row(i), x.Row(i))))))
	}
	return x, truth
}

// Table 1 of Liu, Wang and Chang (2012), on lists of 1,500 digits. Two thirds of the first 100 are the digit
// asked for, and a fifth of the rest; the others are any other digits.
func TestRerankDigits(t *testing.T) {
	lists, precision := size(t, 10, 100), map[batch.Ranker]float64{}
	x, truth := digits(t)
	rankers := []batch.Ranker{batch.ByVisualRank, batch.ByLGC, batch.ByGTAM, batch.ByLDST}
	for list := range lists {
		rng, digit := rand.New(rand.NewPCG(uint64(list), 0)), list%10
		var right, wrong []int
		for _, row := range rng.Perm(x.Rows) {
			if truth[row] == digit {
				right = append(right, row)
			} else {
				wrong = append(wrong, row)
			}
		}
		rows := slices.Concat(right[:67], wrong[:33], right[67:347], wrong[33:1153])
		for _, part := range [][]int{rows[:100], rows[100:]} {
			rng.Shuffle(len(part), func(a, b int) { part[a], part[b] = part[b], part[a] })
		}
		g := graph.KNN(vec.Select(x, rows), graph.Options{})
		for _, by := range rankers {
			order, _, err := batch.Rerank(g, 60, by)
			for _, i := range must(order, err)[:100] {
				if truth[rows[i]] == digit {
					precision[by] += 0.01 / float64(lists)
				}
			}
		}
	}
	for _, by := range rankers {
		t.Logf("precision at 100, from 0.670: %-10s %.3f", by, precision[by])
		if precision[by] <= 0.67 || by == batch.ByLDST && precision[by] < 0.87 {
			t.Errorf("%s gains too little", by)
		}
	}
}

// A fifth of 300 labels are changed to another digit.
func TestDiagnoseDigits(t *testing.T) {
	trials := size(t, 2, 10)
	x, truth := digits(t)
	for kind, g := range map[string]*graph.Graph{"k-NN": graph.KNN(x, graph.Options{}), "anchor": anchorGraph(x, 0)} {
		var flagged, found float64
		for trial := range trials {
			rng := rand.New(rand.NewPCG(uint64(trial), 0))
			labels := reveal(truth, rng.Perm(x.Rows)[:300]...)
			for i := range 60 {
				labels.Class[i] = (labels.Class[i] + 1 + rng.IntN(9)) % 10
			}
			for i, d := range must(batch.Diagnose(g, labels, batch.DiagnoseOptions{})) {
				if d.Flagged {
					flagged++
					if i < 60 {
						found++
					}
				}
			}
		}
		f1 := 2 * found / (flagged + 60*float64(trials))
		t.Logf("%s graph: precision %.3f, F1 %.3f", kind, found/flagged, f1)
		if f1 < 0.88 {
			t.Errorf("%s graph: F1 is too low", kind)
		}
	}
}

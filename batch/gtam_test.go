package batch_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/wickml/wick/batch"
	"github.com/wickml/wick/batch/graph"
)

// denseSearch is the papers' greedy search, with the matrix A = P L P + mu (P - I)² written out.
type denseSearch struct {
	a, p, degree, y *mat.Dense
	taken           []int
}

func newDenseSearch(t *testing.T, g *graph.Graph, labels batch.Labels, mu float64) *denseSearch {
	w, i, p := weightsOf(g), eye(g.Len()), propagation(t, g, mu)
	l, off := plus(i, -1, mul(sums(w, -0.5), w, sums(w, -0.5))), plus(p, -1, i)
	return &denseSearch{plus(mul(p, l, p), mu, mul(off, off)), p, sums(w, 1), labelMatrix(g.Len(), labels), slices.Clone(labels.Rows)}
}

func (s *denseSearch) normalized() *mat.Dense {
	dy := mul(s.degree, s.y)
	vy := mul(dy, sums(dy.T(), -1))
	vy.Scale(1/float64(s.y.RawMatrix().Cols), vy)
	return vy
}

// set gives value to the allowed entry of Y at which sign times the gradient is smallest.
func (s *denseSearch) set(value, sign float64, allowed func(i, j int) bool) {
	gradient, least, row, class := mul(s.a, s.normalized()), math.Inf(1), 0, 0
	n, c := gradient.Dims()
	for i := range n {
		for j := range c {
			if v := sign * gradient.At(i, j); allowed(i, j) && v < least {
				least, row, class = v, i, j
			}
		}
	}
	s.y.Set(row, class, value)
	s.taken = append(s.taken, row)
}

func (s *denseSearch) add() {
	s.set(1, 1, func(i, _ int) bool { return !slices.Contains(s.taken, i) })
}

func (s *denseSearch) remove() {
	s.set(0, -1, func(i, j int) bool { return i < 12 && s.y.At(i, j) == 1 })
}

func TestGTAMAndLDSTMatchTheirFormulas(t *testing.T) {
	onRandomGraphs(t, func(t *testing.T, _ batch.Matrix, g *graph.Graph, labels batch.Labels) {
		for swaps, method := range map[int]func(*graph.Graph, batch.Labels, batch.GTAMOptions) (batch.Matrix, error){0: batch.GTAM, 3: batch.LDST} {
			s := newDenseSearch(t, g, labels, 0.1)
			for range swaps {
				s.remove()
				s.add()
			}
			if swaps > 0 { // GTAM may label a node again that has lost its label
				s.taken = slices.DeleteFunc(s.taken, func(i int) bool { return mat.Sum(s.y.RowView(i)) == 0 })
			}
			for range 10 {
				s.add()
			}
			got := must(method(g, labels, batch.GTAMOptions{Mu: 0.1, Growth: 1e-9, Limit: 10, Swaps: swaps}))
			checkClose(t, got, mul(s.p, s.normalized()), 1e-3)
		}
	})
}

// The three conditions of Figure 1 in Liu, Wang and Chang (2012).
func TestHardTwoMoons(t *testing.T) {
	const n = 300
	for seed := range uint64(5) {
		x, truth := moons(n, seed)
		withOutliers := x.Clone()
		for _, p := range [][]float32{{2.6, 0.9}, {2.65, 0.95}, {2.55, 1}} {
			withOutliers.Append(p)
		}
		onOutlier := reveal(truth, 150)
		onOutlier.Add(2*n, 1)
		twoWrong := reveal(truth, 30, 110, 190, 270, n+30, n+110, n+190, n+270)
		twoWrong.Class[1], twoWrong.Class[6] = 1, 0

		for name, c := range map[string]struct {
			x      batch.Matrix
			labels batch.Labels
		}{
			"label on an outlier": {withOutliers, onOutlier},
			"unbalanced labels":   {x, reveal(truth, 150, n+10, n+40, n+70, n+100, n+130, n+160, n+190, n+220, n+250, n+280)},
			"two of eight wrong":  {x, twoWrong},
		} {
			for kind, g := range map[string]*graph.Graph{"knn": graph.KNN(c.x, graph.Options{}), "anchor": anchorGraph(c.x, 0)} {
				if e := errorRate(must(batch.LDST(g, c.labels, batch.GTAMOptions{})), truth); e > 0.01 {
					t.Errorf("%s, %s graph, seed %d: LDST's error is %.3f", name, kind, seed, e)
				}
			}
			if e := errorRate(must(batch.Nearest(c.x, c.labels))(c.x), truth); e < 0.1 {
				t.Errorf("%s is not hard: the nearest label's error is %.3f", name, e)
			}
		}
	}
}

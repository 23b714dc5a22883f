package boost

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// mostRounds bounds the trees of a stored model.
const mostRounds = 256

const (
	// More or longer steps than these overfit a few hundred labels.
	rounds = 40
	rate   = 0.2
	// Each tree sees this share of the rows, drawn afresh (Friedman, 2002).
	rowShare = 0.6
	// leastLeaf is the least weight of labels on either side of a cut.
	leastLeaf = 5
	// penalty shrinks the step of a leaf whose loss has little curvature.
	penalty = 1
)

// Candidates is about the number of cuts that are tried, unless there are more features.
const Candidates = 256

type cut struct {
	feature   int32
	threshold float32
}

// Fit boosts trees on the rows of x.
func Fit(x vec.Matrix, class []int32, weight []float32, classes int, seed uint64) *Model {
	g := &grower{Model: &Model{steps: vec.Matrix{Cols: classes}}, classes: classes, weight: weight}
	g.findCuts(x)
	logits, random := vec.NewMatrix(x.Rows, num.Padded(classes)), rand.New(rand.NewPCG(seed, 0))
	g.residuals, g.curvatures = vec.NewMatrix(x.Rows, classes), vec.NewMatrix(x.Rows, classes)
	g.sums = vec.NewMatrix(2*cuts*(classes+1), g.above.Cols)
	g.gains = make([]float32, g.above.Cols)
	var rows []int32
	for round := range rounds {
		chances := logits.Clone()
		num.Softmax(chances, classes)
		rows = rows[:0]
		for i := range x.Rows {
			if random.Float32() >= rowShare {
				continue
			}
			rows = append(rows, int32(i))
			for k, p := range chances.Row(i)[:classes] {
				g.residuals.Row(i)[k], g.curvatures.Row(i)[k] = -weight[i]*p, weight[i]*p*(1-p)
			}
			g.residuals.Row(i)[class[i]] += weight[i]
		}
		g.features, g.thresholds = append(g.features, make([]int32, cuts)...), append(g.thresholds, make([]float32, cuts)...)
		g.measure(0, rows)
		g.grow(0, rows)
		last := Model{g.features[round*cuts:], g.thresholds[round*cuts:], g.steps.Slice(round*leaves, g.steps.Rows)}
		for i := range x.Rows {
			vec.Axpy(logits.Row(i)[:classes], 1, last.steps.Row(last.leaf(0, x.Row(i))))
		}
	}
	return g.Model
}

type grower struct {
	*Model
	classes int
	weight  []float32

	cuts  []cut
	above vec.Matrix // a row a point, a column a cut: 1 if the point goes to its second side

	residuals, curvatures vec.Matrix // of the loss, a row a point
	// sums has, for each node, a row for each class and one for the weight: their sums
	// over the node's points that lie above each cut. The last column is for all of them.
	sums           vec.Matrix
	gains, factors []float32 // scratch
}

// findCuts places cuts between the distinct values at even quantiles of each feature.
func (g *grower) findCuts(x vec.Matrix) {
	const mostForOne = 24
	columns, each := x.T(), num.Clamp(Candidates/x.Cols, 2, mostForOne)
	for j := range columns.Rows {
		column := columns.Row(j)
		slices.Sort(column)
		for q := range each {
			// A quantile at the top value has no cut above it, so it takes the one below.
			low := column[(q+1)*len(column)/(each+1)]
			next := slices.IndexFunc(column, func(v float32) bool { return v > low || v == column[len(column)-1] })
			if next == 0 {
				break
			}
			c := cut{int32(j), min(column[next-1]/2+column[next]/2, math.Nextafter32(column[next], column[next-1]))}
			if len(g.cuts) == 0 || g.cuts[len(g.cuts)-1] != c {
				g.cuts = append(g.cuts, c)
			}
		}
	}
	g.above = vec.NewMatrix(x.Rows, num.Padded(len(g.cuts)+1))
	for i := range x.Rows {
		row, values := g.above.Row(i), x.Row(i)
		for k, c := range g.cuts {
			if values[c.feature] > c.threshold {
				row[k] = 1
			}
		}
		row[len(row)-1] = 1
	}
}

func (g *grower) sumsOf(node int) vec.Matrix {
	return g.sums.Slice(node*(g.classes+1), (node+1)*(g.classes+1))
}

// measure sets a node's sums.
func (g *grower) measure(node int, rows []int32) {
	sums := g.sumsOf(node)
	clear(sums.Data)
	g.factors = num.Resized(g.factors, len(rows))
	for k := range sums.Rows {
		if k == g.classes-1 { // a point's residuals sum to zero
			for other := range k {
				vec.Axpy(sums.Row(k), -1, sums.Row(other))
			}
			continue
		}
		for i, row := range rows {
			if g.factors[i] = g.weight[row]; k < g.classes {
				g.factors[i] = g.residuals.Data[int(row)*g.classes+k]
			}
		}
		vec.Combine(sums.Row(k), g.above, rows, g.factors)
	}
}

// grow makes the part of the last tree from a node down, whose sums are set.
func (g *grower) grow(node int, rows []int32) {
	if node >= cuts {
		g.addLeaf(rows)
		return
	}
	c, below := cut{0, math.MaxFloat32}, len(rows)
	if best := g.bestCut(g.sumsOf(node)); best >= 0 {
		c, below = g.cuts[best], 0
		for i, row := range rows {
			if g.above.Row(int(row))[best] == 0 {
				rows[i], rows[below] = rows[below], row
				below++
			}
		}
	}
	at := len(g.features) - cuts + node
	g.features[at], g.thresholds[at] = c.feature, c.threshold
	sides := [2][]int32{rows[:below], rows[below:]}
	if first := 2*node + 1; first < cuts { // the larger side's sums are the rest
		small := min(1, 2*below/max(len(rows), 1))
		g.measure(first+small, sides[small])
		large := g.sumsOf(first + 1 - small)
		copy(large.Data, g.sumsOf(node).Data)
		vec.Axpy(large.Data, -1, g.sumsOf(first+small).Data)
	}
	g.grow(2*node+1, sides[0])
	g.grow(2*node+2, sides[1])
}

// bestCut returns the cut that most lowers the squared residuals, or -1. It spoils nothing.
// With n the weight, s the residuals' sum, and a marking the side above, the gain is
// |s_a - s n_a/n|² n / (n_a (n - n_a)).
func (g *grower) bestCut(sums vec.Matrix) int {
	last, weights := sums.Cols-1, sums.Row(g.classes)
	total := weights[last]
	if total < 2*leastLeaf {
		return -1
	}
	clear(g.gains)
	g.factors = num.Resized(g.factors, sums.Cols)
	for k := range g.classes {
		copy(g.factors, sums.Row(k))
		vec.Axpy(g.factors, -sums.Row(k)[last]/total, weights)
		vec.AddSqDiff(g.gains, g.factors, 0)
	}
	best, most := -1, float32(0)
	for k, n := range weights[:len(g.cuts)] {
		if size := n * (total - n); g.gains[k] > most*size && n >= leastLeaf && total-n >= leastLeaf {
			best, most = k, g.gains[k]/size
		}
	}
	return best
}

// addLeaf takes a damped Newton step for each class.
func (g *grower) addLeaf(rows []int32) {
	step, curvature := make([]float32, g.classes), make([]float32, g.classes)
	g.factors = num.Resized(g.factors, len(rows))
	num.Fill(g.factors, 1)
	vec.Combine(step, g.residuals, rows, g.factors)
	vec.Combine(curvature, g.curvatures, rows, g.factors)
	for k := range step {
		step[k] *= rate * float32(g.classes-1) / float32(g.classes) / (curvature[k] + penalty)
	}
	g.steps.Append(step)
}

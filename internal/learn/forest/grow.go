package forest

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// Problem is a set of labelled vectors.
type Problem struct {
	X       vec.Matrix
	Class   []int32
	Classes int
	Use     []bool // whether each may be learned from
}

// mostTries bounds the cuts tried at a node, and so the cost on wide vectors.
const mostTries = 28

// Grow returns a forest of the given number of trees, a multiple of [Folds], and
// the importance of each feature: how much purer its cuts made the classes.
func Grow(p Problem, trees int, seed uint64) (*Forest, []float32) {
	columns := p.X.T()
	var byClass []int32
	for i, use := range p.Use {
		if use {
			byClass = append(byClass, int32(i))
		}
	}
	slices.SortStableFunc(byClass, func(a, b int32) int { return int(p.Class[a] - p.Class[b]) })
	growers := make([]grower, trees)
	vec.Parallel(trees, 1, func(tree, _ int) {
		rows := slices.DeleteFunc(slices.Clone(byClass), func(i int32) bool { return int(i)%Folds == tree%Folds })
		g := grower{
			class: p.Class, columns: columns, random: *rand.NewPCG(seed, uint64(tree)),
			importance: make([]float32, p.X.Cols), nodes: make([]node, 1, len(rows)+1), spare: make([]int32, len(rows)),
			tries:    min(p.X.Cols, mostTries, int(1.5*num.Sqrt(float32(p.X.Cols)))+1),
			features: num.Spread(p.X.Cols, p.X.Cols),
		}
		g.grow(0, rows, len(g.features))
		growers[tree] = g
	})
	f, importance := new(Forest), make([]float32, p.X.Cols)
	for _, g := range growers {
		base := int32(len(f.nodes))
		f.roots = append(f.roots, base)
		for _, n := range g.nodes {
			if n.feature >= 0 {
				n.next += base
			}
			f.nodes = append(f.nodes, n)
		}
		vec.Axpy(importance, 1, g.importance)
	}
	return f, importance
}

// grower grows one tree. The rows of each node stay in order of class.
type grower struct {
	class      []int32
	columns    vec.Matrix
	random     rand.PCG
	tries      int
	features   []int // those tried in the node being cut come first, and those known to be constant there last
	nodes      []node
	importance []float32
	ends       []int // of each class among the rows of the node being cut
	spare      []int32
}

// grow grows the subtree of some rows, in which only so many of the features may vary.
func (g *grower) grow(at int, rows []int32, varying int) {
	best := g.bestCut(rows, &varying)
	if best.feature < 0 {
		g.nodes[at] = best
		return
	}
	column, n := g.columns.Row(int(best.feature)), 0
	for i, row := range rows {
		rows[n], g.spare[i-n] = row, row
		n += 1 - above(column[row], best.threshold)
	}
	copy(rows[n:], g.spare)
	best.next = int32(len(g.nodes))
	g.nodes[at] = best
	g.nodes = append(g.nodes, node{}, node{})
	g.grow(int(best.next), rows[:n], varying)
	g.grow(int(best.next)+1, rows[n:], varying)
}

// bestCut returns the best of a few random cuts by Gini impurity, or a leaf if
// the rows have one class or cannot be told apart. It sets aside the features that it finds constant.
func (g *grower) bestCut(rows []int32, varying *int) node {
	best := node{feature: -1}
	var before, purest float32
	g.ends = g.ends[:0]
	for start, end, most := 0, 0, 0; end < len(rows); start = end {
		class := g.class[rows[start]]
		for end < len(rows) && g.class[rows[end]] == class {
			end++
		}
		if end-start > most {
			best.next, most = class, end-start
		}
		g.ends, before = append(g.ends, end), before+float32(end-start)*float32(end-start)/float32(len(rows))
	}
	for tried, drawn := 0, 0; len(g.ends) > 1 && tried < *varying && tried < g.tries && drawn < g.tries+2*g.columns.Rows; drawn++ {
		chance := dice(g.random.Uint64())
		place := tried + chance.roll(*varying-tried)
		feature := g.features[place]
		column := g.columns.Row(feature)
		threshold, ok, constant := g.threshold(column, rows, chance)
		if constant {
			*varying--
			g.features[place], g.features[*varying] = g.features[*varying], feature
		}
		if !ok {
			continue
		}
		g.features[place], g.features[tried] = g.features[tried], feature
		tried++
		if purity := g.purity(column, rows, threshold); purity > purest {
			best, purest = node{feature: int32(feature), threshold: threshold}, purity
		}
	}
	if best.feature >= 0 {
		// A cut among few rows gains about 1 by chance alone.
		g.importance[best.feature] += max(0, purest-before-2)
	}
	return best
}

// dice makes several small draws from one random word.
type dice uint64

// roll returns a number below n.
func (d *dice) roll(n int) int {
	high, low := bits.Mul64(uint64(*d), uint64(n))
	*d = dice(low)
	return int(high)
}

// threshold draws a value between those of two rows of different classes, where
// a boundary must lie. Unlike a draw from the whole range, an outlier cannot
// steer it.
func (g *grower) threshold(column []float32, rows []int32, chance dice) (threshold float32, ok, constant bool) {
	a, start, k := chance.roll(len(rows)), 0, 0
	for ; g.ends[k] <= a; k++ {
		start = g.ends[k]
	}
	value, own := column[rows[a]], rows[start:g.ends[k]]
	others := len(rows) - len(own)
	// The rows of other classes run from the end of its own, round to its start.
	from := g.ends[k] + chance.roll(others)
	parts := [3][]int32{rows[min(from, len(rows)):], rows[:start], rows[g.ends[k]:min(from, len(rows))]}
	if from -= len(rows); from >= 0 {
		parts[0], parts[1], parts[2] = rows[from:start], parts[2], rows[:from]
	}
	for _, part := range &parts {
		for _, b := range part {
			if other := column[b]; other != value {
				const steps = 1 << 12
				low, high, share := min(value, other), max(value, other), (float32(chance.roll(steps))+0.5)/steps
				if threshold = low*(1-share) + high*share; threshold < low || threshold >= high {
					threshold = low
				}
				return threshold, true, false
			}
		}
	}
	return 0, false, !slices.ContainsFunc(own, func(b int32) bool { return column[b] != value })
}

// purity returns the sum over both sides of squared class counts over size.
func (g *grower) purity(column []float32, rows []int32, threshold float32) float32 {
	var size, left, right, start int
	for _, end := range g.ends {
		n := 0
		for _, row := range rows[start:end] {
			n += above(column[row], threshold)
		}
		size, left, right, start = size+n, left+(end-start-n)*(end-start-n), right+n*n, end
	}
	return float32(left)/float32(len(rows)-size) + float32(right)/float32(size)
}

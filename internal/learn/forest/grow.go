package forest

import (
	"math"
	"math/rand/v2"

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
	growers := make([]grower, trees)
	vec.Parallel(trees, 1, func(tree, _ int) {
		g := &growers[tree]
		*g = grower{
			Problem: p, columns: columns, random: rand.New(rand.NewPCG(seed, uint64(tree))),
			importance: make([]float32, p.X.Cols), nodes: make([]node, 1),
			tries: min(p.X.Cols, mostTries, int(2*float32(math.Sqrt(float64(p.X.Cols)))+1)),
			all:   make([]int32, p.Classes), left: make([]int32, p.Classes),
		}
		var rows []int32
		for i, use := range p.Use {
			if use && i%Folds != tree%Folds {
				rows = append(rows, int32(i))
			}
		}
		g.features = num.Spread(p.X.Cols, p.X.Cols)
		g.grow(0, rows, len(g.features))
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

type grower struct {
	Problem
	columns    vec.Matrix
	random     *rand.Rand
	tries      int
	features   []int // those that are known to be constant in the node being cut come last
	nodes      []node
	importance []float32
	all, left  []int32 // counts by class; zero between uses
	present    []int32 // the classes in the node being cut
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
		if column[row] <= best.threshold {
			rows[i], rows[n] = rows[n], row
			n++
		}
	}
	best.next = int32(len(g.nodes))
	g.nodes[at] = best
	g.nodes = append(g.nodes, node{}, node{})
	g.grow(int(best.next), rows[:n], varying)
	g.grow(int(best.next)+1, rows[n:], varying)
}

// bestCut returns the best of a few random cuts by Gini impurity, or a leaf if
// the rows have one class or cannot be told apart. It sets aside the features that it finds constant.
func (g *grower) bestCut(rows []int32, varying *int) node {
	g.present = g.present[:0]
	for _, row := range rows {
		class := g.Class[row]
		if g.all[class]++; g.all[class] == 1 {
			g.present = append(g.present, class)
		}
	}
	best := node{feature: -1}
	var before, purest float32
	for _, class := range g.present {
		before += float32(g.all[class]) * float32(g.all[class]) / float32(len(rows))
		if g.all[class] > g.all[best.next] {
			best.next = class
		}
	}
	for tried, drawn := 0, 0; len(g.present) > 1 && *varying > 0 && tried < g.tries && drawn < g.tries+2*g.X.Cols; drawn++ {
		place := g.random.IntN(*varying)
		feature := g.features[place]
		column := g.columns.Row(feature)
		threshold, ok, constant := g.threshold(column, rows)
		if constant {
			*varying--
			g.features[place], g.features[*varying] = g.features[*varying], feature
		}
		if !ok {
			continue
		}
		tried++
		if purity := g.purity(column, rows, threshold); purity > purest {
			best, purest = node{feature: int32(feature), threshold: threshold}, purity
		}
	}
	if best.feature >= 0 {
		// A cut among few rows gains about 1 by chance alone.
		g.importance[best.feature] += max(0, purest-before-2)
	}
	for _, class := range g.present {
		g.all[class] = 0
	}
	return best
}

// threshold draws a value between those of two rows of different classes, where
// a boundary must lie. Unlike a draw from the whole range, an outlier cannot
// steer it.
func (g *grower) threshold(column []float32, rows []int32) (threshold float32, ok, constant bool) {
	a, start := rows[g.random.IntN(len(rows))], g.random.IntN(len(rows))
	value, constant := column[a], true
	for _, part := range [2][]int32{rows[start:], rows[:start]} {
		for _, b := range part {
			if column[b] == value { // mostly so in a sparse column, so it is asked first
				continue
			}
			if constant = false; g.Class[b] != g.Class[a] {
				low, high := min(value, column[b]), max(value, column[b])
				share := g.random.Float32()
				return num.Clamp(low*(1-share)+high*share, low, math.Nextafter32(high, low)), true, false
			}
		}
	}
	return 0, false, constant
}

// purity returns the sum over both sides of squared class counts over size.
func (g *grower) purity(column []float32, rows []int32, threshold float32) float32 {
	for _, row := range rows {
		var below int32
		if column[row] <= threshold {
			below = 1
		}
		g.left[g.Class[row]] += below
	}
	var size, left, right float32
	for _, class := range g.present {
		l, r := float32(g.left[class]), float32(g.all[class]-g.left[class])
		size, left, right = size+l, left+l*l, right+r*r
		g.left[class] = 0
	}
	return left/size + right/(float32(len(rows))-size)
}

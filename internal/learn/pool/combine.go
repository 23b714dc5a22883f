package pool

import (
	"math"
	"slices"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// Answer is the classes with the highest pooled scores, best first, and their shares of
// all the scores. Where there are no more, the class is -1.
type Answer struct {
	Class [3]int32
	Share [3]float32
}

// ShareOf returns a class's share or, if it is not among the three, the most that it can be.
func (a *Answer) ShareOf(class int32) float32 {
	if k := slices.Index(a.Class[:], class); k >= 0 {
		return a.Share[k]
	}
	return num.Clamp(1-a.Share[0]-a.Share[1]-a.Share[2], 0, a.Share[2])
}

// Complete fills the places of an answer that too few classes had a score for.
func (a *Answer) Complete(classes [3]int32) {
	for k := 0; k < len(classes) && a.Class[0] >= 0 && a.Class[2] < 0; k++ {
		if !slices.Contains(a.Class[:], classes[k]) {
			a.Class[slices.Index(a.Class[:], -1)] = classes[k]
		}
	}
}

// Ask says which weights a point is to be answered with.
type Ask struct {
	*Weights
	View View
}

// A Scorer sets a source's scores for some of the points, given by their places. It has
// a matrix of zeros for each variant, or one without rows for a variant that is not wanted.
type Scorer func(source int, points []int, dst []vec.Matrix)

// Combiner pools scores. It holds only scratch memory.
type Combiner struct {
	sum        vec.Matrix
	scores     []vec.Matrix
	open, rows []int
	best       []int32
	leads      []float32
}

// Combine sets the answer of each point among the given number of classes. It asks the
// sources in turn, and no more of them once those that are left could not change the class.
func (c *Combiner) Combine(dst []Answer, asks []Ask, classes int, score Scorer) {
	num.Zeroed(&c.sum, len(dst), num.Padded(classes))
	c.open, c.best, c.leads = c.open[:0], num.Resized(c.best, len(dst)), num.Resized(c.leads, len(dst))
	for i := range dst {
		c.open = append(c.open, i)
	}
	stages := asks[0].stages
	c.scores = num.Resized(c.scores, stages[len(stages)-1])
	for source := 0; source < len(stages)-1 && len(c.open) > 0; source++ {
		c.rows = c.rows[:0]
		for _, i := range c.open {
			if asks[i].own[asks[i].View][source] > 0 {
				c.rows = append(c.rows, i)
			}
		}
		if len(c.rows) > 0 {
			c.add(asks, source, score)
			c.close(asks, source)
		}
	}
	for i := range dst {
		dst[i] = Rank(c.sum.Row(i)[:classes])
	}
}

// add adds a source's scores for c.rows.
func (c *Combiner) add(asks []Ask, source int, score Scorer) {
	from, to := asks[0].stages[source], asks[0].stages[source+1]
	for v := from; v < to; v++ {
		c.scores[v].Resize(0, c.sum.Cols)
		for _, i := range c.rows {
			if asks[i].Of[asks[i].View][v] > 0 {
				num.Zeroed(&c.scores[v], len(c.rows), c.sum.Cols)
				break
			}
		}
	}
	score(source, c.rows, c.scores[from:to])
	for v := from; v < to; v++ {
		for k := range c.scores[v].Rows {
			i := c.rows[k]
			vec.Axpy(c.sum.Row(i), asks[i].Of[asks[i].View][v], c.scores[v].Row(k))
		}
	}
}

// close leaves open the points whose class the sources after the given one could still change.
func (c *Combiner) close(asks []Ask, source int) {
	vec.Leaders(c.best, c.leads, c.sum)
	open := c.open[:0]
	for _, i := range c.open {
		if c.leads[i] <= asks[i].rest[asks[i].View][source] {
			open = append(open, i)
		}
	}
	c.open = open
}

// Rank returns the answer that some scores give.
func Rank(scores []float32) Answer {
	// A key sorts as its score does, and then as the lower class. Among the first few
	// classes, a branch on whether one leads would often be mispredicted.
	const few = 16
	var first, second, third uint64
	for class, score := range scores {
		key := uint64(max(int32(math.Float32bits(score)), 0))<<32 | uint64(^uint32(class))
		if class < few || key > third {
			first, key = max(first, key), min(first, key)
			second, third = max(second, key), max(third, min(second, key))
		}
	}
	a, total := Answer{Class: [3]int32{-1, -1, -1}}, sum(scores)
	for k, key := range [...]uint64{first, second, third} {
		if bits := uint32(key >> 32); bits > 0 {
			a.Class[k], a.Share[k] = int32(^key), math.Float32frombits(bits)/max(total, 1e-30)
		}
	}
	return a
}

// sum gives each class a fixed place in the sum, so that further classes with no score change nothing.
func sum(scores []float32) float32 {
	var a, b, c, d float32
	for ; len(scores) >= 4; scores = scores[4:] {
		a, b, c, d = a+scores[0], b+scores[1], c+scores[2], d+scores[3]
	}
	var last [3]float32
	copy(last[:], scores)
	return (a + last[0]) + (b + last[1]) + (c + last[2]) + d
}

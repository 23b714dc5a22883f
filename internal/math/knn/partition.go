package knn

import (
	"math"
	"slices"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// leastToPrune is the number of rows from which pruning saves more than it costs.
const leastToPrune = 1536

// partition holds an index's rows in tiles of near neighbours: the leaves of a tree
// of median cuts. A query then scans the tiles' centres, and only the nearest tiles.
type partition struct {
	order   Members // the row at each place
	tiles   vec.Tiles[int32]
	centers vec.Tiles[int32]
	every   []int32 // tile of centres
	spreads []float32
	// rank is the number of lanes whose nearest centre a query takes, with all as near.
	// 13 make about 21 tiles, and 16 about 45. It is 0 if the tiles are no guide.
	rank int
}

func (p *partition) reset(rows vec.Matrix, g *grid) {
	tiles, words := (rows.Rows+lanes-1)/lanes, (rows.Cols+3)/4
	p.order, p.spreads = AllRows(rows.Rows), num.Resized(p.spreads, tiles)
	p.tiles.Reset(rows.Rows, words)
	p.centers.Reset(tiles, words)
	p.every = p.every[:0]
	for tile := range len(p.centers.Tags) / lanes {
		p.every = append(p.every, int32(tile))
	}

	root := newCutter(rows)
	spread := root.findCenter(p.order)
	first := root.cut(p.order)
	vec.Together(func() { p.divide(root, g, 0, first) }, func() { p.divide(newCutter(rows), g, first, rows.Rows) })
	slices.Sort(p.spreads)
	// The less the tiles are apart, and the more there are, the more must be scanned.
	switch overlap := p.spreads[tiles/2] / spread; {
	case overlap < 0.6:
		p.rank = min(13+tiles/400, lanes)
	case overlap < 0.75:
		p.rank = min(15+tiles/400, lanes)
	default:
		p.rank = 0
	}
}

// divide cuts the places in [from, to) down to tiles, and encodes those.
func (p *partition) divide(c *cutter, g *grid, from, to int) {
	members := p.order[from:to]
	if len(members) > lanes {
		middle := from + c.cut(members)
		p.divide(c, g, from, middle)
		p.divide(c, g, middle, to)
		return
	}
	for i := range members {
		p.tiles.Set(from+i, c.codes, g.encodeRow(c.codes, c.rows.Row(members.Row(i))))
	}
	p.spreads[from/lanes] = c.findCenter(members)
	p.centers.Set(from/lanes, c.codes, g.encodeRow(c.codes, c.center))
}

// cutSample is the most rows that the direction of a cut is found from.
const cutSample = 64

// cutter splits sets of rows in two.
type cutter struct {
	rows         vec.Matrix
	center, pole []float32
	codes        []int32 // of one row

	sample  []uint64 // of the last set, with squared distances from its centre
	numbers []int32  // the same rows
	weights []float32
}

func newCutter(rows vec.Matrix) *cutter {
	return &cutter{rows: rows, center: make([]float32, rows.Cols), pole: make([]float32, rows.Cols), codes: make([]int32, vec.CodeRoom(rows.Cols))}
}

// findCenter takes a sample of members, less any outliers, and returns its mean squared
// distance from its mean.
func (c *cutter) findCenter(members Members) (spread float32) {
	c.sample = num.Resized(c.sample, min(len(members), cutSample))
	for i := range c.sample {
		c.sample[i] = members[i*len(members)/len(c.sample)]
	}
	for n := 0; n != len(c.sample); {
		n, spread = len(c.sample), 0
		c.numbers, c.weights = num.Resized(c.numbers, n), num.Resized(c.weights, n)
		for i, member := range c.sample {
			c.numbers[i], c.weights[i] = int32(member), 1/float32(n)
		}
		clear(c.center)
		vec.Combine(c.center, c.rows, c.numbers, c.weights)
		vec.Measure(c.sample, c.center, c.rows)
		for _, member := range c.sample {
			spread += distanceOf(member) / float32(n)
		}
		c.sample = slices.DeleteFunc(c.sample, func(member uint64) bool { return spread > 0 && distanceOf(member) > 4*spread })
	}
	return spread
}

// cut sorts members to two sides of a plane across their widest direction, and
// returns the number on the first side: about half, in whole tiles.
func (c *cutter) cut(members Members) int {
	// Distance from a remote pole stands for position along a direction. Each round
	// turns the direction to that between the means of the two sides.
	const rounds, remote = 2, 8
	c.findCenter(members)
	n := len(c.sample)
	clear(c.weights)
	c.weights[slices.Index(c.sample, slices.Max(c.sample))] = remote
	for round := 0; ; round++ {
		copy(c.pole, c.center)
		vec.Scale(c.pole, 1-vec.Sum(c.weights))
		vec.Combine(c.pole, c.rows, c.numbers, c.weights)
		if round == rounds {
			break
		}
		vec.Measure(c.sample, c.pole, c.rows)
		var mean float32
		for _, member := range c.sample {
			mean += distanceOf(member) / float32(n)
		}
		for i, member := range c.sample {
			c.weights[i] = float32(math.Copysign(8*remote/float64(n), float64(mean-distanceOf(member))))
		}
	}
	vec.Measure(members, c.pole, c.rows)
	below, _ := members.Cut(roundUp(len(members)/2, lanes))
	return len(below)
}

package evidence

import (
	"math"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// Nearest lets the labels nearest to a point vote, each by (least/own)^6 of the squared
// distances. Its aged variants first multiply each distance by a power of the label's
// age, so that an old label counts only where no new one is near.
type Nearest struct {
	held
	// columns has a column for each label c: -2c, then 1, then |c|². Its product with
	// the row x, |x|², 1 is the squared distance.
	columns vec.Panels
	column  []float32 // scratch
}

const (
	// It holds this many of the newest labels, or so many for each class if that is more.
	nearestLabels, nearestPerClass = 2048, 8
	nearestVoters                  = 8
	// A label this many times further than the nearest has under 1% of its vote.
	nearestReach = 2.2
	remote       = 1e30
)

const (
	nearestShare  = 0.25
	nearAgedShare = 0.1
)

var nearestAgeing = [][]float32{nil, ageing(1), ageing(2)}

// Variants is part of [Source].
func (*Nearest) Variants() []pool.Variant {
	return []pool.Variant{
		{Name: "nearest labels", Share: nearestShare},
		{Name: "nearest labels, aged", Share: nearAgedShare, Ordered: true},
		{Name: "nearest labels, aged quickly", Share: nearAgedShare, Ordered: true},
	}
}

// Score is part of [Source].
func (n *Nearest) Score(dst []vec.Matrix, p *Points) {
	if len(n.turns) == 0 {
		return
	}
	distances, aged := &p.Scratch[0], &p.Scratch[1]
	n.measure(distances, p.Embedded, &p.Scratch[2])
	aged.Resize(1, distances.Cols)
	for i, turns := range p.Turns {
		for v, factors := range nearestAgeing {
			from, to := 0, n.before(turns.Known)
			if factors != nil {
				to = n.before(turns.Before)
				from = max(0, to-nearestLabels)
			}
			if to == 0 || dst[v].Rows == 0 {
				continue
			}
			row := aged.Data[:num.Padded(to-from)]
			num.Fill(row[copy(row, distances.Row(i)[from:to]):], remote)
			if factors != nil {
				vec.MulElems(row[:to-from], factors[oldest-(to-from):])
			}
			n.vote(dst[v].Row(i), row, from, factors == nil)
		}
	}
}

// measure makes dst the squared distances from each point to each label.
func (n *Nearest) measure(dst *vec.Matrix, points vec.Matrix, scratch *vec.Matrix) {
	scratch.Resize(points.Rows, points.Cols+2)
	for i := range points.Rows {
		x, row := points.Row(i), scratch.Row(i)
		copy(row, x)
		// The excess outweighs rounding, so no distance is below zero, and age parts copies.
		row[len(x)], row[len(x)+1] = vec.Dot(x, x)*(1+1e-5)+1e-12, 1
	}
	dst.Resize(points.Rows, num.Padded(len(n.turns)))
	n.columns.Mul(*dst, *scratch)
}

// vote sets dst from the distances to the labels from the given place on, which it spoils.
func (n *Nearest) vote(dst, distances []float32, first int, trusting bool) {
	var classes [nearestVoters]int32
	var votes [nearestVoters]float32
	var least, total float32
	count := 0
	for ; count < nearestVoters; count++ {
		k := vec.LeastAt(distances)
		d := max(distances[k], 1e-20)
		if count == 0 {
			least = d
		}
		if d >= remote || d > nearestReach*least {
			break
		}
		ratio := least / d * least / d
		vote := ratio * ratio * ratio
		// Doubt is blind to time: after a change it falls on the new labels.
		if trusting {
			vote *= n.trust[first+k]
		}
		classes[count], votes[count], distances[k] = n.classes[first+k], vote, remote
		total += vote
	}
	// A label in doubt does not get the whole vote for being the only one near.
	for k, class := range classes[:count] {
		dst[class] += votes[k] / max(total, 1)
	}
}

// Distance returns the squared distance from x to the nearest of the labels before the given turn.
func (n *Nearest) Distance(x []float32, turn int) float32 {
	count := n.before(turn)
	if count == 0 {
		return math.MaxFloat32
	}
	var distances vec.Matrix
	n.measure(&distances, vec.Matrix{Rows: 1, Cols: len(x), Data: x}, new(vec.Matrix))
	vec.Scale(distances.Data, -1)
	return -vec.Max(distances.Data[:count])
}

// Recall is part of [Memory].
func (n *Nearest) Recall(labels []*Label, s Shape) {
	n.reset(nil)
	n.columns.Reset(s.Nodes.Cols + 2)
	for _, l := range Newest(labels, max(nearestLabels, nearestPerClass*s.Classes)) {
		n.Take(l)
	}
}

// Take is part of [Memory].
func (n *Nearest) Take(l *Label) {
	n.add(l)
	n.column = append(append(n.column[:0], l.Point...), 1, vec.Dot(l.Point, l.Point))
	vec.Scale(n.column[:len(l.Point)], -2)
	n.columns.Append(n.column)
}

// Fit is part of [Source].
func (*Nearest) Fit(*Lesson) {}

// Clone is part of [Source].
func (n *Nearest) Clone() Source { return &Nearest{held: n.clone(), columns: n.columns.Clone()} }

// Code is part of [Source].
func (*Nearest) Code(*codec.Coder, Shape) {}

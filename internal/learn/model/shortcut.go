package model

import (
	"cmp"
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

const (
	// The record must be this long to say how sure the network must be.
	leastForShortcut = 512
	// However well it has done, the network must give a class this much to answer alone.
	leastSure = 0.8
	// A class has at most so many landmarks; and no shortcut, if it has more than so many disputes.
	mostLandmarks, mostDisputes = 8, 24
	// A dispute reaches this many times the usual squared distance to a node: about as far as a point's own nodes lie.
	disputeReach = 2
)

// shortcut lets the network answer alone, with no search for nodes, where the record
// shows that the pool would do no better. Most points of a mature stream are such.
type shortcut struct {
	sure    float32 // the least chance at which it does; 0 if it never does
	reach   float32 // of a dispute, squared
	classes []places
}

// places says where the network may give a class by itself: near a landmark, so that
// the point is no outlier, and away from every dispute.
type places struct {
	landmarks vec.Matrix
	disputes  vec.Matrix // nodes and labels that the network is sure of, but that need the pool
	turns     []int      // of each dispute: it counts for the points after that turn
}

// HasShortcut reports whether the network may answer some points alone.
func (m *Model) HasShortcut() bool { return m.shortcut.sure > 0 }

// quick returns the network or, among many classes, the discriminant, which then does all that is said of the network here.
func (m *Model) quick() evidence.Quick {
	if m.classes > evidence.ManyClasses {
		return Find[*evidence.Discriminant](m)
	}
	return Find[*evidence.Network](m)
}

// fitShortcut follows a fit of the sources and the weights.
func (m *Model) fitShortcut(l *evidence.Lesson) {
	quick, graph := m.quick(), Find[*evidence.Graph](m)
	if m.shortcut = (shortcut{}); !l.Mature || quick.Classes() != l.Classes || m.absent != nil {
		return
	}
	source, _ := m.Pool.Span(slices.IndexFunc(m.sources, func(e entry) bool { return e.Source == quick }))
	if m.shortcut.sure = sureFrom(m.Pool.Records(), source); m.shortcut.sure == 0 {
		return
	}
	m.shortcut.reach, m.shortcut.classes = disputeReach*l.Usual, make([]places, l.Classes)
	var mean float32
	for node := range int32(l.Nodes.Rows) {
		mean += l.Graph.Count(node) / float32(l.Nodes.Rows)
	}
	agreed := make([][]int, l.Classes)
	sure := slices.Repeat([]int32{-1}, l.Nodes.Rows)
	vec.Parallel(l.Nodes.Rows, 8*tile, func(from, to int) {
		m.eachSure(l.Nodes.Slice(from, to), func(i int, a pool.Answer) { sure[from+i] = a.Class[0] })
	})
	for node, class := range sure {
		if class < 0 {
			continue
		}
		switch share := graph.Shares().Row(node)[class]; {
		// The graph must go on telling near-copies, or they would flood the sample.
		case !graph.Reached(int32(node)), graph.Moved(node) && share < 0.5, l.Graph.Count(int32(node)) > 4*mean:
			m.shortcut.classes[class].dispute(l.Nodes.Row(node), -1)
		case share >= 0.5:
			agreed[class] = append(agreed[class], node)
		}
	}
	for class, nodes := range agreed {
		for _, k := range num.Spread(len(nodes), mostLandmarks) {
			m.shortcut.classes[class].landmarks.Append(l.Nodes.Row(nodes[k]))
		}
	}
}

// sureFrom returns the least chance from which a variant alone has done as well as the
// pool, but for one record; or 0, if that would spare less than a quarter of the points.
func sureFrom(records []*pool.Record, variant int) (sure float32) {
	type outcome struct {
		chance float32
		loss   int
	}
	var outcomes []outcome
	for _, r := range records {
		o := outcome{}
		class, chance := r.Top(variant)
		if o.chance = chance; class != r.Class {
			o.loss++
		}
		if r.Answers[pool.InOrder].Class[0] != r.Class {
			o.loss--
		}
		if chance >= leastSure {
			outcomes = append(outcomes, o)
		}
	}
	slices.SortStableFunc(outcomes, func(a, b outcome) int { return cmp.Compare(b.chance, a.chance) })
	for i, loss := 0, 0; i < len(outcomes) && len(records) >= leastForShortcut; i++ {
		if loss += outcomes[i].loss; loss <= 1 && 4*i >= len(records) {
			sure = outcomes[i].chance
		}
	}
	return sure
}

// eachSure calls f with the network's answer for the rows of points that it is sure of.
func (m *Model) eachSure(points vec.Matrix, f func(row int, a pool.Answer)) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	quick, chances := m.quick(), &s.all.Scratch[0]
	for from := 0; from < points.Rows; from += tile {
		quick.Chances(chances, points.Slice(from, min(from+tile, points.Rows)), &s.all.Scratch[1])
		for i := range chances.Rows {
			if a := pool.Rank(chances.Row(i)[:quick.Classes()]); a.Share[0] >= m.shortcut.sure {
				f(from+i, a)
			}
		}
	}
}

func (p *places) dispute(point []float32, turn int) {
	if len(p.turns) <= mostDisputes {
		p.disputes.Append(point)
		p.turns = append(p.turns, turn)
	}
}

// disputeLabels notes the new labels that contradict the network, so that each bears on the next point near it.
func (m *Model) disputeLabels(labels []*evidence.Label, points vec.Matrix) {
	if m.HasShortcut() {
		m.eachSure(points, func(i int, a pool.Answer) {
			if class := a.Class[0]; labels[i].Class != class {
				m.shortcut.classes[class].dispute(points.Row(i), labels[i].Turn)
			}
		})
	}
}

// allow reports whether the network may give the class to a point, at the given turn.
func (p *places) allow(point []float32, turn int, reach, far float32) bool {
	for k := 0; k < len(p.turns) && p.turns[k] < turn; k++ {
		if k == mostDisputes || vec.SqDist(point, p.disputes.Row(k)) < reach {
			return false
		}
	}
	for k := range p.landmarks.Rows {
		if vec.SqDist(point, p.landmarks.Row(k)) <= far {
			return true
		}
	}
	return false
}

// takeShortcut lets the network's answer stand for what it may of some prepared points, and returns the places of the rest.
func (m *Model) takeShortcut(part Batch, s *scratch) []int {
	s.rest = s.rest[:0]
	for i := range part.Results {
		r, moment := &part.Results[i], &s.moments[i]
		if r.Share[0] > 0 && moment.Quick && r.Outlier == Inlier &&
			m.shortcut.classes[r.Class[0]].allow(part.Points.Row(i), moment.Turn, m.shortcut.reach, m.outliers.far) {
			part.Links[i], r.View = diffuse.Link{}, moment.View
		} else {
			s.rest = append(s.rest, i)
		}
	}
	return s.rest
}

func (s *shortcut) code(c *codec.Coder, dims, classes int) {
	c.Float(&s.sure, &s.reach)
	codec.Slice(c, &s.classes, func(p *places, c *codec.Coder) {
		c.Matrix(&p.landmarks)
		c.Matrix(&p.disputes)
		codec.Slice(c, &p.turns, func(turn *int, c *codec.Coder) { codec.Int(c, turn) })
		c.Check(len(p.turns) == p.disputes.Rows && len(p.landmarks.Data)+len(p.disputes.Data) == (p.landmarks.Rows+p.disputes.Rows)*dims,
			"the shortcut's places have the wrong shape")
	})
	if c.Reading() && (classes == 0 || len(s.classes) != classes) { // the network was dropped, as of another release
		*s = shortcut{}
	}
}

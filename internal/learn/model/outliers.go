package model

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/evidence"
)

// Outlier says why the labels may not speak for a point.
type Outlier uint8

// The kinds of outlier.
const (
	Inlier    Outlier = iota
	Far               // from every node and label
	Residual          // the projection loses more of it than of nearly all the sample
	Unreached         // no path of edges leads to a label, and none is near
)

// group says how a node stands to the labels.
type group uint8

const (
	unreached group = iota // it is in a group without labels
	isolated               // it has no edges, and hardly a point
	reached
	crowded // it is unreached, and holds many points
)

// outliers holds what the test for outliers reads of the graph. It never changes.
type outliers struct {
	far        float32 // a squared distance
	groups     []group // by node
	fragmented bool    // many nodes are unreached, as in a table of categories
	rough      bool    // the labels are too few to tell how near they usually lie
}

func (o *outliers) fit(l *evidence.Lesson, g *evidence.Graph) {
	const fewPoints, manyPoints, manyLabels = 5, 32, 64
	*o = outliers{far: l.Far, rough: len(l.Labels) < manyLabels, groups: make([]group, l.Nodes.Rows)}
	islands := 0
	for node := range int32(l.Nodes.Rows) {
		if o.groups[node] = reached; g.Reached(node) {
			continue
		}
		islands++
		switch near, _ := l.Graph.Edges().Of(node); {
		case len(near) < 2 && l.Graph.Count(node) < fewPoints:
			o.groups[node] = isolated
		case l.Graph.Count(node) >= manyPoints:
			o.groups[node] = crowded
		default:
			o.groups[node] = unreached
		}
	}
	o.fragmented = 6*islands > l.Nodes.Rows
}

func byResidual(residual float32) Outlier {
	if residual > 1 {
		return Residual
	}
	return Inlier
}

// outlier tests a point against the labels before the given turn, given what its vector alone shows.
func (m *Model) outlier(point []float32, link *diffuse.Link, alone Outlier, turn int) Outlier {
	o := &m.outliers
	labelWithin := func(limit float32) bool {
		return Find[*evidence.Nearest](m).Distance(point, turn) <= limit || Find[*evidence.Kernel](m).Distance(point) <= limit
	}
	switch {
	case link.Dist > o.far && !labelWithin(o.far):
		return Far
	case alone != Inlier:
		return alone
	}
	for k, node := range link.Nodes {
		if o.groups[node] == reached && link.Weights[k] > 0.01 {
			return Inlier
		}
	}
	// The graph has nothing to say, but a label may, if it lies as near as labels usually
	// do to each other. A gap in the graph means less where the graph has many.
	limit := Find[*evidence.Kernel](m).Gap()
	switch own := o.groups[link.Nodes[0]]; {
	case own == isolated:
		limit = max(limit, o.far)
	case own == crowded && !o.fragmented: // one label there would be well spent
		limit = 0
	case !o.fragmented && o.rough:
		limit /= 2
	}
	if labelWithin(max(limit, o.far/32)) {
		return Inlier
	}
	return Unreached
}

func (o *outliers) code(c *codec.Coder, nodes int) {
	c.Float(&o.far)
	codec.Slice(c, &o.groups, func(g *group, c *codec.Coder) { codec.Int(c, g) })
	c.Bool(&o.fragmented, &o.rough)
	c.Check(len(o.groups) == nodes, "the groups do not match the nodes")
}

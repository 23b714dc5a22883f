package job

import (
	"github.com/wickml/wick/batch"
	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/heldout"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/sparse"
	"github.com/wickml/wick/internal/math/vec"
)

// LDST and AGR run on at most these many of the sample's points, and of the newest labels.
const (
	agrPoints = 2 // for each anchor
	agrLabels = 8192
)

// anchored is the anchor graph of the newest labels, followed by some of the sample.
type anchored struct {
	graph  *graph.Graph
	newest []*evidence.Label
	labels batch.Labels // of the newest, and then those that LDST adds
}

// diagnose has LDST replace as many labels as the held-out scores doubt. It picks them
// by its own gradient, and its picks then count in the verdicts.
func (j *job) diagnose() {
	a, anchors := &j.anchored, j.anchors.Nodes.Rows
	a.newest, a.labels = evidence.Newest(j.labels, agrLabels), batch.Labels{Classes: len(j.Classes)}
	points := num.Spread(len(j.links), agrPoints*anchors)
	z := sparse.New(anchors, diffuse.Fan*(len(a.newest)+len(points)))
	flagged := 0
	for i, l := range a.newest {
		addRow(z, &l.Link)
		if a.labels.Add(i, int(l.Class)); l.Flagged() {
			flagged++
		}
	}
	for _, i := range points {
		addRow(z, &j.links[i])
	}
	if a.graph = graph.FromWeights(z); flagged == 0 {
		return
	}
	a.labels.Prior = a.labels.EstimatePrior()
	tuned, err := batch.Tune(a.graph, a.labels, batch.GTAMOptions{Swaps: flagged, Growth: 1})
	if err != nil { // a singular system has no opinion
		return
	}
	kept := make([]bool, len(a.newest))
	for i, row := range tuned.Rows {
		if row < len(kept) {
			kept[row] = true
		} else {
			a.labels.Add(row, tuned.Class[i])
		}
	}
	heldout.Reconsider(a.newest, kept)
}

// regularize returns each class's share at each anchor by anchor graph regularization,
// with each label as far as it is trusted. If the system is singular or the classes
// are many it returns none, and the source is absent until the next job.
func (j *job) regularize() vec.Matrix {
	a := &j.anchored
	if len(j.Classes) > evidence.ManyClasses {
		return vec.Matrix{}
	}
	a.labels.Weights = evidence.Masses(a.newest)
	for len(a.labels.Weights) < len(a.labels.Rows) {
		a.labels.Weights = append(a.labels.Weights, 1)
	}
	a.labels.Prior = a.labels.EstimatePrior()
	scores, err := batch.AGR(a.graph, a.labels, batch.AGROptions{Gamma: 1, Tolerance: 0.02})
	if err != nil {
		return vec.Matrix{}
	}
	shares := vec.NewMatrix(scores.Rows, num.Padded(scores.Cols))
	for node := range scores.Rows {
		copy(shares.Row(node), scores.Row(node))
	}
	vec.Relu(shares.Data)
	vec.Shares(shares)
	return shares
}

// addRow adds a link to z with its weights squared: AGR does not sharpen its edges.
func addRow(z *sparse.Matrix, link *diffuse.Link) {
	total := vec.Dot(link.Weights[:], link.Weights[:])
	for k, w := range link.Weights {
		if w > 0 {
			z.Add(link.Nodes[k], w*w/total)
		}
	}
	z.EndRow()
}

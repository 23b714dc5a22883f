package job

import (
	"github.com/wickml/wick/batch"
	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/sparse"
	"github.com/wickml/wick/internal/math/vec"
)

// AGR is solved on at most these many of the sample's points, and of the newest labels.
const (
	agrPoints = 2 // for each anchor
	agrLabels = 8192
)

// regularize returns each class's share at each anchor by anchor graph
// regularization. First LDST removes labels, though only those that held-out
// scores have flagged, and labels as many points in their place. The result is
// a second opinion, so where the system proves singular there is simply none.
func (j *job) regularize() vec.Matrix {
	anchors := j.anchors.Nodes.Rows
	newest := evidence.Newest(j.labels, agrLabels)
	points := num.Spread(len(j.links), agrPoints*anchors)
	z := sparse.New(anchors, diffuse.Fan*(len(newest)+len(points)))
	labels := batch.Labels{Classes: len(j.Classes)}
	flagged := make([]bool, len(newest))
	for i, l := range newest {
		addRow(z, &l.Link)
		labels.Add(i, int(l.Class))
		flagged[i] = l.Flagged() || l.Weight < 1
	}
	for _, i := range points {
		addRow(z, &j.links[i])
	}
	g := graph.FromWeights(z)
	labels, err := batch.Tune(g, labels, batch.GTAMOptions{Suspects: flagged, Growth: 1})
	if err != nil {
		return vec.Matrix{}
	}
	labels.Prior = labels.EstimatePrior()
	scores, err := batch.AGR(g, labels, batch.AGROptions{Gamma: 1, Tolerance: 0.02})
	if err != nil {
		return vec.Matrix{}
	}
	shares := vec.NewMatrix(anchors, num.Padded(scores.Cols))
	for node := range anchors {
		row := shares.Row(node)
		copy(row, scores.Row(node))
		vec.Relu(row)
		vec.Scale(row, 1/(vec.Sum(row)+1e-12))
	}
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

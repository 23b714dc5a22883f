package job

import (
	"math"
	"slices"

	"github.com/wickml/wick/internal/learn/forest"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/learn/space"
)

const (
	// treeWork bounds the labels that a forest is grown on, the newest, times the
	// square root of their width.
	treeWork = 1 << 15
	// Past this width, data is seldom a table, and a forest must prove its worth.
	tableWidth = 100
	// leastTreeLabels is the number of labels that a forest needs to be judged.
	leastTreeLabels = 24
)

// firstTreeLabel returns the place of the oldest label that the forest sees.
func (j *job) firstTreeLabel() int {
	return max(0, len(j.Labels)-int(treeWork/math.Sqrt(float64(j.Width))))
}

// treePlace returns a label's place among those that the forest was grown on.
func (j *job) treePlace(label int) int {
	if place := label - j.firstTreeLabel(); place >= 0 {
		return place
	}
	return label // no tree saw it, so any of them will do
}

// growForest returns a forest and the importance of each feature, or nil if the
// data is no table. Labels that the model doubts are left out.
func (j *job) growForest(metric space.Metric) (*forest.Forest, []float32) {
	if len(j.Labels) < leastTreeLabels || len(j.Classes) < 2 || j.Width > tableWidth && (metric.Angular() || metric == space.Raw) {
		return nil, nil
	}
	first := j.firstTreeLabel()
	p := forest.Problem{Class: j.labelled.Class[first:], Classes: len(j.Classes)}
	j.labelled.Load(&p.X, first, len(j.Labels))
	for i := first; i < len(j.Labels); i++ {
		p.Use = append(p.Use, j.Labels[i].Weight > 0.5 && (j.labels == nil || j.labels[i].Mass() > 0.2))
	}
	return forest.Grow(p, 12*forest.Folds, j.Seed)
}

// pruneForest drops a forest that is not worth its cost in every answer, and
// regrows one that learned from wrong labels. The advantage is that of answers
// with it over those without, in standard errors.
func (j *job) pruneForest(advantage float32) {
	m := j.model
	switch {
	case m.Forest == nil:
	case m.Full[model.Trees] < 0.15*(m.Full[model.Graph]+m.Full[model.Kernel]), advantage < -1, j.Width > tableWidth && advantage < 1:
		m.Forest, m.Full = nil, m.Plain
	case m.Noise > 0.08 || len(j.labels) <= 1024 && slices.ContainsFunc(j.labels, (*model.Label).Flagged):
		m.Forest, _ = j.growForest(m.Space.Metric)
	}
}

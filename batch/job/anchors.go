package job

import (
	"context"

	"github.com/wickml/wick/batch/kmeans"
	"github.com/wickml/wick/internal/diffuse"
	"github.com/wickml/wick/internal/knob"
	"github.com/wickml/wick/internal/num"
	"github.com/wickml/wick/internal/vec"
	"github.com/wickml/wick/summary"
)

// placeAnchors builds the anchor graph of the sample.
func (j *job) placeAnchors(context.Context) error {
	m := j.model
	j.points = m.Space.EmbedAll(j.rows)
	count := min(j.MaxNodes, summary.NodesFor(j.points.Rows))
	nodes := kmeans.Fit(j.points, count, kmeans.Options{Rounds: int(knob.F("rounds", 2)), Seed: j.Seed}).Centers
	m.SetNodes(nodes)
	j.links = diffuse.LocateAll(j.points, m.Index())

	a := summary.Anchors{Nodes: nodes, Counts: make([]float32, nodes.Rows), Variances: make([]float32, nodes.Rows), Edges: new(summary.Edges)}
	a.Edges.Grow(nodes.Rows)
	for i := range j.links {
		link := &j.links[i]
		a.Edges.Observe(link)
		a.Counts[link.Nodes[0]]++
		a.Variances[link.Nodes[0]] += link.Dist
	}
	for node, count := range a.Counts {
		a.Variances[node] /= max(count, 1)
	}

	// A point helped to place its own anchor, so new points will lie further from
	// theirs: by (n+1)/(n-1) in squared distance, for an anchor of n points.
	var first, second []float32
	for i := 0; i < len(j.links); i += 1 + len(j.links)/2048 {
		link := &j.links[i]
		if n := a.Counts[link.Nodes[0]]; n > 1 {
			first = append(first, link.Dist*(n+1)/(n-1))
		}
		second = append(second, vec.SqDist(j.points.Row(i), nodes.Row(int(link.Nodes[1]))))
	}
	a.Scale, j.spacing = summary.MeasureScale(nodes, first), num.Quantile(second, 0.5)
	j.anchors, m.Far = a, a.Scale.Far(j.points.Rows)
	return nil
}

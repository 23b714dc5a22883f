package job

import (
	"github.com/wickml/wick/batch/kmeans"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/summary"
)

// placeAnchors builds the anchor graph of the sample.
func (j *job) placeAnchors() {
	m := j.model
	j.points = m.Space.EmbedAll(j.rows)
	count := min(j.MaxNodes, summary.NodesFor(j.points.Rows))
	clusters := kmeans.Fit(j.points, count, kmeans.Options{Rounds: 2, Rough: true, Seed: j.Seed})
	m.Index.PruneWithin = summary.Scale{Wide: 3 * float32(clusters.Inertia) / float32(j.points.Rows)}.PruneWithin(j.Points)
	m.Index.Reset(clusters.Centers)
	j.anchors, j.links = summary.Wire(&m.Index, j.points)
}

// spacing returns the usual squared distance from a point to its second anchor.
func (j *job) spacing() float32 {
	var distances []float32
	for i := 0; i < len(j.links); i += 1 + len(j.links)/1024 {
		distances = append(distances, vec.SqDist(j.points.Row(i), j.anchors.Nodes.Row(int(j.links[i].Nodes[1]))))
	}
	return num.Quantile(distances, 0.5)
}

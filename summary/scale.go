package summary

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// Scale holds squared distances that describe how points lie around the nodes.
type Scale struct {
	Usual  float32 // from a point to its nearest node
	Wide   float32 // the same, where points lie thinnest
	Radius float32 // about that from a node to the mean of all nodes
}

// Far is [Graph.Far] for a graph that has seen the given number of points.
func (s Scale) Far(seen int) float32 {
	if s.Radius == 0 && seen < 8 {
		return 1
	}
	return max(16*s.Wide, s.Radius, 1e-10) * (1 + 32/float32(max(seen, 1)))
}

// PruneWithin returns the squared distance within which a search of the nodes may be
// pruned, in a stream of the given length. In a young one the nodes change too often
// to be worth sorting for it.
func (s Scale) PruneWithin(points int) float32 {
	if points < 1<<16 {
		return 0
	}
	return s.Wide
}

// stray returns the squared distance from every node at which a point belongs to none.
func (s Scale) stray() float32 {
	if s.Wide == 0 {
		return s.Radius
	}
	return 8 * s.Wide
}

// measureScale returns the scale of the given nodes, from the mean squared distance
// at which new points arrive at each; 0 is unknown. Every node counts alike, so a
// flood of points at one of them does not shrink it.
func measureScale(nodes Matrix, arrivalAt func(node int32) float32) Scale {
	var distances []float32
	for node := 0; node < nodes.Rows; node += 1 + nodes.Rows/512 {
		if d := arrivalAt(int32(node)); d > 1e-12 {
			distances = append(distances, d)
		}
	}
	return Scale{num.Quantile(distances, 0.5), 1.5 * num.Quantile(distances, 0.95), radius(nodes)}
}

// arrival returns the mean squared distance of new points from the mean of a
// cluster, which lies nearer to its own points, or 0 if it has too few.
func arrival(count, variance float32) float32 {
	if count < 1.5 {
		return 0
	}
	return variance * (count + 1) / (count - 1)
}

// radius returns half of a typical squared distance between two nodes: much the
// same as that to their mean, but safe from outliers.
func radius(nodes Matrix) float32 {
	distances := make([]float32, min(nodes.Rows-1, 63))
	for i := range distances {
		a := i * nodes.Rows / len(distances)
		b := (a + 1 + int(num.Mix(uint64(i))%uint64(nodes.Rows-1))) % nodes.Rows
		distances[i] = vec.SqDist(nodes.Row(a), nodes.Row(b))
	}
	return num.Quantile(distances, 0.7) / 2
}

func (s *Scale) code(c *codec.Coder) { c.Float(&s.Usual, &s.Wide, &s.Radius) }

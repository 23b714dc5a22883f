// Package layout places the nodes of a graph in the plane, for people to look at.
package layout

import (
	"cmp"
	"slices"

	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

const (
	pulls  = 5 // edges of each node that pull on it
	drawn  = 2 // of those, the ones returned
	pushes = 2 // random nodes that push it away, for each pull
	rounds = 60
)

// Graph returns the strongest edges, and a function that gives each node a place in the
// unit square. That is the slow part, and does not read the graph. Call it once.
//
// Nodes start at their first two coordinates, and stay there if they have no
// more. Otherwise edges pull and random pairs push, as in UMAP. The same start
// keeps the picture steady while the graph changes.
func Graph(nodes vec.Matrix, edges *diffuse.Edges) (place func() [][2]float32, strongest [][2]int32) {
	places := make([][2]float32, nodes.Rows)
	var springs [][2]int32
	for node := range int32(nodes.Rows) {
		copy(places[node][:], nodes.Row(int(node)))
		for rank, other := range strongestOf(edges, node) {
			springs = append(springs, [2]int32{node, other})
			if rank < drawn {
				strongest = append(strongest, [2]int32{min(node, other), max(node, other)})
			}
		}
	}
	place = func() [][2]float32 {
		if nodes.Cols > 2 {
			fitInto(places, num.Sqrt(float32(len(places)))/2)
			relax(places, springs)
		}
		fitInto(places, 1)
		return places
	}
	slices.SortFunc(strongest, func(a, b [2]int32) int { return slices.Compare(a[:], b[:]) })
	return place, slices.Compact(strongest)
}

func strongestOf(edges *diffuse.Edges, node int32) []int32 {
	near, weights := edges.Of(node)
	order := make([]int32, len(near))
	for k := range order {
		order[k] = int32(k)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(weights[b], weights[a]) })
	order = order[:min(pulls, len(order))]
	for k, place := range order {
		order[k] = near[place]
	}
	return order
}

func relax(places [][2]float32, springs [][2]int32) {
	var draw uint64
	for round := range rounds {
		step := 1 - float32(round)/rounds
		for _, spring := range springs {
			a, b := &places[spring[0]], &places[spring[1]]
			dx, dy := b[0]-a[0], b[1]-a[1]
			// Early on, long edges pull harder, which gathers each cluster in one place.
			pull := step * min(0.45, 1/(1+dx*dx+dy*dy)+0.06*step*step*step)
			a[0], a[1], b[0], b[1] = a[0]+pull*dx, a[1]+pull*dy, b[0]-pull*dx, b[1]-pull*dy
			for range pushes {
				draw++
				c := places[(num.Mix(draw)>>32)*uint64(len(places))>>32]
				dx, dy := a[0]-c[0], a[1]-c[1]
				d := dx*dx + dy*dy
				push := step * 3 / ((0.1 + d) * (1 + d))
				a[0], a[1] = a[0]+push*dx, a[1]+push*dy
			}
		}
	}
}

// fitInto moves and scales places into a square of the given side. A few outliers
// are drawn at its edge, so as not to shrink the rest.
func fitInto(places [][2]float32, side float32) {
	var middle [2]float32
	var span float32
	values := make([]float32, len(places))
	for axis := range 2 {
		for i, place := range places {
			values[i] = place[axis]
		}
		low, high := num.Quantile(values, 0.002), num.Quantile(values, 0.998)
		middle[axis], span = (low+high)/2, max(span, 1.05*(high-low), 1e-9)
	}
	for i := range places {
		for axis := range 2 {
			places[i][axis] = side * num.Clamp(0.5+(places[i][axis]-middle[axis])/span, 0, 1)
		}
	}
}

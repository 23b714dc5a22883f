package graph

import (
	"cmp"
	"slices"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

const (
	matchCandidates = 4  // times b: the nearest rows among which a node's partners are sought
	matchRounds     = 40 // of belief propagation, which need not converge on a general graph
)

// BMatching returns a graph in which every node has b = opt.K edges, of small total length (Jebara, Wang
// and Chang, 2009). Unlike a k-NN graph it has no hubs.
//
// Belief propagation ranks the edges between near rows, and they are taken in that order while both ends
// have room. Nodes with room left are matched among themselves in the same way. The last of them, at most b,
// can end with fewer than b edges. Finally pairs of edges exchange ends wherever that shortens them.
func BMatching(x Matrix, opt Options) *Graph {
	b := opt.k()
	partners := make([][]Neighbor, x.Rows)
	var candidates []pair
	for added := true; added; {
		var open []int
		for i := range partners {
			if len(partners[i]) < b {
				open = append(open, i)
			}
		}
		added = false
		pairs := rankPairs(x, open, partners, opt)
		if candidates == nil {
			candidates = pairs
		}
		for _, p := range pairs {
			if i, j := p.ends[0], p.ends[1]; len(partners[i]) < b && len(partners[j]) < b {
				partners[i] = append(partners[i], Neighbor{Index: int32(j), Dist: p.dist})
				partners[j] = append(partners[j], Neighbor{Index: int32(i), Dist: p.dist})
				added = true
			}
		}
	}
	for range 2 {
		for _, p := range candidates {
			exchange(x, partners, p.ends[0], p.ends[1], p.dist)
			exchange(x, partners, p.ends[1], p.ends[0], p.dist)
		}
	}
	near := slices.Repeat([]Neighbor{{Index: -1}}, x.Rows*b)
	for i, row := range partners {
		slices.SortFunc(row, byDistance)
		copy(near[i*b:], row)
	}
	return opt.join(x, near, b)
}

// exchange replaces i's longest edge (i, a) and an edge (j, c) by (i, j) and (a, c), if they are shorter.
func exchange(x Matrix, partners [][]Neighbor, i, j int, dist float32) {
	if len(partners[i]) == 0 || contains(partners[i], j) {
		return
	}
	relink := func(node, from, to int, dist float32) {
		partners[node][position(partners[node], from)] = Neighbor{Index: int32(to), Dist: dist}
	}
	longest := slices.MaxFunc(partners[i], byDistance)
	for _, other := range partners[j] {
		a, c := int(longest.Index), int(other.Index)
		if longest.Dist <= dist || a == c || contains(partners[a], c) {
			continue
		}
		if across := vec.SqDist(x.Row(a), x.Row(c)); num.Sqrt(dist)+num.Sqrt(across) < num.Sqrt(longest.Dist)+num.Sqrt(other.Dist) {
			relink(i, a, j, dist)
			relink(j, c, i, dist)
			relink(a, i, c, across)
			relink(c, j, a, across)
			return
		}
	}
}

// pair is a possible edge.
type pair struct {
	ends   [2]int
	dist   float32    // squared
	gain   float32    // minus the length
	prices [2]float32 // what each end must give up to take the edge
}

func (p pair) belief() float32 { return p.gain - p.prices[0] - p.prices[1] }

// rankPairs returns the new edges that could join the open nodes, the most believed in first.
func rankPairs(x Matrix, open []int, partners [][]Neighbor, opt Options) []pair {
	k := matchCandidates * opt.k()
	near := opt.others(vec.Select(x, open), k)
	var pairs []pair
	for a, i := range open {
		for _, n := range present(near[a*k : (a+1)*k]) {
			j := open[n.Index]
			listedBefore := j < i && contains(near[int(n.Index)*k:][:k], a)
			if !listedBefore && !contains(partners[i], j) {
				pairs = append(pairs, pair{ends: [2]int{i, j}, dist: n.Dist, gain: -num.Sqrt(n.Dist)})
			}
		}
	}
	propagateBeliefs(pairs, partners, opt.k())
	slices.SortFunc(pairs, func(p, q pair) int { return cmp.Compare(q.belief(), p.belief()) })
	return pairs
}

func contains(near []Neighbor, index int) bool { return position(near, index) >= 0 }

// propagateBeliefs runs damped max-product updates: a node with room for r more edges prices each edge
// at the r-th best of its other offers, where an offer is an edge's gain less the far end's price.
func propagateBeliefs(pairs []pair, partners [][]Neighbor, b int) {
	type end struct{ pair, side int32 }
	ends := make([][]end, len(partners))
	for e, p := range pairs {
		for side, node := range p.ends {
			ends[node] = append(ends[node], end{int32(e), int32(side)})
		}
	}
	var offers, best []float32
	for range matchRounds {
		for node, mine := range ends {
			if len(mine) < 2 {
				continue
			}
			room := min(b-len(partners[node]), len(mine)-1)
			offers, best = offers[:0], best[:0]
			for _, e := range mine {
				offer := pairs[e.pair].gain - pairs[e.pair].prices[1-e.side]
				offers, best = append(offers, offer), keepLargest(best, offer, room+1)
			}
			for k, e := range mine {
				price := best[room-1]
				if offers[k] >= price {
					price = best[room]
				}
				pairs[e.pair].prices[e.side] = (pairs[e.pair].prices[e.side] + price) / 2
			}
		}
	}
}

// keepLargest adds v to the descending list best, which holds at most limit values.
func keepLargest(best []float32, v float32, limit int) []float32 {
	if len(best) < limit {
		best = append(best, v)
	} else if v <= best[limit-1] {
		return best
	}
	i := len(best) - 1
	for ; i > 0 && best[i-1] < v; i-- {
		best[i] = best[i-1]
	}
	best[i] = v
	return best
}

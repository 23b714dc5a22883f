package online

import (
	"cmp"
	"math"
	"slices"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// retire forgets the labels beyond a cap, and returns them. The labels of a small class go
// only after the others, confirmed ones after those, and the last of a class last of all.
func (s *labelStore) retire(most int, classes *classTable) (retired []*label) {
	if len(s.byID) <= most {
		return nil
	}
	order, small := leastUsefulFirst(s.live(), most), most/(2*len(classes.live()))
	for _, may := range []func(*label) bool{
		func(k *label) bool { return !k.Confirmed && classes.all[k.Class].labels > max(small, 1) },
		func(k *label) bool { return !k.Confirmed && classes.all[k.Class].labels > 1 },
		func(k *label) bool { return classes.all[k.Class].labels > 1 },
		func(*label) bool { return true },
	} {
		for i := 0; i < len(order) && len(s.byID) > most; i++ {
			if k := order[i].label; !k.dead && may(k) {
				s.forget(k, classes)
				retired = append(retired, k)
			}
		}
	}
	s.retired += len(retired)
	return retired
}

// ranked is a label, with the counts of newer ones on its node of the graph, and in its region.
type ranked struct {
	*label
	onNode, inRegion int
}

// mostRegions bounds the regions that decide among labels which are alone on their nodes.
const mostRegions = 64

// leastUsefulFirst puts the outdated labels first, and then those with the most newer ones near them. It
// does not look at their classes, or wrong labels, which are rare in their places, would be the last left.
func leastUsefulFirst(labels []*label, most int) []ranked {
	regionOf := regions(labels, num.Clamp(most/8, 1, mostRegions))
	order, onNode, inRegion := make([]ranked, len(labels)), make(map[int32]int), make([]int, mostRegions)
	for i, k := range slices.Backward(labels) {
		node := k.Link.Nodes[0]
		if order[i] = (ranked{k, len(labels), 0}); k.Weight == 1 {
			order[i].onNode, order[i].inRegion = onNode[node], inRegion[regionOf[node]]
			onNode[node]++
			inRegion[regionOf[node]]++
		}
	}
	slices.SortFunc(order, func(a, b ranked) int { return cmp.Or(b.onNode-a.onNode, b.inRegion-a.inRegion, a.Serial-b.Serial) })
	return order
}

// regions parts the nodes that have labels among centres, each the farthest from those before it.
func regions(labels []*label, count int) map[int32]int {
	regionOf := make(map[int32]int)
	var members []*label // one for each node
	for _, k := range labels {
		if _, seen := regionOf[k.Link.Nodes[0]]; !seen && k.Point != nil {
			regionOf[k.Link.Nodes[0]], members = 0, append(members, k)
		}
	}
	distances := slices.Repeat([]float32{math.MaxFloat32}, len(members))
	for region := range min(count, len(members)) {
		centre := members[num.ArgMax(distances)].Point
		for i, k := range members {
			if d := vec.SqDist(centre, k.Point); d < distances[i] {
				distances[i], regionOf[k.Link.Nodes[0]] = d, region
			}
		}
	}
	return regionOf
}

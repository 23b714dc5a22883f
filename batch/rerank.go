package batch

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/vec"
)

// Ranker is a way to score a list from noisy positives.
type Ranker string

// The rankers of Table 1 in Liu, Wang and Chang (2012).
const (
	// ByLDST replaces half of the positives by [Tune], and then goes on as ByGTAM.
	ByLDST Ranker = "ldst"
	// ByGTAM lets [GTAM] add a quarter to the positives.
	ByGTAM Ranker = "gtam"
	// ByLGC spreads the positives by [LGC].
	ByLGC Ranker = "lgc"
	// ByVisualRank is PageRank that restarts at the positives (Jing and Baluja, 2008):
	// r = 0.85 W D⁻¹ r + 0.15 p.
	ByVisualRank Ranker = "visualrank"
)

// Rerank reorders a ranked list whose items, best first, are g's nodes. It takes the first top items as positives,
// some of them wrong. It returns the nodes in their new order, and each node's score.
func Rerank(g *graph.Graph, top int, by Ranker) (order []int, scores []float32, err error) {
	top = min(top, g.Len())
	if top < 1 {
		return nil, nil, ErrNoLabels
	}
	positives := Labels{Classes: 1, Rows: indexes(top), Class: make([]int, top)}
	// With one class nothing holds a label back, and if it reaches too far the scores only rank the degrees.
	opt := GTAMOptions{Mu: reach(top, g), Growth: 0.25, Limit: (top + 3) / 4}
	var f Matrix
	switch by {
	case ByLDST:
		opt.Swaps = (top + 1) / 2
		f, err = LDST(g, positives, opt)
	case ByGTAM:
		f, err = GTAM(g, positives, opt)
	case ByLGC:
		f, err = LGC(g, positives, opt.Mu)
	case ByVisualRank:
		const damping = 0.85
		f, err = solve(g.Laplacian(1/damping-1), positives.onNodes(g.Len()))
		vec.Scale(scaleRows(f, g.Degree).Data, (1/damping-1)/float32(top))
	default:
		err = fmt.Errorf("unknown ranker %q", by)
	}
	if err != nil {
		return nil, nil, err
	}
	order = indexes(g.Len())
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(f.Data[b], f.Data[a]) })
	return order, f.Data, nil
}

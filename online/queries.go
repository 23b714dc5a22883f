package online

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

// Why a point is worth labelling.
const (
	WhyUnknown  = "in a group that no label reaches"
	WhyCrowd    = "one of many alike, none of them labelled"
	WhyTypical  = "typical of a region with few labels"
	WhyUnsure   = "the model is unsure of it"
	WhyAtRandom = "picked at random, to measure accuracy"
)

const (
	// queryPool is the number of recent points that queries are chosen from.
	queryPool = 8192
	// One query in auditEvery is picked at random, from the one point in
	// auditPool that is set aside for that by its id.
	auditEvery = 10
	auditPool  = 16
)

func audited(id string) bool { return xxhash.Sum64String(id)%auditPool == 0 }

// candidate is an unlabelled point of the window.
type candidate struct {
	Query
	link    *diffuse.Link
	rivalry float32 // the second class's share over the first's
}

// Queries returns at most limit unlabelled points, the most useful to label first.
//
// Groups that no label reaches come first. The rest are chosen one by one to lower
// the variance of the labels' spread over the graph as far as a label can, with
// more weight where the model is torn between two classes; each choice counts as a label for the
// next, so the list is varied.
func (l *Learner) Queries(limit int) []Query {
	return l.QueriesExcept(limit, func(string) bool { return false })
}

// QueriesExcept is [Learner.Queries], without the points that someone else holds.
func (l *Learner) QueriesExcept(limit int, held func(id string) bool) []Query {
	if l.trainer.Model == nil {
		return nil
	}
	pool, audits := l.candidates(held)
	nodes := l.trainer.Graph.Nodes().Rows
	// Each node is asked about through its most central point.
	central := make([]*candidate, nodes)
	unknown, seen := make([]float32, nodes), make([]float32, nodes)
	for _, c := range pool {
		node := c.link.Nodes[0]
		if central[node] == nil || c.link.Dist < central[node].link.Dist {
			central[node] = c
		}
		seen[node]++
		if c.Why == WhyUnknown {
			unknown[node]++
		}
	}
	worth := make([]float32, nodes)
	// The model's doubts are worth heeding from one label a class on, and in full from five.
	heed := num.Clamp(float32(len(l.labels.byID))/float32(4*max(l.trainer.Model.Live(), 10))-0.25, 0, 1)
	for node, n := range seen {
		if n > 0 {
			worth[node] = num.Pow(0.1+central[node].rivalry, heed)
			if unknown[node] >= 2 && 2*unknown[node] > n {
				worth[node] *= 1000
			}
		}
	}
	var labelled []*diffuse.Link
	for _, k := range l.labels.live() {
		if k.Weight == 1 && k.Point != nil {
			labelled = append(labelled, &k.Link)
		}
	}
	l.favourCrowds(worth, seen, central, labelled)
	field := diffuse.NewField(l.trainer.Graph.Edges(), labelled, l.config.Seed)

	var queries []Query
	asked := make(map[*candidate]bool)
	for len(queries) < limit {
		var next *candidate
		if turn := len(l.labels.byID) + len(queries); turn%auditEvery == auditEvery-1 && len(queries) > 0 && len(audits) > 0 {
			next, audits = audits[0], audits[1:]
			next.Why = WhyAtRandom
		} else if node := field.Best(worth); node >= 0 {
			next, worth[node] = central[node], 0
			field.Observe(next.link)
			if unknown[node] > 0 { // one label will reach the whole group
				l.demoteGroup(worth, node)
			}
		} else {
			break
		}
		queries, asked[next] = append(queries, next.Query), true
	}
	for _, c := range slices.Concat(pool, audits) { // a small graph runs out of nodes
		if len(queries) < limit && !asked[c] {
			queries = append(queries, c.Query)
		}
	}
	for i, q := range queries {
		number, _ := l.window.find(q.ID)
		queries[i].Note = l.noteOf(q.Note, l.window.row(number))
	}
	return queries
}

// favourCrowds puts first the nodes that hold far more than their share of the
// recent points and have no label, as in a burst of near-copies.
func (l *Learner) favourCrowds(worth, seen []float32, central []*candidate, labelled []*diffuse.Link) {
	many := 32 + 32*vec.Sum(seen)/float32(len(seen))
	for node, n := range seen {
		inside := func(link *diffuse.Link) bool {
			return int(link.Nodes[0]) == node && link.Dist <= l.trainer.Graph.Scale().Usual/4+4*central[node].link.Dist
		}
		if n > many && central[node].Why != WhyUnknown && !slices.ContainsFunc(labelled, inside) {
			worth[node], central[node].Why = 1e6, WhyCrowd
		}
	}
}

// demoteGroup takes the priority of an unknown group from the nodes joined to node.
func (l *Learner) demoteGroup(worth []float32, node int32) {
	visited := map[int32]bool{node: true}
	for queue := []int32{node}; len(queue) > 0; queue = queue[1:] {
		near, _ := l.trainer.Graph.Edges().Of(queue[0])
		for _, other := range near {
			if !visited[other] && !model.Find[*evidence.Graph](l.trainer.Model).Reached(other) {
				visited[other], queue = true, append(queue, other)
				if worth[other] > 10 {
					worth[other] /= 1000
				}
			}
		}
	}
}

// candidates answers unlabelled points from all over the window, the newest first.
func (l *Learner) candidates(held func(id string) bool) (pool, audits []*candidate) {
	var all []*candidate
	var rows []packed.Row
	w := &l.window
	// Half of the pool is the newest points, and half is spread over the rest.
	stride := 1 + (w.next-w.first)/(queryPool/2)
	for number := w.next - 1; number >= w.first; number-- {
		if id, note, row := w.point(number); (w.next-number <= queryPool/2 || number%stride == 0) && l.askable(number) && !held(string(id)) {
			all, rows = append(all, &candidate{Query: Query{ID: string(id), Note: string(note)}}), append(rows, row)
		}
	}
	var batch model.Batch
	p := l.timeless()
	for i, r := range p.results(&batch, p.vectorsOf(rows)) {
		var a Answer
		c := all[i]
		p.word(&a, &r)
		c.link, c.Guess, c.Confidence, c.Why = &batch.Links[i], a.Top[0].Class, a.Top[0].Value, WhyTypical
		c.rivalry = r.Share[1] / max(r.Share[0], 1e-9)
		switch {
		case a.Reason == ReasonFar || a.Reason == ReasonUnreached:
			c.Why = WhyUnknown
		case c.Guess != "" && c.Confidence < 0.7:
			c.Why = WhyUnsure
		}
		if audited(c.ID) {
			audits = append(audits, c)
		} else {
			pool = append(pool, c)
		}
	}
	return pool, audits
}

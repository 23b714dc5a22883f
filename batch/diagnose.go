package batch

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/vec"
)

// Diagnosis is what the other labels say about one label.
type Diagnosis struct {
	Judged    bool    // false if its class has too few labels, or no other label reaches it
	Flagged   bool    // the evidence is clearly against it
	Share     float32 // its class's part of the evidence, against the strongest rival class; 1 if not judged
	Weight    float32 // the trust that it deserves, from 0 to 1
	Suggested int     // the class with the most evidence; its own if not judged
}

// DiagnoseOptions adjust Diagnose.
type DiagnoseOptions struct {
	Mu     float32 // labels reach about 1/Mu steps; 0 chooses it from the share of nodes that have a label
	Rounds int     // of judging and reweighting; 0 means 3
}

const (
	fewestToJudge = 3    // labels in a class
	flagBelow     = 0.25 // of Share
	probes        = 32
)

// Diagnose judges each label by leaving it out. The evidence at label i is row i of
//
//	P Y - diag(P) Y,   P = (L/μ + I)⁻¹,
//
// and each round spreads the labels with the weights that the last round gave them. The evidence is read
// both as it is and divided by the class sizes, and the kinder reading counts, so that neither
// a rare nor a common class is blamed for its size.
//
// diag(P) is exact in components with at most 32 labels, and a close estimate in others. labels.Weights,
// if set, scale the evidence that each label gives.
func Diagnose(g *graph.Graph, labels Labels, opt DiagnoseOptions) ([]Diagnosis, error) {
	if err := labels.check(g.Len()); err != nil {
		return nil, err
	}
	p := newPropagator(g, cmp.Or(opt.Mu, reach(len(labels.Rows), g)), 1e-3)
	own, err := p.diagonal(g, labels.Rows)
	if err != nil {
		return nil, err
	}
	result := make([]Diagnosis, len(labels.Rows))
	counts := make([]int, labels.Classes)
	for i, class := range labels.Class {
		result[i].Weight = 1
		counts[class]++
	}
	balance := make([]float32, labels.Classes)
	for j, count := range counts {
		balance[j] = 1 / float32(max(count, 1))
	}
	amount := func(i int) float32 { return labels.weight(i) * result[i].Weight }
	field := p.newField(labels.Classes)
	for range cmp.Or(opt.Rounds, 3) {
		if err := p.spread(field, labels, amount); err != nil {
			return nil, err
		}
		vec.Parallel(len(result), 2048, func(from, to int) {
			evidence := make([]float32, labels.Classes)
			for i := from; i < to; i++ {
				class := labels.Class[i]
				p.read(evidence, field, labels.Rows[i])
				evidence[class] -= own[i] * amount(i)
				result[i] = Diagnosis{Share: 1, Weight: 1, Suggested: class}
				// Evidence far below the label's own is within the solver's error.
				if counts[class] >= fewestToJudge && vec.Max(evidence) > 5*p.tolerance*own[i] {
					result[i] = judge(evidence, balance, class)
				}
			}
		})
	}
	return result, nil
}

// judge overwrites evidence.
func judge(evidence, balance []float32, class int) Diagnosis {
	support := max(evidence[class], 0)
	evidence[class] = 0
	rival := vec.Max(evidence)
	d := Diagnosis{Judged: true, Suggested: slices.Index(evidence, rival)}
	vec.MulElems(evidence, balance)
	d.Share = support / (support + min(rival, vec.Max(evidence)/balance[class]))
	if d.Share >= 0.5 {
		d.Suggested = class
	}
	d.Flagged = d.Share < flagBelow
	d.Weight = min(1, 4*d.Share*d.Share)
	return d
}

// diagonal returns what each of rows gets from a unit source at itself, without the self term. One solve
// serves many rows: those that share a column lie far apart on the graph's tour, and have random signs so
// that what they still add to each other tends to cancel.
func (p *propagator) diagonal(g *graph.Graph, rows []int) ([]float32, error) {
	_, place := g.Components()
	order := indexes(len(rows))
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(place[rows[a]]-place[rows[b]], a-b) })
	probe := Labels{Classes: probes, Rows: rows, Class: make([]int, len(rows))}
	signs, rng := make([]float32, len(rows)), rand.New(rand.NewPCG(1, 1))
	for rank, i := range order {
		probe.Class[i], signs[i] = rank%probes, float32(2*rng.IntN(2)-1)
	}
	field := p.newField(probes)
	if err := p.spread(field, probe, func(i int) float32 { return signs[i] }); err != nil {
		return nil, err
	}
	own, got := make([]float32, len(rows)), make([]float32, probes)
	for i, row := range rows {
		p.read(got, field, row)
		own[i] = max(signs[i]*got[probe.Class[i]], 0)
	}
	return own, nil
}

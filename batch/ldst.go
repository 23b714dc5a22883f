package batch

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wickml/wick/batch/graph"
)

// LDST is label diagnosis through self-tuning (Wang, Jiang and Chang, 2009): [Tune], then [GTAM].
func LDST(g *graph.Graph, labels Labels, opt GTAMOptions) (Matrix, error) {
	tuned, err := Tune(g, labels, opt)
	if err != nil {
		return Matrix{}, err
	}
	return GTAM(g, tuned, opt)
}

// Tune is LDST's first half. Again and again it removes the label with the largest gradient
// μ (V Y - F) of GTAM's cost, and labels the node with the smallest. A class keeps its last label.
// It returns the labels that are left, in their order, followed by the new ones.
//
// The paper gives no rule for stopping, and the gradient alone drains small classes first. So by default
// only labels that [Diagnose] flags are removed, and it stops when they are gone: see [GTAMOptions].
func Tune(g *graph.Graph, labels Labels, opt GTAMOptions) (Labels, error) {
	suspects, err := opt.suspects(g, labels)
	if err != nil || len(suspects) == 0 {
		return labels, err
	}
	t, err := newTransducer(g, labels, opt)
	if err != nil {
		return Labels{}, err
	}
	for left := cmp.Or(opt.Swaps, len(suspects)); left > 0; {
		removed := t.remove(min(left, t.stride()), suspects)
		if removed == 0 {
			break
		}
		if err := t.solve(); err != nil {
			return Labels{}, err
		}
		t.add(removed)
		if left -= removed; left > 0 {
			if err := t.solve(); err != nil {
				return Labels{}, err
			}
		}
	}
	return t.labels, nil
}

// suspects returns the rows whose labels may be removed.
func (opt GTAMOptions) suspects(g *graph.Graph, labels Labels) (map[int]bool, error) {
	if err := labels.check(g.Len()); err != nil {
		return nil, err
	}
	allowed := func(int) bool { return true }
	switch {
	case opt.Suspects != nil && len(opt.Suspects) != len(labels.Rows):
		return nil, fmt.Errorf("%d labels have %d marks of suspicion", len(labels.Rows), len(opt.Suspects))
	case opt.Suspects != nil:
		allowed = func(i int) bool { return opt.Suspects[i] }
	case opt.Swaps == 0:
		diagnoses, err := Diagnose(g, labels, DiagnoseOptions{})
		if err != nil {
			return nil, err
		}
		allowed = func(i int) bool { return diagnoses[i].Flagged }
	}
	rows := map[int]bool{}
	for i, row := range labels.Rows {
		if allowed(i) {
			rows[row] = true
		}
	}
	return rows, nil
}

// remove drops up to count labels of suspects, those with the largest gradient, and returns how many.
func (t *transducer) remove(count int, suspects map[int]bool) int {
	var moves []move
	left, scores := make([]int, t.labels.Classes), make([]float32, t.labels.Classes)
	for i, row := range t.labels.Rows {
		class := t.labels.Class[i]
		left[class]++
		if suspects[row] {
			t.read(scores, t.field, row)
			moves = append(moves, move{i, class, t.scale[class] * ((1-t.self)*t.amount(i) - scores[class])})
		}
	}
	sortMoves(moves)
	gone, removed := make([]bool, len(t.labels.Rows)), 0
	for _, m := range moves {
		if removed < count && left[m.class] > 1 {
			gone[m.at] = true
			left[m.class]--
			removed++
		}
	}
	l := &t.labels
	l.Rows, l.Class, l.Weights = without(l.Rows, gone), without(l.Class, gone), without(l.Weights, gone)
	return removed
}

func without[T int | float32](values []T, gone []bool) []T {
	kept := values[:0]
	for i, v := range values {
		if !gone[i] {
			kept = append(kept, v)
		}
	}
	return slices.Clip(kept)
}

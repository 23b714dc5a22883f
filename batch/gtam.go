package batch

import (
	"cmp"
	"slices"

	"github.com/wickml/wick/batch/graph"
	"github.com/wickml/wick/internal/math/vec"
)

// GTAMOptions adjust GTAM, LDST and Tune.
type GTAMOptions struct {
	// Mu is the weight of fit against smoothness; 0 means 0.01.
	Mu float32
	// Growth is how many labels change between solves, as a share of the labels so far; 0 means 0.1.
	// At least one changes, so a tiny Growth is the papers' procedure, at one solve for each label.
	Growth float32
	// Limit stops GTAM once it has added so many labels; 0 means when no node is left.
	Limit int
	// Swaps is the number of labels that LDST replaces; 0 means all that Suspects allows.
	Swaps int
	// Suspects marks the labels that LDST may remove. If it is nil and Swaps is 0, they are those that
	// Diagnose flags. If it is nil and Swaps is set, any label may go, as in the paper.
	Suspects []bool
}

// GTAM is graph transduction by alternating minimisation (Wang, Jebara and Chang, 2008). It returns
// the scores of g's nodes,
//
//	F = P V Y,   P = (L/μ + I)⁻¹,
//
// where V normalises the labels: each counts in proportion to its degree, and each class in all
// as much as its prior. The cost's gradient is μ (V Y - F), so the unlabelled node with the highest
// score is labelled next, for good, and V and F are refreshed.
func GTAM(g *graph.Graph, labels Labels, opt GTAMOptions) (Matrix, error) {
	t, err := newTransducer(g, labels, opt)
	if err != nil {
		return Matrix{}, err
	}
	for left := cmp.Or(opt.Limit, g.Len()); left > 0; {
		added := t.add(min(left, t.stride()))
		if added == 0 {
			break
		}
		left -= added
		if err := t.solve(); err != nil {
			return Matrix{}, err
		}
	}
	scores := t.scores(t.field, t.labels, t.amount)
	scaleColumns(scores, t.scale)
	return scores, nil
}

// transducer is the state of GTAM's and LDST's greedy search.
type transducer struct {
	*propagator
	degree []float32
	growth float32
	labels Labels
	taken  []bool    // nodes that have, or had, a label
	field  Matrix    // of the labels before class normalisation, which changes little between solves
	volume []float32 // the total amount of each class's labels
	scale  []float32 // prior / volume
}

func newTransducer(g *graph.Graph, labels Labels, opt GTAMOptions) (*transducer, error) {
	if err := labels.check(g.Len()); err != nil {
		return nil, err
	}
	labels.Rows, labels.Class, labels.Weights = slices.Clone(labels.Rows), slices.Clone(labels.Class), slices.Clone(labels.Weights)
	t := &transducer{
		propagator: newPropagator(g, cmp.Or(opt.Mu, 0.01), 1e-3),
		degree:     g.Degree, growth: cmp.Or(opt.Growth, 0.1), labels: labels, taken: make([]bool, g.Len()),
		volume: make([]float32, labels.Classes), scale: make([]float32, labels.Classes),
	}
	if t.stride() == 1 { // single steps turn on small differences
		t.tolerance = tolerance
	}
	for _, row := range labels.Rows {
		t.taken[row] = true
	}
	t.field = t.newField(labels.Classes)
	return t, t.solve()
}

func (t *transducer) amount(i int) float32 { return t.labels.weight(i) * t.degree[t.labels.Rows[i]] }

func (t *transducer) stride() int { return max(1, int(t.growth*float32(len(t.labels.Rows)))) }

func (t *transducer) solve() error {
	clear(t.volume)
	clear(t.scale)
	for i, class := range t.labels.Class {
		t.volume[class] += t.amount(i)
	}
	for j, volume := range t.volume {
		if volume > 0 {
			t.scale[j] = t.labels.prior(j) / volume
		}
	}
	return t.spread(t.field, t.labels, t.amount)
}

// move is a label that may be added or removed, and what that gains.
type move struct {
	at, class int
	gain      float32
}

func sortMoves(moves []move) {
	slices.SortFunc(moves, func(a, b move) int {
		if a.gain != b.gain {
			return cmp.Compare(b.gain, a.gain)
		}
		return a.at - b.at
	})
}

// add labels up to count nodes, those with the highest scores, and returns how many it found.
func (t *transducer) add(count int) int {
	moves := make([]move, len(t.taken))
	vec.Parallel(len(moves), 8192, func(from, to int) {
		scores := make([]float32, t.labels.Classes)
		for row := from; row < to; row++ {
			if !t.taken[row] {
				t.read(scores, t.field, row)
				vec.MulElems(scores, t.scale)
				best := vec.Max(scores)
				moves[row] = move{row, slices.Index(scores, best), best}
			}
		}
	})
	moves = bestMoves(moves, 4*count)
	// Each new label dilutes its class. Counting that at once keeps one class from taking the whole stride.
	volume := slices.Clone(t.volume)
	for i, m := range moves {
		moves[i].gain *= t.volume[m.class] / volume[m.class]
		volume[m.class] += t.degree[m.at]
	}
	moves = bestMoves(moves, count)
	for i, m := range moves {
		if m.gain < moves[0].gain/10 { // too far from the labels to trust before the next solve
			return i
		}
		t.labels.Add(m.at, m.class)
		t.taken[m.at] = true
	}
	return len(moves)
}

// bestMoves returns at most count moves that gain something, best first. It overwrites moves.
func bestMoves(moves []move, count int) []move {
	kept, floor := moves[:0], float32(0)
	trim := func() {
		sortMoves(kept)
		if len(kept) > count {
			kept, floor = kept[:count], kept[count].gain
		}
	}
	for _, m := range moves {
		if m.gain > floor {
			if kept = append(kept, m); len(kept) > 2*count {
				trim()
			}
		}
	}
	trim()
	return kept
}

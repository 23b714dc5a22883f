package model

import (
	"slices"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// fewestToJudge is the number of labels that a class needs before they can be
// doubted. With fewer, a wrong label and a new class look alike.
const fewestToJudge = 4

// judge sets every label's verdict, and returns the number whose doubt changed much.
func (t *Tuner) judge() int {
	m := t.model
	verdicts, boost := make([]Verdict, len(t.labels)), newcomers(t.labels, m.Classes)
	vec.Parallel(len(t.labels), 256, func(from, to int) {
		places := make([]int, to-from)
		for i := range places {
			places[i] = from + i
		}
		var chances vec.Matrix
		e := t.all(places)
		e.chances(&chances, m.Full)
		for i, l := range e.labels {
			v := Verdict{Suggested: l.Class}
			if t.sizes.count[l.Class] >= fewestToJudge*boost[l.Class] {
				v = Verdict{m.Doubt(chances.Row(i)[l.Class]), int32(num.ArgMax(chances.Row(i))), true}
			} else if rival, ok := t.outvoted(l); ok {
				v = Verdict{0.95, rival, true}
			}
			verdicts[from+i] = v
		}
	})
	changed := 0
	for i, l := range t.labels {
		if num.Abs(verdicts[i].Doubt-l.Doubt) > 0.3 {
			changed++
		}
		l.Verdict = verdicts[i]
	}
	return changed
}

// outvoted returns the class that several labels give to the very same vector as
// l's, if it is another. That is evidence however rare l's class is.
func (t *Tuner) outvoted(l *Label) (rival int32, ok bool) {
	var classes []int32
	for _, other := range t.labels[max(0, len(t.labels)-4096):] {
		if other.Link.Nodes[0] == l.Link.Nodes[0] && slices.Equal(other.Point, l.Point) {
			classes = append(classes, other.Class)
		}
	}
	if len(classes) <= fewestToJudge {
		return 0, false
	}
	slices.Sort(classes)
	rival = classes[len(classes)/2]
	from, _ := slices.BinarySearch(classes, rival)
	to, _ := slices.BinarySearch(classes, rival+1)
	return rival, rival != l.Class && 4*(to-from) >= 3*len(classes)
}

// Doubt returns the chance that a new label is wrong, given the chance that the
// model gave to its class.
func (m *Model) Doubt(chance float32) float32 {
	wrong, _ := doubt(chance, m.Noise, m.Classes)
	return wrong
}

// FirstVerdict judges a new label of the given column by the answer for its point.
func (m *Model) FirstVerdict(r *Result, column int32) Verdict {
	chance, rest := float32(-1), float32(1)
	for k, class := range r.Class {
		if class == column {
			chance = r.Chance[k]
		} else if class >= 0 {
			rest -= r.Chance[k]
		}
	}
	if chance < 0 {
		chance = max(0, min(rest, r.Chance[2]))
	}
	return Verdict{Doubt: m.Doubt(chance), Suggested: max(r.Class[0], 0), Judged: true}
}

package online

import (
	"cmp"
	"slices"

	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/report"
)

// findStep is how many points one call of Find answers.
const findStep = 512

// Find lists at most limit points of the window that pass the filter, the newest first. It begins
// at a place that an earlier call returned as next, or at the newest if that is 0. A call does
// bounded work, so it may find fewer than there are, or none; next is 0 only at the end.
func (l *Learner) Find(filter report.Filter, from, limit int) (found []report.Found, next int) {
	w, p := &l.window, l.timeless()
	if p.model == nil {
		return nil, 0
	}
	next = min(cmp.Or(from, w.next), w.next)
	var numbers []int
	var rows []packed.Row
	for stop := max(w.first, next-findStep); next > stop; next-- {
		if !w.erased(next - 1) {
			numbers, rows = append(numbers, next-1), append(rows, w.row(next-1))
		}
	}
	var batch model.Batch
	for i, r := range p.results(&batch, p.vectorsOf(rows)) {
		var a Answer
		p.word(&a, &r)
		id, note, row := w.point(numbers[i])
		account := l.ledger.byID[string(id)]
		f := report.Found{Label: account.class(), Answer: a.Label, Reason: a.Reason, Guess: a.Top[0].Class, Confidence: a.Top[0].Value}
		if !passes(&filter, &f, batch.Links[i].Nodes[0]) {
			continue
		}
		if len(found) == limit {
			return found, numbers[i] + 1
		}
		f.ID, f.Note, f.Sources = string(id), l.noteOf(string(note), row), account.describe()
		found = append(found, f)
	}
	if next <= w.first {
		return found, 0
	}
	return found, next
}

// Place returns the place from which [Learner.Find] begins with the given point, or 0 if that is not recent.
func (l *Learner) Place(id string) int {
	if number, ok := l.window.find(id); ok {
		return number + 1
	}
	return 0
}

func passes(f *report.Filter, p *report.Found, node int32) bool {
	return (f.Class == "" || f.Class == cmp.Or(p.Label, p.Guess)) &&
		(f.Answer == "" || f.Answer == p.Answer) && (!f.Unknown || p.Answer == "") &&
		p.Confidence >= f.MinConfidence && (f.MaxConfidence == 0 || p.Confidence <= f.MaxConfidence) &&
		(len(f.Nodes) == 0 || slices.Contains(f.Nodes, node))
}

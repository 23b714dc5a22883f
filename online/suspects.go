package online

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wickml/wick/internal/math/packed"
)

// The verdicts on a label.
const (
	VerdictWrong     = "likely wrong"
	VerdictDoubtful  = "doubtful"
	VerdictAgrees    = "agrees"
	VerdictTooFew    = "too few to judge"
	VerdictConfirmed = "confirmed"
	VerdictOutdated  = "outdated by drift"
)

func (k *label) flagged() bool { return k.Weight == 1 && k.Flagged() }

// Suspects returns at most limit labels, those most likely wrong first, each with
// the labels nearest to it. Confirmed and outdated ones are left out.
func (l *Learner) Suspects(limit int) []Diagnosis {
	labels := slices.DeleteFunc(l.labels.live(), func(k *label) bool { return k.Confirmed || k.Weight < 1 })
	slices.SortFunc(labels, func(a, b *label) int { return cmp.Or(cmp.Compare(b.Doubt, a.Doubt), a.Serial-b.Serial) })
	labels = labels[:max(0, min(limit, len(labels)))]
	suspects, rows := make([]Diagnosis, len(labels)), make([]packed.Row, len(labels))
	for i, k := range labels {
		rows[i] = k.Row
	}
	for i, neighbors := range l.neighbors(l.view().vectorsOf(rows), labels) {
		suspects[i] = l.diagnose(labels[i])
		suspects[i].Neighbors, suspects[i].Note = neighbors, l.noteOf(labels[i].note, rows[i])
	}
	return suspects
}

// Labels returns every live label, in order of id.
func (l *Learner) Labels() []Diagnosis {
	labels := l.labels.live()
	slices.SortFunc(labels, func(a, b *label) int { return strings.Compare(a.id, b.id) })
	all := make([]Diagnosis, len(labels))
	for i, k := range labels {
		all[i] = l.diagnose(k)
	}
	return all
}

func (l *Learner) diagnose(k *label) Diagnosis {
	name := l.classes.name(k.Class)
	d := Diagnosis{
		ID: k.id, Label: name, Source: strings.Join(k.sources, ", "), Note: k.note,
		Suggested: cmp.Or(l.classes.name(k.Suggested), name), Score: k.Doubt, Flagged: k.flagged(),
	}
	switch {
	case k.Confirmed:
		d.Verdict, d.Score = VerdictConfirmed, 0
	case k.Weight < 1:
		d.Verdict = VerdictOutdated
	case !k.Judged:
		d.Verdict = VerdictTooFew
	case d.Flagged:
		d.Verdict = VerdictWrong
	case d.Suggested != name:
		d.Verdict = VerdictDoubtful
	default:
		d.Verdict = VerdictAgrees
	}
	return d
}

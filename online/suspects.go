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
	VerdictDisputed  = "sources disagree"
	VerdictAgrees    = "agrees"
	VerdictTooFew    = "too few to judge"
	VerdictConfirmed = "confirmed"
	VerdictOutdated  = "outdated by drift"
)

func (k *label) flagged() bool { return k.Weight == 1 && k.Flagged() }

// suspicion returns the chance that a label is wrong, by the other labels and by the sources that it covers.
func (k *label) suspicion(a *account) float32 {
	against, _ := a.dissent()
	return k.Doubt + (1-k.Doubt)*against
}

// Suspects returns at most limit of the labels that teach, those most likely wrong first, each
// with the labels nearest to it. Confirmed and outdated ones are left out.
func (l *Learner) Suspects(limit int) []Diagnosis {
	labels := slices.DeleteFunc(l.labels.live(), func(k *label) bool { return k.Confirmed || k.Weight < 1 })
	scores := make(map[*label]float32, len(labels))
	for _, k := range labels {
		scores[k] = k.suspicion(l.ledger.byID[k.id])
	}
	slices.SortFunc(labels, func(a, b *label) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a.Serial-b.Serial) })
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

// Labels returns the labels that teach, in order of id. [Learner.Export] has the others too.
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
	name, a := l.classes.name(k.Class), l.ledger.byID[k.id]
	d := Diagnosis{
		ID: k.id, Label: name, Note: k.note, Sources: a.describe(), State: StateTeaching, Confirmed: k.Confirmed,
		Suggested: cmp.Or(l.classes.name(k.Suggested), name), Score: k.suspicion(a), Flagged: k.flagged(),
	}
	var sources []string
	for _, v := range d.Sources {
		if d.GivenAt = v.Time; v.Label == name && v.Source != "" {
			sources = append(sources, v.Source)
		}
	}
	d.Source = strings.Join(sources, ", ")
	_, other := a.dissent()
	switch {
	case k.Confirmed:
		d.Verdict, d.Score = VerdictConfirmed, 0
	case k.Weight < 1:
		d.Verdict = VerdictOutdated
	case other != "" && !d.Flagged:
		d.Verdict, d.Suggested = VerdictDisputed, other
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

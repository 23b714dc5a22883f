package online

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/spelling"
)

// The states of a label.
const (
	StateTeaching = "teaching" // it counts, and the model learns from it
	StateResting  = "resting"  // it counts, but a cap leaves it no room to teach
	StateCovered  = "covered"  // another source's is newer
	StateWaiting  = "waiting"  // for its point
	StateExpired  = "expired"  // its point did not come in time, or had gone
)

// Export yields the ledger's points whose ids sort after the given one, each as its labels, oldest first.
// Giving them to [Learner.Label] in that order, with their times and confirmations, restores the ledger.
func (l *Learner) Export(after string, values bool) iter.Seq[[]Diagnosis] {
	return func(yield func([]Diagnosis) bool) {
		named := false
		l.ledger.inOrder.Ascend(&account{id: after}, func(a *account) bool {
			if a.id == after || len(a.votes) == 0 {
				return true
			}
			entries := l.entries(a, values)
			if !named && entries[0].X != nil {
				for _, f := range l.schema.Columns {
					entries[0].Columns = append(entries[0].Columns, f.Name)
				}
				named = true
			}
			return yield(entries)
		})
	}
}

func (l *Learner) entries(a *account, values bool) []Diagnosis {
	entries, counting := make([]Diagnosis, len(a.votes)), a.counting()
	k, p := l.labels.byID[a.id], l.ledger.resting.points.get(a.id)
	if k != nil {
		p = new(k.point())
	}
	for i, v := range a.votes {
		d := Diagnosis{ID: a.id, Label: v.class.Value()}
		switch {
		case v.lapsed || i == counting && a.stranded:
			d.State = StateExpired
		case i != counting:
			d.State = StateCovered
		case k != nil:
			d = l.diagnose(k)
		case a.print == 0:
			d.State = StateWaiting
		default:
			d.State = StateResting
		}
		d.Source, d.GivenAt, d.Confirmed, d.Sources = v.source.Value(), v.date(), v.confirmed, nil
		if p != nil {
			d.Note = p.note
		}
		if p != nil && values { // on each row, so that any one of them can stand alone
			x, fields := l.schema.Unpack(p.row)
			d.X, d.Fields = x, field.ToMap(fields)
		}
		entries[i] = d
	}
	return entries
}

func (v *vote) date() string { return time.Unix(0, v.time).UTC().Format(time.RFC3339Nano) }

// describe returns the votes that have not lapsed. There may be no account.
func (a *account) describe() (votes []Vote) {
	for i := range a.counting() + 1 {
		if v := &a.votes[i]; !v.lapsed {
			votes = append(votes, Vote{Source: v.source.Value(), Label: v.class.Value(), Confirmed: v.confirmed})
			if v.time != 0 {
				votes[len(votes)-1].Time = v.date()
			}
		}
	}
	return votes
}

// Labellers describes the sources of labels, those with the most first.
func (l *Learner) Labellers() []Labeller {
	tallies := make(map[name]*Labeller)
	l.ledger.each(func(a *account) {
		k := l.labels.byID[a.id]
		for _, v := range a.votes {
			t := tallies[v.source]
			if t == nil {
				t = &Labeller{Source: v.source.Value()}
				tallies[v.source] = t
			}
			others, alike := 0, 0
			for _, other := range a.votes {
				others += countIf(other.source != v.source)
				alike += countIf(other.source != v.source && other.class == v.class)
			}
			t.Labels++
			t.Counting += countIf(a.agrees(&v))
			t.Confirmed += countIf(v.confirmed)
			t.Flagged += countIf(a.agrees(&v) && k != nil && k.flagged())
			t.Compared += countIf(others > 0)
			t.Agreed += countIf(others > 0 && 2*alike >= others)
		}
	})
	all := make([]Labeller, 0, len(tallies))
	for _, t := range tallies {
		all = append(all, *t)
	}
	slices.SortFunc(all, func(a, b Labeller) int { return cmp.Or(b.Labels-a.Labels, strings.Compare(a.Source, b.Source)) })
	return all
}

func countIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// Similar returns a class that a name may be a slip for, if the name is new; or else "".
func (l *Learner) Similar(class string) string {
	if class == "" || l.ledger.hasClass(class) {
		return ""
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(l.classes.byName)), func(name string) bool { return !l.ledger.hasClass(name) })
	return spelling.Closest(class, names)
}

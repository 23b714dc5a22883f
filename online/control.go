package online

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Withdraw retracts every label from the given source, waiting ones too, and
// returns how many there were. A label that another source also gave stays.
func (l *Learner) Withdraw(source string) int {
	count := 0
	for _, k := range l.labels.all {
		if i := slices.Index(k.sources, source); i >= 0 && !k.dead {
			count++
			if k.sources = slices.Delete(k.sources, i, i+1); len(k.sources) == 0 {
				l.drop(k)
			}
		}
	}
	for _, e := range l.waiting.queue {
		if e.ID != "" && e.Source == source {
			l.waiting.take(e.ID)
			count++
		}
	}
	return count
}

// Confirm records that a person has checked a point's label. It then counts in
// full, and is no longer a suspect.
func (l *Learner) Confirm(id string) error {
	k := l.labels.byID[id]
	if k == nil {
		return fmt.Errorf("a label for %q: %w", id, ErrNotFound)
	}
	if !k.Confirmed || k.Weight < 1 {
		k.Confirmed, k.Weight = true, 1
		l.labels.changes++
	}
	return nil
}

// Rename gives a class another name, at once. If that name is taken, the two
// classes merge.
func (l *Learner) Rename(from, to string) error {
	old, ok := l.classes.byName[from]
	switch {
	case !ok:
		return fmt.Errorf("the class %q: %w", from, ErrNotFound)
	case to == "":
		return errors.New("the new name is empty")
	case len(to) > MaxLabelLength:
		return tooLong("label", to, MaxLabelLength)
	case from == to:
		return nil
	}
	to = strings.Clone(to)
	for _, e := range l.waiting.queue {
		if e.Class == from {
			e.Class = to
		}
	}
	into, merge := l.classes.byName[to]
	if !merge {
		delete(l.classes.byName, from)
		l.classes.all[old].name, l.classes.byName[to] = to, old
		return nil
	}
	l.Settle()
	target := &l.classes.all[into]
	for _, k := range l.labels.all {
		if k.Class == old {
			k.Class = into
			target.labels++
			l.labels.changes++
		}
		if k.Class == into {
			k.Doubt = 0
		}
		if k.Class == into || k.Suggested == old {
			k.Suggested = into
		}
	}
	l.classes.retire(old, into)
	l.labels.removed, l.schedule.urgent = true, true
	if l.trainer.Model != nil {
		l.trainer.Model.DropJob()
	}
	l.Settle()
	return nil
}

// Erase removes a point's vector, note and label from the learner's memory. What
// it added to the means of the summary graph goes with the next snapshot.
func (l *Learner) Erase(id string) error {
	number, found := l.window.find(id)
	if found {
		l.window.erase(number)
	}
	_, waited := l.waiting.take(id)
	k := l.labels.byID[id]
	if sampled := l.reservoir.remove(id); !found && !waited && !sampled && k == nil {
		return fmt.Errorf("the point %q: %w", id, ErrNotFound)
	}
	l.drop(k)
	l.labels.changes++
	l.Settle()
	return nil
}

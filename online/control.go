package online

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/wickml/wick/internal/learn/evidence"
)

// Withdraw retracts every label from the given source, and returns how many there
// were. The labels that they covered count again.
func (l *Learner) Withdraw(source string) int {
	changed := l.ledger.withdraw(source)
	if len(changed) > 0 {
		l.teachAll(changed, 0)
		l.Settle() // which frees the source's classes
		l.wake()
	}
	return len(changed)
}

// Confirm records that a person has checked a point's label. It then counts in
// full, and is no longer a suspect.
func (l *Learner) Confirm(id string) error { return l.SetConfirmed(id, true, nil) }

// SetConfirmed makes or undoes a confirmation. If seen is not nil, the label must still be that.
func (l *Learner) SetConfirmed(id string, confirmed bool, seen *string) error {
	a := l.ledger.byID[id]
	if err := a.checkCondition(seen); err != nil {
		return err
	}
	if a.counting() < 0 {
		return fmt.Errorf("a label for %q: %w", id, ErrNotFound)
	}
	a.confirm(confirmed)
	if k := l.labels.byID[id]; k != nil && confirmed && k.Weight < 1 {
		k.Confirmed = false // drift has outdated its last confirmation
	}
	if l.followConfirmation(a); confirmed && l.ledger.resting.points.has(id) {
		l.teachAgain([]string{id})
	}
	return nil
}

// Rename gives a class another name, at once. If that name is taken, the two
// classes merge.
func (l *Learner) Rename(from, to string) error {
	old, inTable := l.classes.byName[from]
	switch {
	case !inTable && !l.ledger.hasClass(from):
		return fmt.Errorf("the class %q: %w", from, ErrNotFound)
	case to == "":
		return errors.New("the new name is empty")
	case len(to) > MaxLabelLength:
		return tooLong("label", to, MaxLabelLength)
	case from == to:
		return nil
	}
	l.ledger.rename(from, to)
	into, taken := l.classes.byName[to]
	if inTable && !taken {
		l.classes.rename(old, to)
	} else if inTable {
		l.merge(old, into)
	}
	for _, k := range l.labels.live() { // covered labels may agree with it now
		l.followConfirmation(l.ledger.byID[k.id])
	}
	if inTable && taken {
		l.Settle()
		l.wake()
	}
	return nil
}

// Erase removes a point's vector, note and labels from the learner's memory. What
// it added to the means of the summary graph goes with the next snapshot.
func (l *Learner) Erase(id string) error {
	held := l.printOf(id)
	if kept, sampled := l.ledger.erase(id), l.reservoir.remove(id); held == 0 && !kept && !sampled {
		return fmt.Errorf("the point %q: %w", id, ErrNotFound)
	}
	if number, ok := l.window.find(id); ok {
		l.window.erase(number)
	}
	if k := l.labels.byID[id]; k != nil {
		l.labels.drop(k, &l.classes)
	}
	if l.window.past.remove(xxhash.Sum64String(id)); held != 0 {
		l.ledger.noteErased(id, held)
	}
	l.labels.changes++
	l.Settle()
	return nil
}

// WithCaps returns c with the Window, MaxNodes, MaxLabels, MaxKept, MaxClasses and MaxWaiting
// of caps, where those are not 0.
func (c Config) WithCaps(caps Config) (Config, error) {
	c.Window, c.MaxNodes = cmp.Or(caps.Window, c.Window), cmp.Or(caps.MaxNodes, c.MaxNodes)
	c.MaxLabels, c.MaxKept = cmp.Or(caps.MaxLabels, c.MaxLabels), cmp.Or(caps.MaxKept, c.MaxKept)
	c.MaxClasses, c.MaxWaiting = cmp.Or(caps.MaxClasses, c.MaxClasses), cmp.Or(caps.MaxWaiting, c.MaxWaiting)
	return c, c.withDefaults().check()
}

// SetCaps changes the settings that [Config.WithCaps] does. No label or class is lost to a lower cap.
func (l *Learner) SetCaps(caps Config) error {
	config, err := l.config.WithCaps(caps)
	if err != nil || config == l.config {
		return err
	}
	l.Settle()
	nodes := l.config.MaxNodes
	l.config, l.trainer.MaxNodes = config, config.MaxNodes
	l.window.index(config.Window)
	l.reservoir.shrink(config.sampleSize(l.schema.Width))
	if config.MaxNodes != nodes && len(l.reservoir.rows) > 0 {
		f := l.facts()
		l.regrow(f)
		l.trainer.Fit(f, evidence.Finish)
		l.schedule.urgent = true
	}
	l.expire()
	l.wake()
	l.Settle()
	return nil
}

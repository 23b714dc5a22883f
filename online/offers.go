package online

import (
	"fmt"
	"strings"
	"time"
)

// Offer keeps the points with the given ids labellable for a week from now, however many
// others come. It is for those that [Learner.Queries] has listed to a person.
func (l *Learner) Offer(ids []string, now time.Time) {
	for _, id := range ids {
		if l.ledger.byID[id].counting() < 0 {
			if p := l.findPoint(id); p != nil {
				l.ledger.offer(strings.Clone(id), *p, unixTime(now))
			}
		}
	}
}

// Offered returns when a point that is still unlabelled was last offered.
func (l *Learner) Offered(id string) (time.Time, bool) {
	if p := l.ledger.offered.points.get(id); p != nil {
		return time.Unix(0, p.since), true
	}
	return time.Time{}, false
}

// Skip keeps a point out of [Learner.Queries], or lets it back in. It can still be labelled.
func (l *Learner) Skip(id string, skipped bool) error {
	if number, ok := l.window.find(id); ok {
		l.window.entry(number).skipped = skipped
	} else if !l.hasPoint(id) {
		return fmt.Errorf("the point %q: %w", id, ErrNotFound)
	}
	return nil
}

// askable reports whether the point of the given number, in the window, may be a query.
func (l *Learner) askable(number int) bool {
	id, _, _ := l.window.point(number)
	return len(id) > 0 && !l.window.entry(number).skipped && l.ledger.byID[string(id)].counting() < 0
}

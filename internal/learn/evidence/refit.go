package evidence

import (
	"github.com/wickml/wick/internal/codec"
)

// refits times a source that is fitted to the labels alone, from scratch. Refitting
// after a fixed share of changes keeps the cost for each label level.
type refits struct {
	changes int  // made to the labels by the last fit
	labels  int  // that it read
	tainted bool // one of them may have been removed
}

const (
	// A source that carries this share of the answer is refitted once its labels have
	// changed by a tenth. Any other waits until they have all been outnumbered.
	leadingWeight = 0.05
	leadingShare  = 0.1
)

// due reports whether to fit again, to the given number of labels. If so, it notes the fit.
func (r *refits) due(l *Lesson, labels int) bool {
	patience := r.labels
	if l.Weight >= leadingWeight {
		patience = int(leadingShare * float32(r.labels))
	}
	// A removed label goes at the next rebuild, if not before.
	if r.tainted = r.tainted || l.Removed; l.Changes-r.changes <= patience && !(r.tainted && l.Rebuilt) {
		return false
	}
	*r = refits{changes: l.Changes, labels: labels}
	return true
}

func (r *refits) code(c *codec.Coder) {
	c.Count(&r.changes, &r.labels)
	c.Bool(&r.tainted)
}

// leastToFit is the number of labels that such a source needs to be worth fitting.
const leastToFit = 8

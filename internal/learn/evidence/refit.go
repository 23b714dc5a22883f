package evidence

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/num"
)

// refits times a source that is fitted to the labels alone, from scratch. Refitting
// after a share of changes keeps the cost for each label level.
type refits struct {
	changes int  // made to the labels by the last fit
	labels  int  // that it read
	known   int  // classes
	tainted bool // one of them may have been removed
}

const (
	// leastToFit is the number of labels that such a source needs to be worth fitting.
	leastToFit = 8
	// Work on a source follows its weight. One with this share of the answer is refitted
	// once a tenth of its labels have changed; one with less, in proportion later.
	leadingWeight = 0.15
	leadingShare  = 0.1
	idleShare     = 2
	// A source with next to no weight is fitted to this share of the values that it may
	// have, which is still all of a narrow table's.
	idleWork = 0.125
	// Whatever its weight, it is refitted once one label in this many is of a class that it lacks.
	unknownShare = 32
)

// afford returns how many labels to fit to, out of the most that the source's cost allows.
func afford(l *Lesson, most int) int {
	return int(float32(most) * num.Clamp(l.Weight/leadingWeight, idleWork, 1))
}

// due reports whether to fit again, to the given number of labels. If so, it notes the fit.
func (r *refits) due(l *Lesson, labels int) bool {
	share := num.Clamp(leadingShare*leadingWeight/max(l.Weight, 1e-6), leadingShare, idleShare)
	basis := r.labels
	if l.Weight < leadingWeight { // or one that reads few of many labels would be refitted as often as a leader
		basis = max(basis, min(len(l.Labels), r.changes))
	}
	changed, unknown := l.Changes-r.changes, 0
	for _, label := range Newest(l.Labels, changed) {
		if int(label.Class) >= r.known {
			unknown++
		}
	}
	// A removed label goes at the next rebuild, if not before.
	r.tainted = r.tainted || l.Removed
	if changed <= int(share*float32(basis)) && unknown < leastToFit+len(l.Labels)/unknownShare && (!r.tainted || !l.Rebuilt) {
		return false
	}
	*r = refits{changes: l.Changes, labels: labels, known: l.Classes}
	return true
}

func (r *refits) code(c *codec.Coder) {
	c.Count(&r.changes, &r.labels, &r.known)
	c.Bool(&r.tainted)
}

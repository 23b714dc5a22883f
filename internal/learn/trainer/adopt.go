package trainer

import (
	"fmt"
	"slices"

	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/snapshot"
	"github.com/wickml/wick/summary"
)

// Offer is a snapshot, opened and matched to the labels as they are now.
type Offer struct {
	*summary.Snapshot
	*snapshot.Fitted
	// Classes holds, for each class of the snapshot, the one that most of its labels have
	// now, whatever it is called; or -1 if they have all gone.
	Classes []int32

	kept []*evidence.Label // by the snapshot's labels; nil for one that has gone
}

// Open opens a snapshot for a learner with the given facts.
func Open(s *summary.Snapshot, f *Facts) (*Offer, error) {
	fitted, err := snapshot.Open(s.Fitted, s.Anchors.Nodes)
	if err != nil {
		return nil, err
	}
	if err := fitted.Model.Features.Check(f.Layout); err != nil {
		return nil, fmt.Errorf("the snapshot %w", err)
	}
	o := &Offer{Snapshot: s, Fitted: fitted, Classes: slices.Repeat([]int32{-1}, fitted.Model.Classes())}
	votes := make(map[[2]int32]int)
	rest := f.Labels
	for _, then := range fitted.Labels {
		for len(rest) > 0 && rest[0].Serial < then.Serial {
			rest = rest[1:]
		}
		var now *evidence.Label
		if len(rest) > 0 && rest[0].Serial == then.Serial {
			now = rest[0]
			pair := [2]int32{then.Class, now.Class}
			if votes[pair]++; votes[pair] > votes[[2]int32{then.Class, o.Classes[then.Class]}] {
				o.Classes[then.Class] = now.Class
			}
		}
		o.kept = append(o.kept, now)
	}
	return o, nil
}

// Merged reports whether a class of the snapshot has since gone, or been merged with another.
func (o *Offer) Merged() bool {
	classes := slices.Compact(slices.Sorted(slices.Values(append([]int32{-1}, o.Classes...))))
	return len(classes)-1 < o.Figures.Classes
}

// aligned reports whether the snapshot's classes have the numbers that they have now.
func (o *Offer) aligned() bool {
	return !slices.ContainsFunc(o.Labels, func(l snapshot.Label) bool { return o.Classes[l.Class] != l.Class })
}

// TakesAnchors reports whether snapshots replace the graph. The buffer and the
// gradient step keep their own nodes.
func (s Settings) TakesAnchors() bool { return !s.Buffer && !s.Gradient }

// Adopt goes on from a snapshot. No point may be pending. It reports whether the sources
// that the job fitted could be used: they cannot, if the classes have other numbers now.
func (t *Trainer) Adopt(o *Offer, f *Facts) (whole bool) {
	whole = !t.TakesAnchors() || o.aligned()
	if t.TakesAnchors() {
		if !whole {
			o.Model.DropClasses()
		}
		t.replace(o.Model)
		t.Graph = summary.TreeOver(o.Anchors, t.MaxNodes, t.Seed)
		t.Model.Place(f.Labels)
		t.fits = fits{space: max(o.Points, 1), changes: t.fits.changes, borrowed: o.Figures.Labels >= 16}
		if t.fits.borrowed || o.Changes == f.Changes {
			t.fits.tuned, t.fits.tunedAt = f.Changes, f.Points
		}
	}
	for i, l := range o.kept {
		if l == nil { // it must go from the snapshot's scores too
			f.Removed = true
			continue
		}
		then := o.Labels[i]
		l.Verdict = then.Verdict
		switch l.Suggested = o.Classes[then.Suggested]; {
		case l.Suggested < 0:
			l.Verdict = evidence.Verdict{Suggested: l.Class}
		case l.Suggested == l.Class && then.Suggested != then.Class: // the two classes are one now
			l.Doubt = 0
		}
	}
	t.fits.judged, f.Removed = true, f.Removed || !whole
	t.fit(f, evidence.Step, true)
	return whole
}

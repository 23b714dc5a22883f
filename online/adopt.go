package online

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/summary"
)

// Adoption says what became of a snapshot.
type Adoption struct {
	Adopted bool
	Reason  string // if it was declined
}

// Adopt goes on from a snapshot, with the labels that have come since its sample.
// Unless force is true, it declines one that does clearly worse on the labels than
// the answers given so far. Either way the learner's state changes.
func (l *Learner) Adopt(s *summary.Snapshot, force bool) (Adoption, error) {
	if l.model == nil {
		return Adoption{}, errors.New("the learner has seen no points")
	}
	if width := s.Model.Space.Width; width != l.width {
		return Adoption{}, fmt.Errorf("the snapshot takes %d values; this model takes %d", width, l.width)
	}
	classes := make([]classID, len(s.Classes))
	for i, name := range s.Classes {
		id, ok := l.classes.intern(name, l.config.MaxClasses)
		if !ok {
			return Adoption{Reason: "it has classes that the limit on classes leaves no room for"}, nil
		}
		classes[i] = id
	}
	if len(l.block.Links) > 0 || l.Unsettled() {
		l.learnBlock(model.Step)
	}
	r := &l.rebuilds
	*r = rebuilds{version: r.version, points: s.Points, changes: s.Changes, labels: s.Figures.Labels, classes: len(s.Classes)}
	if force { // or the next job would undo a rollback at once
		r.points, r.changes, r.labels, r.classes = l.window.next, l.labels.changes, len(l.labels.all), len(l.classes.live())
	} else if reason := l.objection(s, classes); reason != "" {
		return Adoption{Reason: reason}, nil
	}
	r.version = s.Version
	if l.takesAnchors() {
		l.takeAnchors(s, classes)
	}
	l.takeVerdicts(s, classes)
	l.update(model.Step)
	return Adoption{Adopted: true}, nil
}

// objection returns the reason to decline a snapshot, or "".
func (l *Learner) objection(s *summary.Snapshot, classes []classID) string {
	switch {
	case s.Era != l.drifts:
		l.rebuilds.urgent = true
		return "labels have changed their meaning since its sample was taken"
	case slices.ContainsFunc(classes, func(id classID) bool { return l.classes.all[id].labels == 0 }):
		l.rebuilds.urgent = true
		return "a class has been renamed or removed since its sample was taken"
	}
	recent := l.labels.all[max(0, len(l.labels.all)-256):]
	var batch model.Batch
	s.Model.Answer(batch.Extend(len(recent), s.Model.Space.Dims), l.vectors(recent), nil)
	var lost, won float32
	for i, k := range recent {
		before := l.classes.resolve(k.given.class) == k.class
		column := batch.Results[i].Class[0]
		if after := column >= 0 && classes[column] == k.class; before && !after && k.Weight == 1 && slices.Contains(classes, k.class) {
			lost++
		} else if after && !before {
			won++
		}
	}
	if lost-won > 3*num.Sqrt(lost+won) {
		return fmt.Sprintf("of the last %d labels it misses %.0f that were answered rightly, and gains %.0f", len(recent), lost, won)
	}
	return ""
}

// takesAnchors reports whether snapshots replace the graph. The buffer and the
// gradient step keep their own nodes.
func (l *Learner) takesAnchors() bool { return l.config.Summary == Tree && l.config.Update == Solve }

func (l *Learner) takeAnchors(s *summary.Snapshot, classes []classID) {
	l.graph = summary.TreeOver(s.Anchors, l.config.MaxNodes, l.config.Seed)
	l.model, l.block = s.Model.Clone(s.Anchors.Nodes), model.Batch{}
	l.classes.reorder(classes)
	for i := range l.classes.all {
		l.classes.all[i].strangers = 0
	}
	for _, k := range l.labels.all {
		k.Class = l.classes.all[k.class].column
		k.Suggested = k.Class
	}
	l.placeLabels()
	l.fits = fits{space: max(s.Points, 1), spread: l.fits.spread, kernel: min(s.Changes, l.labels.changes), borrowed: s.Figures.Labels >= 16}
	if l.fits.borrowed || s.Changes == l.labels.changes {
		l.fits.tuned, l.fits.tunedAt = l.labels.changes, l.window.next
	}
}

func (l *Learner) takeVerdicts(s *summary.Snapshot, classes []classID) {
	verdicts, matched := s.Verdicts, 0
	for _, k := range l.labels.all {
		for len(verdicts) > 0 && verdicts[0].Serial < k.serial {
			verdicts = verdicts[1:]
		}
		if len(verdicts) > 0 && verdicts[0].Serial == k.serial {
			k.Verdict = verdicts[0].Verdict
			k.Suggested = l.classes.all[classes[k.Suggested]].column
			matched++
		}
	}
	// Labels that have gone since the sample must go from the scores too.
	l.labels.removed = matched < len(s.Verdicts) && l.labels.evicted == 0
	l.fits.judged = true
}

package online

import (
	"github.com/cespare/xxhash/v2"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/summary"
)

// fits records how current each part of the model is. The dearer a part is to
// fit, the more must change before it is fitted again.
type fits struct {
	space int // the count of points when the space was fitted

	// The count of label changes when labels last spread, the kernel was fitted,
	// and the settings were tuned.
	spread, kernel, tuned int
	tunedAt               int  // the count of points at that tuning
	borrowed              bool // the tuning is a snapshot's
	judged                bool // the verdicts are a snapshot's
}

// lastRefit is the count of points after which only snapshots change the space.
const lastRefit = 8192

// refitDue reports whether the stream has outgrown its space. Snapshots come often
// enough to forestall this, but for the first few points.
func (l *Learner) refitDue(offered int) bool {
	points, fitted := l.window.next, l.fits.space
	switch {
	case len(l.reservoir.rows)+offered == 0:
		return false
	case points <= firstRebuild:
		return points >= 2*fitted || points <= 64 && 2*points >= 3*fitted
	}
	return 4*fitted <= lastRefit && points >= 4*fitted
}

// refit fits the space to the sample, and grows the graph again within it.
func (l *Learner) refit() {
	sample := packed.Rows(l.reservoir.rows, l.width)
	labelled := space.Labelled{Source: l.vectors(l.labels.all), Classes: len(l.classes.columns)}
	hasLabel := make(map[uint64]bool)
	for _, k := range l.labels.all {
		labelled.Class, labelled.Weight = append(labelled.Class, k.Class), append(labelled.Weight, k.Mass())
		hasLabel[xxhash.Sum64String(k.id)] = true
	}
	metric, weights := space.Choose(l.config.Metric, sample, labelled, nil)
	s := space.Fit(sample, metric, weights, l.config.Seed)
	l.model, l.block, l.function = model.New(s), model.Batch{}, nil
	if l.config.Summary == Buffer {
		l.graph = summary.NewBuffer(s.Dims, l.config.MaxNodes)
	} else {
		l.graph = summary.NewTree(s.Dims, l.config.MaxNodes, l.config.Seed)
	}

	points := s.EmbedAll(sample)
	for from := 0; from < points.Rows; {
		to := min(points.Rows, from+1+min(from/8, l.config.MaxNodes/8))
		b := summary.Block{Points: points.Slice(from, to)}
		if from > 0 {
			b.Links = diffuse.LocateAll(b.Points, l.model.Index())
		}
		for _, id := range l.reservoir.ids[from:to] {
			b.Labelled = append(b.Labelled, hasLabel[id])
		}
		l.absorb(b)
		from = to
	}
	if l.config.Summary == Tree { // early points were tied to leaves that have since split
		anchors, _ := summary.Wire(l.model.Index(), points)
		l.graph = summary.TreeOver(anchors, l.config.MaxNodes, l.config.Seed)
		l.model.Far = l.graph.Far()
	}
	l.placeLabels()
	l.fits = fits{space: l.window.next, spread: l.fits.spread}
}

// placeLabels embeds every label in the model's space, and links it to the graph.
func (l *Learner) placeLabels() {
	points := l.model.Space.EmbedAll(l.vectors(l.labels.all))
	for i, link := range diffuse.LocateAll(points, l.model.Index()) {
		l.labels.all[i].Point, l.labels.all[i].Link = points.Row(i), link
	}
	l.labels.refresh = 0
}

// update brings the model's scores up to date with the graph and the labels.
func (l *Learner) update(effort model.Effort) {
	f, s, m := &l.fits, &l.labels, l.model
	labels, classes := forModel(l.teaching()), max(m.Classes, l.classes.width())
	newClass := classes > m.Classes
	// On a quiet stream there is time to take every label into account.
	thorough := effort == model.Finish && len(labels) <= model.KernelLabels || s.removed || newClass
	if s.removed {
		effort = model.Afresh
	}
	retune := 4*(s.changes-f.tuned) > len(labels) || l.window.next > 2*f.tunedAt && f.tunedAt < l.sampleSize() ||
		thorough && s.changes != f.tuned && len(labels) <= 256
	if len(labels) > 0 && !f.borrowed && retune {
		model.NewTuner(m, l.graph, labels, classes).Tune(!f.judged || len(labels) <= 256)
		f.tuned, f.kernel, f.tunedAt = s.changes, s.changes, l.window.next
	} else {
		m.Spread(l.graph, labels, classes, effort)
		if changed := s.changes - f.kernel; changed > 0 && (thorough || changed >= kernelPatience(len(labels))) {
			m.FitKernel(labels)
			f.kernel = s.changes
		}
	}
	f.spread, s.removed = s.changes, false
}

// kernelPatience returns how many of the given number of labels must change
// before the kernel is fitted again.
func kernelPatience(labels int) int {
	if labels > model.KernelLabels { // it no longer gains from more
		return labels / 4
	}
	return labels / 24
}

func (f *fits) code(c *codec.Coder) {
	c.Count(&f.space, &f.spread, &f.kernel, &f.tuned, &f.tunedAt)
	c.Bool(&f.borrowed, &f.judged)
}

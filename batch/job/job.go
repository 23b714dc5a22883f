// Package job is the batch job that wick runs now and then: from a sample of the
// stream and its labels, it makes a snapshot for the online learner to adopt.
//
// It chooses the metric, places anchors by k-means and links the sample to them.
// It then fits the model's settings to held-out labels, judges each label by the
// others, solves AGR on the labels that LDST leaves, and teaches a network. The
// snapshot depends on the sample alone, so a label that was retracted leaves no
// trace in it.
package job

import (
	"context"
	"errors"

	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/features"
	"github.com/wickml/wick/internal/learn/forest"
	"github.com/wickml/wick/internal/learn/heldout"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/learn/snapshot"
	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/summary"
)

// ErrTooFew is returned for a sample without points.
var ErrTooFew = errors.New("not enough data: no point has been learned yet")

// job holds the stages' results.
type job struct {
	*summary.Sample
	rows   packed.Source
	labels []*evidence.Label

	features *features.Encoder
	model    *model.Model
	forest   *forest.Forest // nil unless the data is a table
	points   vec.Matrix     // the rows, embedded
	links    []diffuse.Link
	anchors  *summary.Anchors
	tuner    *heldout.Tuner
	anchored anchored
}

// Run makes a snapshot from s. The same sample gives the same snapshot.
func Run(ctx context.Context, s *summary.Sample) (*summary.Snapshot, error) {
	if len(s.Rows) == 0 {
		return nil, ErrTooFew
	}
	j := &job{Sample: s}
	for _, l := range s.Labels {
		j.labels = append(j.labels, &evidence.Label{Class: l.Class, Serial: l.Serial, Number: l.Number, Row: l.Row, Weight: l.Weight, Confirmed: l.Confirmed})
	}
	for _, stage := range []func(){j.makeFeatures, j.chooseSpace, j.placeAnchors, j.learnLabels, func() { j.learnSample(ctx) }} {
		if stage(); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return j.snapshot()
}

const (
	// Past this width, data that needs no scaling is seldom a table.
	tableWidth = 100
	// leastTreeLabels is the number of labels that a forest needs to judge features and labels.
	leastTreeLabels = 24
)

// makeFeatures turns the rows into vectors.
func (j *job) makeFeatures() {
	j.features = evidence.FitFeatures(features.Layout{Width: j.Width, Named: j.Named, Late: j.Late}, j.Rows, j.labels, len(j.Classes), j.Seed)
	j.rows = j.features.Rows(j.Rows)
}

func (j *job) chooseSpace() {
	width, asked := j.features.Width(), j.features.Metric(j.Metric)
	labelled := evidence.Labelled(j.labels, width, len(j.Classes))
	metric, weights := space.Choose(asked, j.rows, labelled, nil)
	if len(j.labels) >= leastTreeLabels && len(j.Classes) > 1 && (width <= tableWidth || !metric.Angular() && metric != space.Raw) {
		var importance []float32
		j.forest, importance = evidence.Grow(evidence.TreeLabels(j.labels, width), evidence.Shape{Width: width, Classes: len(j.Classes)}, 12*forest.Folds, j.Seed)
		if !metric.Angular() {
			metric, weights = space.Choose(asked, j.rows, labelled, space.Weights(importance))
		}
	}
	j.model = model.New(space.Fit(j.rows, metric, weights, j.Seed), model.NewPool())
	j.model.Features = j.features
}

// learnLabels tunes the model, judges the labels and spreads them.
func (j *job) learnLabels() {
	m := j.model
	m.Place(j.labels)
	l := m.Lesson(len(j.Classes))
	l.Graph, l.Far, l.Usual = j.anchors, j.anchors.Scale.Far(j.points.Rows), j.anchors.Scale.Usual
	l.Labels, l.Spread, l.Changes, l.Seed, l.Snapshot = j.labels, j.labels, j.Changes, j.Seed, true
	if j.tuner = (&heldout.Tuner{Lesson: l, Forest: j.forest}); len(j.labels) > 0 {
		j.tuner.Tune(true)
		j.diagnose()
	}
	m.Fit(l)
	model.Find[*evidence.Forest](m).Use(j.forest)
}

// learnSample fits the sources that need the unlabelled sample.
func (j *job) learnSample(ctx context.Context) {
	if len(j.labels) == 0 || j.VerdictsOnly {
		return
	}
	l := j.tuner.Lesson
	rows := j.rows.Len
	if l.Classes > evidence.ManyClasses { // no network is taught
		rows = min(rows, evidence.MixturePoints)
	}
	l.Job = &evidence.Job{Context: ctx, Raw: j.rows.Slice(0, rows), Points: j.points.Slice(0, rows), Spacing: j.spacing()}
	vec.Together(func() { l.Job.AGR = j.regularize() }, func() {
		// Where the labels suffice, only a mature stream has a use for the network: it is quick.
		if !l.Tuning.LabelsSuffice || j.Points >= evidence.MatureAt {
			l.Job.Teacher = j.tuner.Teach(l.Job.Raw, l.Job.Points, j.links, model.Find[*evidence.Graph](j.model).Shares())
		}
	})
	j.model.Fit(l)
}

func (j *job) snapshot() (s *summary.Snapshot, err error) {
	m := j.model
	s = &summary.Snapshot{
		Origin: j.Origin, Classes: j.Classes, Anchors: j.anchors,
		Figures: summary.Figures{
			Points: j.Points, Sampled: len(j.Rows), Labels: len(j.Labels), Classes: m.Live(),
			Anchors: j.anchors.Nodes.Rows, Error: float64(m.Tuning.Error), Metric: m.Space.Metric, Dims: m.Space.Dims,
		},
	}
	fitted := snapshot.Fitted{Model: m}
	for _, l := range j.labels {
		fitted.Labels = append(fitted.Labels, snapshot.Label{Serial: l.Serial, Class: l.Class, Verdict: l.Verdict})
		if l.Flagged() {
			s.Figures.Flagged++
		}
	}
	s.Fitted, err = fitted.Marshal()
	return s, err
}

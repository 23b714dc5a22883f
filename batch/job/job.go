// Package job is the batch job that wick runs now and then: from a sample of the
// stream and its labels, it makes a snapshot for the online learner to adopt.
//
// It chooses the metric, places anchors by k-means and links the sample to them.
// It then fits the model's settings to held-out labels, judges each label by the
// others, solves AGR on the labels that LDST leaves, and teaches a network from
// the result. The snapshot depends on the sample alone, so a label that was
// retracted leaves no trace in it.
package job

import (
	"context"
	"errors"

	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/summary"
)

// ErrTooFew is returned for a sample without points.
var ErrTooFew = errors.New("not enough data: no point has been learned yet")

// job holds the stages' results.
type job struct {
	*summary.Sample
	rows     packed.Source
	labelled space.Labelled

	points  vec.Matrix // the rows, embedded
	links   []diffuse.Link
	anchors *summary.Anchors
	labels  []*model.Label
	model   *model.Model
}

// Run makes a snapshot from s. The same sample gives the same snapshot.
func Run(ctx context.Context, s *summary.Sample) (*summary.Snapshot, error) {
	if len(s.Rows) == 0 {
		return nil, ErrTooFew
	}
	j := &job{Sample: s, rows: packed.Rows(s.Rows, s.Width)}
	j.labelled = space.Labelled{Classes: len(s.Classes), Source: packed.Source{
		Len: len(s.Labels), Width: s.Width, Fill: func(dst []float32, i int) { packed.Unpack(dst, s.Labels[i].Row) },
	}}
	for _, l := range s.Labels {
		j.labelled.Class, j.labelled.Weight = append(j.labelled.Class, l.Class), append(j.labelled.Weight, l.Weight)
	}
	for _, stage := range []func(context.Context) error{j.chooseSpace, j.placeAnchors, j.learnLabels} {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := stage(ctx); err != nil {
			return nil, err
		}
	}
	return j.snapshot(), nil
}

func (j *job) chooseSpace(context.Context) error {
	metric, weights := space.Choose(j.Metric, j.rows, j.labelled, nil)
	trees, importance := j.growForest(metric)
	if trees != nil && !metric.Angular() {
		metric, weights = space.Choose(j.Metric, j.rows, j.labelled, space.Weights(importance))
	}
	j.model = model.New(space.Fit(j.rows, metric, weights, j.Seed))
	j.model.Forest = trees
	return nil
}

func (j *job) learnLabels(ctx context.Context) error {
	m := j.model
	if len(j.Labels) == 0 {
		m.Spread(j.anchors, nil, len(j.Classes), model.Afresh)
		return nil
	}
	points := m.Space.EmbedAll(j.labelled.Source)
	for i, link := range diffuse.LocateAll(points, m.Index()) {
		l := j.Labels[i]
		j.labels = append(j.labels, &model.Label{Class: l.Class, Number: l.Number, Point: points.Row(i), Link: link, Weight: l.Weight, Confirmed: l.Confirmed})
	}
	tuner := model.NewTuner(m, j.anchors, j.labels, len(j.Classes))
	tuner.Raw, tuner.TreePlace = j.labelled.Source, j.treePlace
	tuner.Tune(true)
	if j.VerdictsOnly {
		return nil
	}
	j.pruneForest(tuner.ForestAdvantage)
	defer m.Freeze(len(j.labels))
	if len(j.Classes) < 2 || len(j.Rows) < leastToTeach || m.Space.Dims < 4 {
		return nil
	}
	lesson := model.Lesson{Points: j.points, Links: j.links, Spacing: j.spacing(), Steps: j.steps(), Seed: j.Seed}
	vec.Together(func() { lesson.Second = j.regularize() }, func() { lesson.Logits = m.Logits(j.rows, j.points, j.links) })
	return tuner.Teach(ctx, lesson)
}

// steps returns how long the network is trained. A small sample is soon learned.
func (j *job) steps() int {
	rows, labels := len(j.Rows), len(j.Labels)
	return num.Clamp(min(int(10*num.Sqrt(float32(rows+4*labels))), rows/8+2*labels), 100, 8000)
}

// leastToTeach is the number of points below which a network adds nothing.
const leastToTeach = 1000

func (j *job) snapshot() *summary.Snapshot {
	m := j.model
	s := &summary.Snapshot{
		Origin: j.Origin, Classes: j.Classes, Anchors: j.anchors, Model: m.Clone(j.anchors.Nodes),
		Figures: summary.Figures{
			Points: j.Points, Sampled: len(j.Rows), Labels: len(j.Labels), Classes: len(j.Classes),
			Anchors: j.anchors.Nodes.Rows, Error: float64(m.Error), Metric: m.Space.Metric, Dims: m.Space.Dims,
		},
	}
	for i, l := range j.labels {
		s.Verdicts = append(s.Verdicts, summary.LabelVerdict{Serial: j.Labels[i].Serial, Verdict: l.Verdict})
		if l.Flagged() {
			s.Figures.Flagged++
		}
	}
	return s
}

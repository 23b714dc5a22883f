package service

import (
	"fmt"

	"github.com/wickml/wick/internal/bus/marks"
	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
	"github.com/wickml/wick/summary"
)

// This file turns the learner's types into the wire's.

// convert maps a list. The result is never nil, which would be null on the wire.
func convert[From, To any](list []From, f func(From) To) []To {
	out := make([]To, len(list))
	for i, item := range list {
		out[i] = f(item)
	}
	return out
}

// orEmpty keeps a list from being null on the wire.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }

func point(p *stream.Point) online.Point {
	return online.Point{ID: p.ID, X: p.X, Label: p.Label, Source: p.Source, Note: p.Note, Fields: p.Fields, Columns: p.Columns}
}

func prediction(id string, a *online.Answer) stream.Prediction {
	p := stream.Prediction{ID: id, Label: a.Label, Confidence: a.Confidence, Scores: a.Top, Reason: a.Reason, Warning: a.Warning}
	if a.Err != nil {
		p.Error = a.Err.Error()
	}
	return p
}

func describeSnapshot(step store.Step, s *summary.Snapshot, adoption online.Adoption) stream.Snapshot {
	f := s.Figures
	about := stream.Snapshot{
		Version: s.Version, Created: step.Time, Bytes: uint64(step.Snapshot.Size), Declined: adoption.Reason,
		Points: uint64(f.Points), Sampled: f.Sampled, Labels: f.Labels, Classes: f.Classes, Anchors: f.Anchors,
		Flagged: f.Flagged, Metric: string(f.Metric), Dims: f.Dims,
	}
	if f.Labels >= max(leastLabels, 2*f.Classes) { // a label is held out only if its class has another
		about.Error = &f.Error
	}
	return about
}

// A share of fewer than so many labels is left out, as it would mean nothing.
const (
	leastLabels  = 20
	leastOfClass = 5
)

// share returns part/whole, or nil if whole is less than least.
func share(part, whole, least int) *float64 {
	if whole < least {
		return nil
	}
	return new(float64(part) / float64(whole))
}

func accuracy(t online.Tally, coverage *float64) stream.Accuracy {
	return stream.Accuracy{
		Scored: uint64(t.Scored), Error: share(t.Scored-t.Right, t.Scored, leastLabels), BaselineError: share(t.Scored-t.BaselineRight, t.Scored, leastLabels),
		Coverage: coverage, Precision: share(t.AnsweredRight, t.Answered, leastLabels),
	}
}

// status needs a view that has a model.
func (v view) status() stream.Status {
	var l online.Status
	var at store.Progress
	var own state
	var widthOpen bool
	v.model.read(func() {
		l, at, own = v.model.learner.Status(), v.model.at, v.model.state
		widthOpen = v.model.widthOpen()
		l.Limits = append(l.Limits, online.Limit{Name: "marks", Used: len(v.model.Marks.Marks), Cap: marks.Cap, Dropped: uint64(v.model.Marks.Dropped)})
	})
	in, out, coverage := v.store.Input.LastState(), v.store.Output.LastState(), share(l.RecentAnswered, l.RecentPoints, 1)
	var problem string
	if err := v.store.Health.Problem(); err != nil {
		problem = err.Error()
	}
	return stream.Status{
		Provisional: widthOpen && l.Points > 0,
		Confusions:  l.Confusions,

		Problem:  problem,
		Model:    string(v.store.Model),
		Points:   uint64(l.Points),
		Labels:   l.Labels,
		Classes:  convert(l.Classes, func(c online.ClassStatus) string { return c.Name }),
		Seq:      at.Seq,
		Snapshot: l.Snapshot,
		Lag:      max(in.LastSeq, at.Seq) - at.Seq,
		Waiting:  l.Waiting,
		Resting:  l.Resting,
		Flagged:  l.Flagged,
		Drifts:   l.Drifts,
		Rejected: own.Rejected,
		Nodes:    l.Nodes,
		Width:    l.Width,
		Features: l.Features,
		Columns:  l.Columns,
		Embedder: own.Settings.Embedder,
		Role:     string(v.role),
		Digest:   fmt.Sprintf("%08x", at.Digest),
		Estimate: l.Estimate,
		Promise:  l.Promise,
		Tradeoff: orEmpty(l.Tradeoff),
		Live:     accuracy(l.Live, coverage),
		Audit:    accuracy(l.Audit, coverage),
		PerClass: convert(l.Classes, func(c online.ClassStatus) stream.ClassStatus {
			return stream.ClassStatus{
				Name: c.Name, Labels: c.Labels, Scored: uint64(c.Scored),
				Recall: share(c.Right, c.Scored, leastOfClass), BaselineRecall: share(c.BaselineRight, c.Scored, leastOfClass),
			}
		}),
		Sources: l.Sources,
		Chosen:  l.Chosen,
		Limits: append(l.Limits,
			stream.Limit{Name: "input_bytes", Used: int(in.Bytes), Cap: int(v.store.Input.Cap())},
			stream.Limit{Name: "output_bytes", Used: int(out.Bytes), Cap: int(v.store.Output.Cap()), Dropped: max(out.FirstSeq, 1) - 1}),
	}
}

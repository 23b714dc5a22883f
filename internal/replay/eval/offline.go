package eval

import (
	"context"

	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/online/runner"
)

// Offline returns a Learner that calls the runner directly.
func Offline(r *runner.Runner) Learner { return &inProcess{runner: r} }

type inProcess struct {
	runner *runner.Runner
	// One batch is scored while the next is learned.
	unscored, spare answered
}

// answered is a batch's answers, and the events that came with them.
type answered struct {
	ids     []string
	answers []online.Answer
	events  []online.Event
}

func (l *inProcess) learn(_ context.Context, points []online.Point, to *scorer) (err error) {
	next := &l.spare
	vec.Together(func() { next.answers, err = l.runner.Learn(next.answers[:0], points) }, func() {
		l.unscored.score(to)
		for i := range points {
			next.ids = append(next.ids, points[i].ID)
		}
	})
	next.events = l.runner.Learner.TakeEvents()
	l.unscored, l.spare = l.spare, l.unscored
	return err
}

// score empties b into the scorer.
func (b *answered) score(to *scorer) {
	for i, id := range b.ids {
		if a := &b.answers[i]; a.Err != nil {
			to.reject(id, a.Err.Error())
		} else {
			to.answer(id, a.Label, a.Confidence)
		}
		if refusal := b.answers[i].Refusal; refusal != nil {
			to.refuseLabel(id, refusal.Error())
		}
	}
	for _, event := range b.events {
		if event.Kind == online.Drift {
			to.drift()
		}
	}
	b.ids, b.events = b.ids[:0], nil
}

func (l *inProcess) label(_ context.Context, label online.Label, to *scorer) error {
	if _, err := l.runner.Learner.Label(label); err != nil {
		to.refuseLabel(label.ID, err.Error())
	}
	return nil
}

// catchUp lets the latest labels spread, as the service does when its stream falls quiet.
func (l *inProcess) catchUp(_ context.Context, to *scorer) error {
	if l.runner.Learner.Unsettled() {
		l.runner.Learner.Settle()
	}
	l.unscored.events = append(l.unscored.events, l.runner.Learner.TakeEvents()...)
	l.unscored.score(to)
	return nil
}

func (l *inProcess) queries(_ context.Context, limit int) (ids []string, _ error) {
	for _, query := range l.runner.Learner.Queries(limit) {
		ids = append(ids, query.ID)
	}
	return ids, nil
}

func (l *inProcess) predict(_ context.Context, xs []online.Point) (labels []string, _ error) {
	for _, answer := range l.runner.Learner.PredictPoints(nil, xs) {
		if answer.Err != nil {
			return nil, answer.Err
		}
		labels = append(labels, answer.Label)
	}
	return labels, nil
}

func (l *inProcess) flagged(context.Context) (ids []string, _ error) {
	for _, label := range l.runner.Learner.Labels() {
		if label.Flagged {
			ids = append(ids, label.ID)
		}
	}
	return ids, nil
}

func (l *inProcess) estimate(context.Context, *scorer) (*online.Estimate, error) {
	return l.runner.Learner.Status().Estimate, nil
}

package eval

import (
	"context"

	"github.com/wickml/wick/internal/offline"
	"github.com/wickml/wick/internal/vec"
	"github.com/wickml/wick/online"
)

// Offline returns a Learner that calls the runner directly.
func Offline(runner *offline.Runner) Learner { return &inProcess{runner: runner} }

type inProcess struct {
	runner  *offline.Runner
	answers []online.Answer
}

func (l *inProcess) learn(_ context.Context, points []online.Point, to *scorer) (err error) {
	if l.answers, err = l.runner.Learn(l.answers[:0], points); err != nil {
		return err
	}
	for i := range l.answers {
		if a := &l.answers[i]; a.Err != nil {
			to.reject(points[i].ID, a.Err.Error())
		} else {
			to.answer(points[i].ID, a.Label, a.Confidence)
		}
	}
	l.takeEvents(to)
	return nil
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
	l.takeEvents(to)
	return nil
}

func (l *inProcess) takeEvents(to *scorer) {
	for _, event := range l.runner.Learner.TakeEvents() {
		if event.Kind == online.Drift {
			to.drift()
		}
	}
}

func (l *inProcess) queries(_ context.Context, limit int) (ids []string, _ error) {
	for _, query := range l.runner.Learner.Queries(limit) {
		ids = append(ids, query.ID)
	}
	return ids, nil
}

func (l *inProcess) predict(_ context.Context, xs []vec.Vector) (labels []string, _ error) {
	for _, answer := range l.runner.Learner.Predict(nil, xs) {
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

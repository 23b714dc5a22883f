package methods

import (
	"context"

	"github.com/wickml/wick/batch/job"
	"github.com/wickml/wick/internal/math/vec"
)

// wickTrainer trains by the service's own job, which chooses its metric and graph itself.
func (e *experiment) wickTrainer(ctx context.Context) func(*draw) (*trial, error) {
	return func(d *draw) (*trial, error) {
		labels := make([]string, len(e.xs))
		for i, row := range d.rows {
			labels[row] = d.names[i]
		}
		snapshot, err := job.Fit(ctx, e.xs, labels, e.opt.Seed)
		if err != nil {
			return nil, err
		}
		classify := func(xs []vec.Vector) []answer {
			classes, confidence := snapshot.Classify(xs)
			answers := make([]answer, len(xs))
			for i := range answers {
				answers[i] = answer{classes[i], confidence[i]}
			}
			return answers
		}
		return &trial{
			draw: d, metric: snapshot.Figures.Metric, answers: classify(e.xs),
			predict: func(b *block) []answer { return classify(b.xs) },
		}, nil
	}
}

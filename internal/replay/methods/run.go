package methods

import (
	"context"
	"errors"
	"time"

	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/learn/space"
)

const runSample = 100_000

// Run trains the named method on a sample of the file, and answers every row. If create is not nil, it is called
// once training has succeeded, and the first trial's answers go to its writer in the file's order. Memory
// depends on the sample's size, not on the file's: a file longer than the sample is read twice.
func Run(ctx context.Context, source Source, name string, opt Options, create func() (*dataset.PredictionWriter, error)) (Result, error) {
	start := time.Now()
	m, err := find(name)
	if err != nil {
		return Result{}, err
	}
	if opt.Trials > 1 && !opt.Hides() {
		return Result{}, cli.Usagef("--trials needs --label-count, --label-rate or --splits")
	}
	if m.fit == nil && (opt.PCA > 0 || opt.Metric != space.Auto) {
		return Result{}, cli.Usagef("%s chooses its own metric; --metric and --pca are for the other methods", name)
	}
	if err := errors.Join(opt.check(), m.accepts(opt)); err != nil {
		return Result{}, err
	}
	source.Options.Pipes, source.Options.Quantities = new(dataset.Pipes), opt.Regress
	defer source.Options.Pipes.Close() //nolint:errcheck // its files are gone already
	splits, err := readSplits(ctx, opt.Splits)
	if err != nil {
		return Result{}, err
	}
	s, err := readSample(ctx, source, opt, runSample, splits)
	if err != nil {
		return Result{}, err
	}
	e, err := newExperiment(ctx, s, opt, splits)
	if err != nil {
		return Result{}, err
	}
	trials, train := make([]*trial, len(e.draws)), e.trainer(ctx, m)
	for i, d := range e.draws {
		if trials[i], err = train(d); err != nil {
			return Result{}, err
		}
	}
	var w *dataset.PredictionWriter
	if create != nil {
		if w, err = create(); err != nil {
			return Result{}, err
		}
	}
	err = answerAll(ctx, source, answerer{sample: s, trials: trials, w: w, keep: !opt.Hides() && !m.corrects})
	if w != nil {
		err = errors.Join(err, w.Close())
	}
	return e.result(m, trials, time.Since(start)), err
}

package methods

import (
	"cmp"
	"context"
	"errors"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/internal/dataset"
	"github.com/wickml/wick/internal/space"
)

const (
	runSample = 100_000
	blockRows = 16_384
)

// Result is how a method did. An error is the share of wrong answers, abstentions included, among the rows whose
// labels the method did not see; under Regress it is the mean squared error.
type Result struct {
	Method  string       `json:"method"`
	Metric  space.Metric `json:"metric,omitempty"` // of the first trial
	Points  int          `json:"points"`
	Sampled int          `json:"sampled"`
	Labels  int          `json:"labels"`
	Error   *float64     `json:"error"`  // the mean over the trials; nil if no row was scored
	Spread  float64      `json:"spread"` // their standard deviation
	Errors  []float64    `json:"errors,omitempty"`
	Seconds float64      `json:"seconds"`
	Skipped string       `json:"skipped,omitempty"` // why Compare has no figures for the method
}

func (e *experiment) result(m method, trials []*trial, took time.Duration) Result {
	r := Result{Method: m.name, Points: e.sample.total, Sampled: len(e.sample.rows), Labels: len(e.draws[0].rows), Seconds: took.Seconds()}
	for _, t := range trials {
		r.Metric = cmp.Or(r.Metric, t.metric)
		if t.scored > 0 {
			r.Errors = append(r.Errors, t.loss/float64(t.scored))
		}
	}
	if len(r.Errors) > 0 {
		r.Error = new(stat.Mean(r.Errors, nil))
	}
	if len(r.Errors) > 1 {
		r.Spread = stat.StdDev(r.Errors, nil)
	}
	return r
}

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
	source, done, err := source.rereadable()
	if err != nil {
		return Result{}, err
	}
	defer done()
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

// answerAll scores the trials on the rows outside the sample, and writes the first one's answers to all rows.
func answerAll(ctx context.Context, source Source, a answerer) error {
	if len(a.sample.rows) == a.sample.total {
		return a.answer(a.sample.rows)
	}
	if source.Options.OnBadRow != nil { // each was reported on the first reading
		source.Options.OnBadRow = func(*dataset.RowError) {}
	}
	var waiting []dataset.Row
	_, err := source.scan(ctx, func(rows []dataset.Row) error {
		if waiting = append(waiting, rows...); len(waiting) < blockRows {
			return nil
		}
		rows, waiting = waiting, waiting[:0]
		return a.answer(rows)
	})
	if err = errors.Join(err, a.answer(waiting)); err == nil && a.rows != a.sample.total {
		err = errors.New("the file changed while it was being read")
	}
	return err
}

// answerer takes the file's rows in order.
type answerer struct {
	sample        *sample
	trials        []*trial
	w             *dataset.PredictionWriter
	keep          bool // write a label outside the sample in place of the answer
	rows, sampled int  // so far
}

func (a *answerer) answer(rows []dataset.Row) error {
	var outside []dataset.Row
	place := make([]int, len(rows)) // in the sample, or -1
	for i, row := range rows {
		if a.sampled < len(a.sample.at) && a.sample.at[a.sampled] == a.rows+i {
			place[i] = a.sampled
			a.sampled++
		} else {
			place[i], outside = -1, append(outside, row)
		}
	}
	a.rows += len(rows)
	var first []answer
	if len(outside) > 0 {
		b := newBlock(outside)
		for _, t := range a.trials {
			answers := t.predict(b)
			for i, row := range outside {
				if err := t.score(row, answers[i]); err != nil {
					return err
				}
			}
			if first == nil {
				first = answers
			}
		}
	}
	for i, row := range rows {
		if t := a.trials[0]; place[i] >= 0 {
			t.write(a.w, row.ID, t.answers[place[i]])
		} else {
			if a.keep && row.Label != "" {
				first[0] = answer{row.Label, 1}
			}
			t.write(a.w, row.ID, first[0])
			first = first[1:]
		}
	}
	return nil
}

package methods

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	compareSample = 20_000
	compareTrials = 5
)

// Compare runs the named methods, or all that suit the options, on the same label draws from a sample of the file.
// It returns their results, best first. Each one's time is that of its first trial, with the graph that it builds.
func Compare(ctx context.Context, source Source, names []string, opt Options) ([]Result, error) {
	chosen, err := choose(names, opt)
	if err = errors.Join(err, opt.check()); err != nil {
		return nil, err
	}
	splits, err := readSplits(ctx, opt.Splits)
	if err != nil {
		return nil, err
	}
	source.Options.Quantities = opt.Regress
	s, err := readSample(ctx, source, opt, compareSample, splits)
	if err != nil {
		return nil, err
	}
	s.labelled = len(s.labelledRows()) // the sample stands for the file
	if !opt.Hides() {
		opt.LabelCount = s.usualCount(opt.Regress)
	}
	opt.Trials = cmp.Or(opt.Trials, len(splits), compareTrials)
	e, err := newExperiment(ctx, s, opt, splits)
	if err != nil {
		return nil, err
	}
	if len(e.draws[0].rows) == s.labelled {
		return nil, fmt.Errorf("all %d labels would be shown, which leaves none to score against", s.labelled)
	}
	var results []Result
	for _, m := range chosen {
		results = append(results, e.try(ctx, m))
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(results, func(a, b Result) int {
		if a.Error == nil || b.Error == nil {
			return len(b.Errors) - len(a.Errors)
		}
		return cmp.Compare(*a.Error, *b.Error)
	})
	if results[0].Error == nil {
		return nil, errors.New(results[0].Skipped)
	}
	return results, nil
}

// choose returns the methods to compare. Those that take no graph stay in as baselines whatever --graph says.
func choose(names []string, opt Options) (chosen []method, err error) {
	accepts := func(m method) error {
		if own := opt; m.graph == "" {
			own.Graph = "auto"
			return m.accepts(own)
		}
		return m.accepts(opt)
	}
	if len(names) == 0 {
		return slices.DeleteFunc(slices.Clone(all), func(m method) bool { return accepts(m) != nil }), nil
	}
	for _, name := range names {
		m, err := find(name)
		if err == nil {
			err = accepts(m)
		}
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, m)
	}
	return chosen, nil
}

// usualCount is the number of labels to show: four fifths of them in a mostly unlabelled file, which is nearly
// the user's own case, and otherwise 1% but ten for each class.
func (s *sample) usualCount(regress bool) int {
	if 2*s.labelled < len(s.rows) {
		return max(1, 4*s.labelled/5)
	}
	classes := map[string]bool{}
	for _, i := range s.labelledRows() {
		classes[s.rows[i].Label] = true
	}
	floor := 10 * len(classes)
	if regress {
		floor = 50
	}
	return max(1, min(max(s.labelled/100, floor), s.labelled/2))
}

func (e *experiment) try(ctx context.Context, m method) Result {
	train := e.trainer(ctx, m)
	var trials []*trial
	var first time.Duration
	for _, d := range e.draws {
		start := time.Now()
		t, err := train(d)
		if err != nil {
			r := e.result(m, nil, 0)
			r.Skipped = err.Error()
			return r
		}
		first = cmp.Or(first, time.Since(start))
		trials = append(trials, &trial{metric: t.metric, loss: t.loss, scored: t.scored})
	}
	return e.result(m, trials, first)
}

package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/stream"
)

type statusCommand struct{ jsonFlag }

func (statusCommand) Help() string {
	return `The estimate is the error of the model as it is now, however the labels were chosen. The other figures are counts over the newest labels, so labels on hard points inflate them; audit is their part on points picked at random. Error is scored just before each label came, beside a baseline that has only the labels. Precision is that of the answers that the points got on arrival.

	learner status
	learner status --model tickets --json`
}

func (c *statusCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	s, err := call(ctx, root, (*stream.Client).Status)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(std.Out, s)
	}
	return errors.Join(printOverview(std.Out, &s), printTradeoff(std.Out, s.Tradeoff), printClasses(std.Out, s.PerClass),
		printFeatures(std.Out, s.Features), printSources(std.Out, s.Sources), printLimits(std.Out, s.Limits))
}

func printOverview(w io.Writer, s *stream.Status) error {
	t := cli.NewTable(w, false)
	t.Row("model", s.Model)
	if s.Problem != "" {
		t.Row("problem", s.Problem)
	}
	t.Row("points", fmt.Sprintf("%d learned, %d rejected", s.Points, s.Rejected))
	t.Row("labels", fmt.Sprintf("%d in %d classes, %d flagged, %d waiting for their points", s.Labels, len(s.Classes), s.Flagged, s.Waiting))
	if s.Resting > 0 {
		t.Row("resting", fmt.Sprintf("%d more labels are kept, and do not teach", s.Resting))
	}
	t.Row("input", fmt.Sprintf("at message %d, %d behind", s.Seq, s.Lag))
	t.Row("snapshot", number(s.Snapshot))
	t.Row("width", number(s.Width))
	if s.Embedder != "" {
		t.Row("embedder", s.Embedder)
	}
	t.Row("estimate", estimate(s.Estimate))
	t.Row("error", errorRate(s.Live))
	t.Row("audit", errorRate(s.Audit))
	t.Row("coverage", percent(s.Live.Coverage))
	t.Row("precision", percent(s.Live.Precision))
	if s.Promise != nil {
		t.Row("promise", promise(s.Promise))
	}
	t.Row("drifts", number(s.Drifts))
	for _, setting := range s.Chosen {
		t.Row(setting.Name, setting.Value)
	}
	return t.Flush()
}

func estimate(e *stream.Estimate) string {
	if e == nil {
		return "too few labels to tell"
	}
	return fmt.Sprintf("%s error now (%s to %s)", percent(&e.Error), percent(&e.Low), percent(&e.High))
}

func promise(p *stream.Promise) string {
	if p.LeastConfidence == nil {
		return fmt.Sprintf("%s right; answering nothing, for want of about %d more labels", percent(&p.Precision), p.LabelsNeeded)
	}
	return fmt.Sprintf("%s right; answering from confidence %.3f", percent(&p.Precision), *p.LeastConfidence)
}

func errorRate(a stream.Accuracy) string {
	if a.Error == nil {
		return ""
	}
	return fmt.Sprintf("%s on %d labels (baseline %s)", percent(a.Error), a.Scored, percent(a.BaselineError))
}

func printTradeoff(w io.Writer, promises []stream.Promise) error {
	if len(promises) == 0 {
		return nil
	}
	fmt.Fprintln(w)
	t := cli.NewTable(w, false, "precision", "answerable", "least_confidence")
	for _, p := range promises {
		least := ""
		if p.LeastConfidence != nil {
			least = fmt.Sprintf("%.3f", *p.LeastConfidence)
		}
		t.Row(percent(&p.Precision), percent(&p.Coverage), least)
	}
	return t.Flush()
}

func printSources(w io.Writer, sources []stream.Source) error {
	if len(sources) == 0 {
		return nil
	}
	fmt.Fprintln(w)
	t := cli.NewTable(w, false, "source", "weight", "own_error")
	for _, s := range sources {
		var alone *float64
		if s.Error != nil {
			alone = new(float64(*s.Error))
		}
		t.Row(s.Name, percent(new(float64(s.Weight))), percent(alone))
	}
	return t.Flush()
}

func printClasses(w io.Writer, classes []stream.ClassStatus) error {
	if len(classes) == 0 {
		return nil
	}
	fmt.Fprintln(w)
	t := cli.NewTable(w, false, "class", "labels", "scored", "recall", "baseline")
	for _, class := range classes {
		t.Row(class.Name, number(class.Labels), number(class.Scored), percent(class.Recall), percent(class.BaselineRecall))
	}
	return t.Flush()
}

func printFeatures(w io.Writer, features []stream.Feature) error {
	const shown = 64
	if len(features) == 0 {
		return nil
	}
	fmt.Fprintln(w)
	t := cli.NewTable(w, false, "feature", "kind", "missing", "")
	for _, f := range features[:min(len(features), shown)] {
		var remark string
		if f.Unused {
			remark = "of no use so far"
		} else if f.StandIn != nil {
			remark = fmt.Sprint(*f.StandIn, " is taken for missing")
		}
		t.Row(f.Name, f.Kind, percent(&f.Missing), remark)
	}
	if len(features) > shown {
		t.Row(fmt.Sprintf("and %d more", len(features)-shown), "", "", "--json has them all")
	}
	return t.Flush()
}

func printLimits(w io.Writer, limits []stream.Limit) error {
	fmt.Fprintln(w)
	t := cli.NewTable(w, false, "limit", "used", "cap", "dropped")
	for _, limit := range limits {
		t.Row(limit.Name, number(limit.Used), number(limit.Cap), number(limit.Dropped))
	}
	return t.Flush()
}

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
	return `Error is scored as labels arrive, against the answer given when their point came. The baseline is a classifier that has only the labels. Audit is the error on points picked at random, which the choice of hard points to label does not inflate.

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
	return errors.Join(printOverview(std.Out, &s), printClasses(std.Out, s.PerClass), printLimits(std.Out, s.Limits))
}

func printOverview(w io.Writer, s *stream.Status) error {
	t := cli.NewTable(w, false)
	t.Row("model", s.Model)
	if s.Problem != "" {
		t.Row("problem", s.Problem)
	}
	t.Row("points", fmt.Sprintf("%d learned, %d rejected", s.Points, s.Rejected))
	t.Row("labels", fmt.Sprintf("%d in %d classes, %d flagged, %d waiting for their points", s.Labels, len(s.Classes), s.Flagged, s.Waiting))
	t.Row("input", fmt.Sprintf("at message %d, %d behind", s.Seq, s.Lag))
	t.Row("snapshot", number(s.Snapshot))
	t.Row("width", number(s.Width))
	if s.Embedder != "" {
		t.Row("embedder", s.Embedder)
	}
	t.Row("error", errorRate(s.Live))
	t.Row("audit", errorRate(s.Audit))
	t.Row("drifts", number(s.Drifts))
	t.Row("coverage", percent(s.Live.Coverage))
	for _, setting := range s.Chosen {
		t.Row(setting.Name, setting.Value)
	}
	return t.Flush()
}

func errorRate(a stream.Accuracy) string {
	if a.Error == nil {
		return ""
	}
	return fmt.Sprintf("%s on %d labels (baseline %s)", percent(a.Error), a.Scored, percent(a.BaselineError))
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

func printLimits(w io.Writer, limits []stream.Limit) error {
	fmt.Fprintln(w)
	t := cli.NewTable(w, false, "limit", "used", "cap", "dropped")
	for _, limit := range limits {
		t.Row(limit.Name, number(limit.Used), number(limit.Cap), number(limit.Dropped))
	}
	return t.Flush()
}

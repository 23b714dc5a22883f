package eval

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/online"
)

// Print writes the report for people to read.
func (r *Report) Print(w io.Writer) {
	p := message.NewPrinter(language.English) // for 70,000
	line := func(format string, args ...any) {
		fmt.Fprintln(w, strings.TrimRight(p.Sprintf(format, args...), " "))
	}

	line("%10s %8s %9s %8s %14s", "points", "labels", "answered", "error", "nearest label")
	for _, span := range r.Curve {
		line("%10d %8d %9s %8s %14s  %-30s  %s", span.Points, span.Labels, span.Coverage, span.Error, span.BaselineError,
			bar(span.Error, span.BaselineError), estimate(span.Estimate))
	}
	line("")
	row := func(name string, whole, late Share) { line("%-24s %12s %12s", name, whole, late) }
	line("%-24s %12s %12s", "", "whole stream", "second half")
	row("error", r.Error, r.ErrorSecondHalf)
	row("error of nearest label", r.BaselineError, r.BaselineErrorSecondHalf)
	row("answered", r.Coverage, r.CoverageSecondHalf)
	row("right, of those answered", r.Precision, r.PrecisionSecondHalf)
	row("calibration error", r.CalibrationError, r.CalibrationErrorSecondHalf)
	line("")
	if e := float64(r.BaselineErrorSecondHalf); r.BaselineSample > 0 {
		line("The nearest label's error is estimated from %d points, to within %s; --exact-baseline takes them all.",
			r.BaselineSample, Share(2*math.Sqrt(e*(1-e)/float64(r.BaselineSample))))
	}
	if r.Points > lastPoints {
		line("Error on the last %d points: %s.", lastPoints, r.ErrorLast)
	}
	if e := r.Estimate; e != nil {
		line("The learner's own estimate of its error is now %s.", estimate(e))
	}
	if recall := r.lowestRecall(); recall != "" {
		line("Recall in the second half, lowest first: %s.", recall)
	}
	if n := r.Noise; n != nil {
		line("%d labels were flipped and %d flagged: precision %s, recall %s, F1 %s.", n.Flipped, n.Flagged, n.Precision, n.Recall, n.F1)
	}
	for _, at := range r.DriftAt {
		line("The learner announced drift by point %d.", at)
	}
	if c := r.NewClass; c != nil && c.LabelsTo90 != nil {
		line("The new class %q reached 90%% recall with %d of its labels.", c.Class, *c.LabelsTo90)
	} else if c != nil {
		line("The new class %q did not reach 90%% recall with the first %d of its labels.", c.Class, len(c.Recall))
	}
	if s := r.Strangers; s != nil {
		line("It abstained on %s of %d strangers, and on %s of the stream's last points.", s.Abstained, s.Points, s.AbstainedOwn)
	}
	if r.Scored < r.Points {
		line("%d points have no label in the file, and were not scored.", r.Points-r.Scored)
		if r.Labels < r.Scored {
			line("The learner was shown %d of the file's %d labels; --label-rate 1 shows it all of them.", r.Labels, r.Scored)
		}
	}
	order := "Each point got one answer, in order."
	if r.Problem() != nil {
		order = p.Sprintf("Only %d were answered in order.", r.Answers)
	}
	line("%d points and %d labels in %.2f s: %.0f points a second. %s", r.Points, r.Labels, r.Seconds, r.PointsPerSecond, order)
}

func estimate(e *online.Estimate) string {
	if e == nil {
		return ""
	}
	return fmt.Sprintf("%.1f%% (%.1f to %.1f)", 100*e.Error, 100*e.Low, 100*e.High)
}

// bar draws the learner's error, and lightly how much further the baseline's goes.
func bar(learner, baseline Share) string {
	cells := func(s Share) int {
		if !s.defined() {
			return 0
		}
		return int(math.Round(float64(s) * 30))
	}
	return strings.Repeat("█", cells(learner)) + strings.Repeat("░", max(cells(baseline)-cells(learner), 0))
}

func (r *Report) lowestRecall() string {
	const shown = 5
	classes := slices.DeleteFunc(slices.Clone(r.Classes), func(c ClassFigures) bool { return c.Points == 0 })
	slices.SortStableFunc(classes, func(a, b ClassFigures) int { return cmp.Compare(a.Recall, b.Recall) })
	var parts []string
	for _, c := range classes[:min(shown, len(classes))] {
		parts = append(parts, fmt.Sprintf("%s %s", dataset.Quote(c.Class), c.Recall))
	}
	if len(classes) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(parts, ", "), len(classes)-shown)
	}
	return strings.Join(parts, ", ")
}

// String fits on one line of a terminal.
func (p Progress) String() string {
	const width = 16
	done := width * p.Points / p.Total
	return message.NewPrinter(language.English).Sprintf("%s%s %d points, %d labels, error %s, %.0f/s",
		strings.Repeat("█", done), strings.Repeat("░", width-done), p.Points, p.Labels, p.Error, float64(p.Points)/max(p.Elapsed.Seconds(), 1e-3))
}

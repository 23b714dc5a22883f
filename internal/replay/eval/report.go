package eval

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/wickml/wick/online"
)

// Share is a fraction. It is NaN, and null in JSON, where there was nothing to count.
type Share float64

func share(part, whole int) Share { return Share(float64(part) / float64(whole)) }

func (s Share) defined() bool { return !math.IsNaN(float64(s)) }

// MarshalJSON writes an undefined share as null.
func (s Share) MarshalJSON() ([]byte, error) {
	if !s.defined() {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, float64(s), 'f', -1, 64), nil
}

func (s Share) String() string {
	if !s.defined() {
		return "-"
	}
	return fmt.Sprintf("%.2f%%", 100*float64(s))
}

// Report is the outcome of a run. An abstention counts as an error, and points without a true class are not scored.
type Report struct {
	Points   int `json:"points"`
	Labels   int `json:"labels"`
	Scored   int `json:"scored"`
	Answers  int `json:"answers"`
	Rejected int `json:"rejected"`
	// InOrder is true if each point got exactly one answer or rejection, in stream order.
	InOrder       bool   `json:"one_answer_each_in_order"`
	RefusedLabels int    `json:"refused_labels"`
	FirstRefusal  string `json:"first_refusal,omitempty"`

	Error                      Share `json:"error"`
	ErrorSecondHalf            Share `json:"error_second_half"`
	ErrorLast                  Share `json:"error_last_20000"`
	Coverage                   Share `json:"coverage"`
	CoverageSecondHalf         Share `json:"coverage_second_half"`
	Precision                  Share `json:"precision"`
	PrecisionSecondHalf        Share `json:"precision_second_half"`
	CalibrationError           Share `json:"calibration_error"`
	CalibrationErrorSecondHalf Share `json:"calibration_error_second_half"`

	BaselineError           Share `json:"baseline_error"`
	BaselineErrorSecondHalf Share `json:"baseline_error_second_half"`
	// BaselineSample is the number of points that the baseline was estimated from; 0 if it is exact.
	BaselineSample int `json:"baseline_sample"`

	// Estimate is the learner's own, at the end of the stream.
	Estimate *online.Estimate `json:"estimate"`

	Seconds         float64 `json:"seconds"`
	PointsPerSecond float64 `json:"points_per_second"`

	Curve     []Span           `json:"curve"`
	Classes   []ClassFigures   `json:"classes"`
	DriftAt   []int            `json:"drift_announced_at"` // points answered by then
	Noise     *NoiseFigures    `json:"noise,omitempty"`
	NewClass  *NewClassFigures `json:"new_class,omitempty"`
	Strangers *StrangerFigures `json:"strangers,omitempty"`
}

// Span is a stretch of the learning curve, from the end of the one before.
type Span struct {
	Points        int   `json:"points"` // by its end
	Labels        int   `json:"labels"`
	Error         Share `json:"error"`
	Coverage      Share `json:"coverage"`
	BaselineError Share `json:"baseline_error"`

	Estimate *online.Estimate `json:"estimate,omitempty"` // the learner's own, before the span
}

// ClassFigures are over the second half.
type ClassFigures struct {
	Class  string `json:"class"`
	Points int    `json:"points"`
	Recall Share  `json:"recall"`
}

// NoiseFigures compare the labels flagged at the end with those that were flipped.
type NoiseFigures struct {
	Flipped   int   `json:"flipped"`
	Flagged   int   `json:"flagged"`
	Precision Share `json:"precision"`
	Recall    Share `json:"recall"`
	F1        Share `json:"f1"`
}

// NewClassFigures say how fast the class that was held back is learned.
type NewClassFigures struct {
	Class      string  `json:"class"`
	Recall     []Share `json:"recall_by_labels"`     // with 1, 2, ... of its labels, on points not yet seen
	LabelsTo90 *int    `json:"labels_to_90_percent"` // nil if it did not get there
}

// StrangerFigures compare abstentions on foreign points with those on the stream's own.
type StrangerFigures struct {
	Points       int   `json:"points"`
	Abstained    Share `json:"abstained"`
	AbstainedOwn Share `json:"abstained_last_20000"`
}

func (r *run) report(ctx context.Context, elapsed time.Duration) (*Report, error) {
	s, sc, n := r.stream, r.scorer, r.stream.Len()
	base, err := newBaseline(ctx, s, r.teacher.given, r.ExactBaseline)
	if err != nil {
		return nil, err
	}
	whole, late, last := sc.between(0, n), sc.between(s.half(), n), sc.between(max(n-lastPoints, 0), n)
	exactBaseline := func(from, to int) Share {
		if base.sampled {
			return Share(math.NaN())
		}
		return base.between(from, to).error()
	}
	rep := &Report{
		Points: n, Labels: len(r.teacher.given), Scored: whole.scored,
		Answers: sc.next - sc.rejected, Rejected: sc.rejected, InOrder: sc.inOrder(),
		RefusedLabels: sc.refusedLabels, FirstRefusal: sc.firstRefusal,
		Error: whole.error(), ErrorSecondHalf: late.error(), ErrorLast: last.error(),
		Coverage: whole.coverage(), CoverageSecondHalf: late.coverage(),
		Precision: whole.precision(), PrecisionSecondHalf: late.precision(),
		CalibrationError: whole.calibrationError(), CalibrationErrorSecondHalf: late.calibrationError(),
		BaselineError: exactBaseline(0, n), BaselineErrorSecondHalf: base.between(s.half(), n).error(),
		Seconds: elapsed.Seconds(), PointsPerSecond: float64(n) / max(elapsed.Seconds(), 1e-9),
		Classes: []ClassFigures{}, DriftAt: append([]int{}, sc.driftAt...),
	}
	if base.sampled {
		rep.BaselineSample = len(base.at)
	}
	if rep.Estimate, err = r.learner.estimate(ctx, sc); err != nil {
		return nil, err
	}
	from := 0
	for _, to := range curveEnds(n) {
		t := sc.between(from, to)
		rep.Curve, from = append(rep.Curve, Span{to, r.teacher.givenBy(to), t.error(), t.coverage(), exactBaseline(from, to), r.estimates[from]}), to
	}
	for _, class := range r.teacher.classes {
		c := sc.classes[class]
		rep.Classes = append(rep.Classes, ClassFigures{s.set.Classes[class], c.scored, share(c.right, c.scored)})
	}
	if s.newClass >= 0 {
		rep.NewClass = &NewClassFigures{Class: s.set.Classes[s.newClass], Recall: append([]Share{}, r.newRecall...)}
		if i := slices.IndexFunc(r.newRecall, func(recall Share) bool { return recall >= 0.9 }); i >= 0 {
			rep.NewClass.LabelsTo90 = new(i + 1)
		}
	}
	if s.scenario.LabelNoise > 0 {
		if rep.Noise, err = r.noiseFigures(ctx); err != nil {
			return nil, err
		}
	}
	if r.Strangers != nil {
		xs := make([]online.Point, r.Strangers.Len())
		for i := range xs {
			xs[i] = pointOf(r.Strangers, i)
		}
		rep.Strangers = &StrangerFigures{Points: len(xs), AbstainedOwn: share(last.scored-last.answered, last.scored)}
		rep.Strangers.Abstained, err = r.shareAnswered(ctx, xs, "")
	}
	return rep, err
}

func (r *run) noiseFigures(ctx context.Context) (*NoiseFigures, error) {
	flipped := map[string]bool{}
	for _, l := range r.teacher.given {
		if l.class != r.stream.truth[l.at] {
			flipped[r.stream.id(l.at)] = true
		}
	}
	flagged, err := r.learner.flagged(ctx)
	found := 0
	for _, id := range flagged {
		if flipped[id] {
			found++
		}
	}
	return &NoiseFigures{
		Flipped: len(flipped), Flagged: len(flagged),
		Precision: share(found, len(flagged)), Recall: share(found, len(flipped)), F1: share(2*found, len(flagged)+len(flipped)),
	}, err
}

// Problem returns what went wrong in a run that nevertheless finished, or nil.
func (r *Report) Problem() error {
	switch {
	case r.FirstRefusal != "":
		return fmt.Errorf("the learner refused %d of the points and %d of the labels, the first being %s", r.Rejected, r.RefusedLabels, r.FirstRefusal)
	case !r.InOrder:
		return errors.New("the feed did not hold exactly one answer for each point, in order; is something else publishing to this model?")
	}
	return nil
}

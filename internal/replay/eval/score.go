package eval

import (
	"math"
	"slices"

	"github.com/wickml/wick/internal/files/dataset"
)

const (
	confidenceBins = 15
	lastPoints     = 20_000
)

// curvePercents are where the spans of the learning curve end. Most is learned early.
var curvePercents = []int{1, 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100}

// tally counts the answers for points that have a true class.
type tally struct {
	scored, answered, right int
	overconfidence          [confidenceBins]float64 // the sum of confidence, less the right answers
}

func (t *tally) add(other *tally) {
	t.scored, t.answered, t.right = t.scored+other.scored, t.answered+other.answered, t.right+other.right
	for bin, excess := range other.overconfidence {
		t.overconfidence[bin] += excess
	}
}

func (t tally) error() Share     { return share(t.scored-t.right, t.scored) }
func (t tally) coverage() Share  { return share(t.answered, t.scored) }
func (t tally) precision() Share { return share(t.right, t.answered) }

// calibrationError is the mean gap between confidence and precision, over bins of equal width.
func (t tally) calibrationError() Share {
	gap := 0.0
	for _, excess := range t.overconfidence {
		gap += math.Abs(excess)
	}
	return Share(gap / float64(t.answered))
}

// scorer takes the answers in stream order.
type scorer struct {
	stream      *Stream
	predictions *dataset.PredictionWriter
	progress    func() // to be called now and then while answers come

	next    int
	ends    []int // of the spans that are tallied apart, so that every figure is a sum of spans
	spans   []tally
	span    int
	classes []struct{ scored, right int } // over the second half

	rejected, refusedLabels, strays int
	firstRefusal                    string
	driftAt                         []int
}

func newScorer(s *Stream, predictions *dataset.PredictionWriter) *scorer {
	ends := append(curveEnds(s.Len()), max(s.Len()-lastPoints, 0))
	slices.Sort(ends)
	sc := &scorer{stream: s, predictions: predictions, ends: ends, spans: make([]tally, len(ends))}
	sc.classes = make([]struct{ scored, right int }, len(s.set.Classes))
	return sc
}

func curveEnds(n int) (ends []int) {
	for _, percent := range curvePercents {
		if end := n * percent / 100; end > 0 {
			ends = append(ends, end)
		}
	}
	return slices.Compact(ends)
}

// answer scores the next point. The label of an abstention is "".
func (sc *scorer) answer(id, label string, confidence float32) {
	if sc.predictions != nil {
		sc.predictions.Write(id, label, confidence)
	}
	at := sc.next
	sc.next++
	truth := sc.stream.truth[at]
	if truth < 0 {
		return
	}
	for sc.ends[sc.span] <= at {
		sc.span++
	}
	t, right := &sc.spans[sc.span], 0
	if label == sc.stream.set.Classes[truth] {
		right = 1
	}
	t.scored++
	if label != "" {
		t.answered, t.right = t.answered+1, t.right+right
		bin := min(max(int(confidence*confidenceBins), 0), confidenceBins-1)
		t.overconfidence[bin] += float64(confidence) - float64(right)
	}
	if at >= sc.stream.half() {
		sc.classes[truth].scored++
		sc.classes[truth].right += right
	}
}

// reject scores the next point, which the learner would not take, as an abstention.
func (sc *scorer) reject(id, reason string) {
	sc.refusal(&sc.rejected, id, reason)
	sc.answer(id, "", 0)
}

func (sc *scorer) refuseLabel(id, reason string) { sc.refusal(&sc.refusedLabels, id, reason) }

func (sc *scorer) refusal(count *int, id, reason string) {
	if *count++; sc.firstRefusal == "" {
		sc.firstRefusal = dataset.Quote(id) + ": " + reason
	}
}

// drift records that the learner has just announced drift.
func (sc *scorer) drift() { sc.driftAt = append(sc.driftAt, sc.next) }

// between sums the spans from one of their ends to another.
func (sc *scorer) between(from, to int) (sum tally) {
	for i, end := range sc.ends {
		if end > from && end <= to {
			sum.add(&sc.spans[i])
		}
	}
	return sum
}

// inOrder reports whether each point has had one answer, and nothing else has.
func (sc *scorer) inOrder() bool { return sc.next == sc.stream.Len() && sc.strays == 0 }

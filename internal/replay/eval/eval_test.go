package eval

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/internal/testkit/synth"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
)

func load(t testing.TB, text string) *dataset.Set {
	t.Helper()
	set, err := dataset.Load(dataset.Stdin, dataset.Options{Input: strings.NewReader(text)})
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// blobs has four overlapping classes, far from the origin.
func blobs(t testing.TB, n int) *dataset.Set {
	d := synth.Blobs(n, [][]float32{{1e4, 0}, {1e4 + 3, 0}, {1e4, 3}, {1e4 + 3, 3}}, 1, 1)
	lines := []string{"a,b,label"}
	for i, label := range d.Labels {
		lines = append(lines, fmt.Sprintf("%v,%v,%s", d.X.Row(i)[0], d.X.Row(i)[1], label))
	}
	return load(t, strings.Join(lines, "\n"))
}

// spy records all that reaches a learner, and answers with its nearest label, found the plain way.
type spy struct {
	ids      []string
	xs       map[string][]float32
	labels   []online.Label
	labelAt  []int // points answered when each came
	answer   func(id string) (string, float32)
	flag     func(online.Label) bool
	wishList func(limit int) []string
}

func (s *spy) nearest(x []float32) (class string) {
	best := float32(math.Inf(1))
	for _, label := range s.labels {
		if d := vec.SqDist(x, s.xs[label.ID]); d < best {
			best, class = d, label.Class
		}
	}
	return class
}

func floats(v vec.Vector) []float32 {
	x := make([]float32, v.Len())
	v.CopyTo(x)
	return x
}

func (s *spy) learn(ctx context.Context, points []online.Point, to *scorer) error {
	if s.xs == nil {
		s.xs = map[string][]float32{}
	}
	for _, p := range points {
		s.ids, s.xs[p.ID] = append(s.ids, p.ID), floats(p.X)
		label, confidence := s.nearest(s.xs[p.ID]), float32(1)
		if s.answer != nil {
			label, confidence = s.answer(p.ID)
		}
		if to.answer(p.ID, label, confidence); p.Label != "" {
			_ = s.label(ctx, online.Label{ID: p.ID, Class: p.Label}, to)
		}
	}
	return nil
}

func (s *spy) label(_ context.Context, label online.Label, _ *scorer) error {
	s.labels, s.labelAt = append(s.labels, label), append(s.labelAt, len(s.ids))
	return nil
}

func (s *spy) catchUp(context.Context, *scorer) error { return nil }

func (s *spy) queries(_ context.Context, limit int) ([]string, error) { return s.wishList(limit), nil }

func (s *spy) predict(_ context.Context, xs []online.Point) (labels []string, _ error) {
	for _, x := range xs {
		labels = append(labels, s.nearest(floats(x.X)))
	}
	return labels, nil
}

// estimate tells where in the stream it was asked for.
func (s *spy) estimate(context.Context, *scorer) (*online.Estimate, error) {
	return &online.Estimate{Error: float64(len(s.ids))}, nil
}

func (s *spy) flagged(context.Context) (ids []string, _ error) {
	for _, label := range s.labels {
		if s.flag != nil && s.flag(label) {
			ids = append(ids, label.ID)
		}
	}
	return ids, nil
}

func play(t testing.TB, set *dataset.Set, scenario Scenario, learner Learner, opt Options) *Report {
	t.Helper()
	s, err := NewStream(set, scenario)
	if err != nil {
		t.Fatal(err)
	}
	report, err := Run(t.Context(), s, learner, opt)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func truth(set *dataset.Set, id string) string {
	row, _ := strconv.Atoi(strings.Split(id, "/")[0])
	return set.Label(row)
}

func near(a Share, b float64) bool { return math.Abs(float64(a)-b) < 1e-6 }

func TestFiguresByHand(t *testing.T) {
	set := load(t, "f,label\n0,a\n1,b\n2,a\n3,\n4,a\n5,b\n6,b\n7,b\n")
	answers := []struct {
		label      string
		confidence float32
	}{{"", 0}, {"a", 0.5}, {"a", 0.5}, {"b", 0.9}, {"a", 0.9}, {"a", 0.9}, {"", 0}, {"b", 0.7}}
	var written strings.Builder
	predictions := dataset.NewPredictionWriter(&written)
	r := play(t, set, Scenario{LabelRate: new(1.0), NoShuffle: true}, &spy{answer: func(id string) (string, float32) {
		a := answers[id[0]-'0']
		return a.label, a.confidence
	}}, Options{Predictions: predictions, Estimates: true})
	for i, span := range r.Curve[1:] {
		if span.Estimate.Error != float64(r.Curve[i].Points) || r.Estimate.Error != 8 {
			t.Errorf("the span from %d has the estimate of %v, and the end that of %v", r.Curve[i].Points, span.Estimate.Error, r.Estimate.Error)
		}
	}
	for name, figure := range map[string]struct {
		got  Share
		want float64
	}{
		"error": {r.Error, 4. / 7}, "second half": {r.ErrorSecondHalf, 0.5}, "last points": {r.ErrorLast, 4. / 7},
		"coverage": {r.Coverage, 5. / 7}, "precision": {r.Precision, 0.6}, "calibration": {r.CalibrationError, (0 + 0.8 + 0.3) / 5},
		"baseline": {r.BaselineError, 4. / 7}, "baseline's second half": {r.BaselineErrorSecondHalf, 0.25},
		"recall of a": {r.Classes[0].Recall, 1}, "recall of b": {r.Classes[1].Recall, 1. / 3},
	} {
		if !near(figure.got, figure.want) {
			t.Errorf("%s = %v, want %.4f", name, figure.got, figure.want)
		}
	}
	if r.Points != 8 || r.Labels != 7 || r.Scored != 7 || r.Problem() != nil {
		t.Errorf("report = %+v", r)
	}
	if err := predictions.Close(); err != nil || !strings.HasPrefix(written.String(), "id,label,confidence\n0,,0.0000\n1,a,0.5000\n") || strings.Count(written.String(), "\n") != 9 {
		t.Errorf("predictions: %v\n%s", err, &written)
	}
}

func TestUndefinedFiguresAreNull(t *testing.T) {
	r := play(t, load(t, "f,label\n0,a\n"), Scenario{LabelRate: new(0.0)}, new(spy), Options{})
	body, err := json.Marshal(r)
	if err != nil || !strings.Contains(string(body), `"precision":null`) || !strings.Contains(string(body), `"error":1,`) {
		t.Errorf("%v: %s", err, body)
	}
	r.Print(io.Discard)
}

func TestOnlyRevealedLabelsReachTheLearner(t *testing.T) {
	set := blobs(t, 10_000)
	clean := new(spy)
	play(t, set, Scenario{Seed: 3}, clean, Options{})
	if n := len(clean.labels); n < 70 || n > 130 || len(clean.xs) != set.Len() || slices.IsSorted(clean.ids) {
		t.Fatalf("%d labels on %d points", n, len(clean.xs))
	}

	const delay = 700
	noisy := &spy{flag: func(label online.Label) bool { return label.Class != truth(set, label.ID) || label.Class == "0" }}
	r := play(t, set, Scenario{Seed: 3, LabelNoise: 0.3, LabelDelay: delay}, noisy, Options{})
	if !slices.Equal(clean.ids, noisy.ids) || len(noisy.labels) != len(clean.labels) || r.Labels != len(clean.labels) {
		t.Fatal("noise and delay changed the order, or which labels are revealed")
	}
	flipped, flagged := 0, 0
	for i, label := range noisy.labels {
		if clean.labels[i].Class != truth(set, label.ID) || clean.ids[clean.labelAt[i]-1] != label.ID {
			t.Errorf("label %d is wrong, or did not come just after its point", i)
		}
		if noisy.labelAt[i] != min(clean.labelAt[i]+delay, set.Len()) {
			t.Errorf("label %d came after %d points, and its point was number %d", i, noisy.labelAt[i], clean.labelAt[i])
		}
		if label.Class != truth(set, label.ID) {
			flipped++
		}
		if noisy.flag(label) {
			flagged++
		}
	}
	if n := r.Noise; flipped < 15 || flipped > 45 || n.Flipped != flipped || !near(n.Recall, 1) || !near(n.F1, 2*float64(flipped)/float64(flipped+flagged)) {
		t.Errorf("%d flipped and %d flagged, but %+v", flipped, flagged, n)
	}
}

func TestBaselineIsTheNearestLabel(t *testing.T) {
	set := blobs(t, 3000)
	for name, scenario := range map[string]Scenario{
		"few labels": {}, "several panels": {LabelRate: new(0.3)}, "late and wrong": {LabelRate: new(0.2), LabelDelay: 100, LabelNoise: 0.2}, "drift": {Drift: Permute},
	} {
		r := play(t, set, scenario, new(spy), Options{})
		if math.Abs(float64(r.Error-r.BaselineError)) > 1e-3 || math.Abs(float64(r.ErrorSecondHalf-r.BaselineErrorSecondHalf)) > 1e-3 || r.BaselineSample != 0 {
			t.Errorf("%s: plain search has %v and %v, the baseline %v and %v", name, r.Error, r.ErrorSecondHalf, r.BaselineError, r.BaselineErrorSecondHalf)
		}
	}
}

// mute abstains, and costs nothing.
type mute struct{ spy }

func (*mute) learn(_ context.Context, points []online.Point, to *scorer) error {
	for i := range points {
		to.answer(points[i].ID, "", 0)
	}
	return nil
}

func TestCostlyBaselineIsSampled(t *testing.T) {
	if testing.Short() {
		t.Skip("the exact search is slow under the race detector")
	}
	set, scenario := blobs(t, 64_000), Scenario{LabelRate: new(1.0)}
	sampled, exact := play(t, set, scenario, new(mute), Options{}), play(t, set, scenario, new(mute), Options{ExactBaseline: true})
	if sampled.BaselineSample < leastSample || sampled.BaselineError.defined() || exact.BaselineSample != 0 ||
		math.Abs(float64(sampled.BaselineErrorSecondHalf-exact.BaselineErrorSecondHalf)) > 0.025 {
		t.Errorf("%d points gave %v, and all %v", sampled.BaselineSample, sampled.BaselineErrorSecondHalf, exact.BaselineErrorSecondHalf)
	}
	var text strings.Builder
	if sampled.Print(&text); !strings.Contains(text.String(), "estimated from") {
		t.Errorf("the report does not say so:\n%s", &text)
	}
}

func TestShiftsRepeatsAndClasses(t *testing.T) {
	set := load(t, "a,b,c,d,e,f,label\n1,2,3,4,5,6,x\n1,1,1,1,1,1,y\n")
	set.Info.Image = [2]int{2, 3}
	learner := new(spy)
	play(t, set, Scenario{Shifts: true, Repeat: 2, Classes: []string{"x"}}, learner, Options{})
	if len(learner.xs) != 18 || len(learner.ids) != 18 {
		t.Fatalf("ids = %v", learner.ids)
	}
	for variant, want := range []string{
		"[1 2 3 4 5 6]", "[5 6 0 0 0 0]", "[4 5 6 0 0 0]", "[0 4 5 0 0 0]", "[2 3 0 5 6 0]", "[0 1 2 0 4 5]", "[0 0 0 2 3 0]", "[0 0 0 1 2 3]", "[0 0 0 0 1 2]",
	} {
		for _, id := range []string{fmt.Sprint("0/", variant), fmt.Sprint("0/", 9+variant)} {
			if got := fmt.Sprint(learner.xs[id]); got != want {
				t.Errorf("%s = %s, want %s", id, got, want)
			}
		}
	}
}

func TestPermutedNames(t *testing.T) {
	set := blobs(t, 400)
	learner := new(spy)
	play(t, set, Scenario{LabelRate: new(1.0), Drift: Permute}, learner, Options{})
	renamed := map[string]string{}
	for i, label := range learner.labels {
		old := truth(set, label.ID)
		if i >= 200 && renamed[old] == "" {
			renamed[old] = label.Class
		}
		if i < 200 && label.Class != old || i >= 200 && (label.Class == old || label.Class != renamed[old]) {
			t.Fatalf("point %d of class %s is labelled %s", i, old, label.Class)
		}
	}
}

func TestNewClass(t *testing.T) {
	d := synth.Blobs(4000, [][]float32{{0}, {50}, {100}}, 1, 1)
	lines := []string{"f,label"}
	for i, label := range d.Labels {
		lines = append(lines, fmt.Sprintf("%v,%s", d.X.Data[i], label))
	}
	set, learner := load(t, strings.Join(lines, "\n")), new(spy)
	r := play(t, set, Scenario{LabelRate: new(0.05), Drift: NewClass, NewClass: "1"}, learner, Options{})
	if first := slices.IndexFunc(learner.ids, func(id string) bool { return truth(set, id) == "1" }); first < 2000 || len(learner.xs) != 4000 {
		t.Errorf("the class first came at %d of %d", first, len(learner.xs))
	}
	if c := r.NewClass; len(c.Recall) != probeCount || c.LabelsTo90 == nil || *c.LabelsTo90 != 1 {
		t.Errorf("one label is enough for the nearest, but %+v", c)
	}
}

func TestAskedLabels(t *testing.T) {
	set, learner := blobs(t, 2000), new(spy)
	learner.wishList = func(limit int) []string { // the latest points, behind one that nobody can label
		latest := slices.Clone(learner.ids[max(len(learner.ids)-limit+1, 0):])
		slices.Reverse(latest)
		return append([]string{"stranger"}, latest...)
	}
	r := play(t, set, Scenario{Ask: 10}, learner, Options{})
	if r.Labels != 10 {
		t.Fatalf("%d labels", r.Labels)
	}
	for i, label := range learner.labels {
		if at := 100 * (i + 1); learner.labelAt[i] != at || label.ID != learner.ids[at-1] || label.Class != truth(set, label.ID) {
			t.Errorf("label %d is %v, after %d points", i, label, learner.labelAt[i])
		}
	}
}

func TestFeedIsCheckedForOrder(t *testing.T) {
	s, err := NewStream(load(t, "id,f,label\na,1,x\nb,2,x\nc,3,x\n"), Scenario{NoShuffle: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		answered, rejected string
		whole              bool
	}{{"abc", "", true}, {"ac", "b", true}, {"acb", "", false}, {"ab", "", false}, {"abbc", "", false}, {"abcz", "", false}} {
		var record stream.Feed
		for _, id := range c.answered {
			record.Predictions = append(record.Predictions, stream.Prediction{ID: string(id)})
		}
		for _, id := range c.rejected {
			record.Rejected = append(record.Rejected, stream.Rejection{ID: string(id), Error: "no"})
		}
		sc := newScorer(s, nil)
		(&Bus{sent: 3}).score(&record, sc)
		if sc.inOrder() != c.whole || sc.rejected != len(c.rejected) {
			t.Errorf("answers %q and rejections %q: in order is %v, with %d rejected", c.answered, c.rejected, sc.inOrder(), sc.rejected)
		}
	}
}

func TestRefusedScenarios(t *testing.T) {
	set := load(t, "f,label\n1,a\n2,b\n3,b\n4,b\n")
	for want, scenario := range map[string]Scenario{
		"--label-rate": {LabelRate: new(5.0)}, "--label-noise is": {LabelNoise: math.NaN()}, "negative": {LabelDelay: -1},
		`no class "c"`: {Classes: []string{"c"}}, "two classes": {Classes: []string{"a"}, LabelNoise: 0.1},
		"--shifts needs images": {Shifts: true}, "at most half": {Drift: NewClass}, "can have at most": {Repeat: math.MaxInt32},
	} {
		if _, err := NewStream(set, scenario); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

// BenchmarkOverhead times all that replay does but learn: loading the file that WICK_DATA names,
// shuffling, ids, scoring, writing the answers, and the baseline.
func BenchmarkOverhead(b *testing.B) {
	path := os.Getenv("WICK_DATA")
	if path == "" {
		b.Skip("WICK_DATA is not set")
	}
	points := 0
	for b.Loop() {
		set, err := dataset.Load(path, dataset.Options{VerifyLater: true})
		if err != nil {
			b.Fatal(err)
		}
		predictions, err := dataset.CreatePredictions(b.TempDir() + "/answers.csv")
		if err != nil {
			b.Fatal(err)
		}
		points += play(b, set, Scenario{}, new(mute), Options{Predictions: predictions}).Points
		if predictions.Close() != nil || set.Close() != nil {
			b.Fatal("closing failed")
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(points), "ns/point")
}

package methods

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wickml/wick/batch"
	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/testkit/synth"
)

func defaults() Options {
	return Options{Space: Space{Metric: "auto", Graph: "auto", Seed: 1}}
}

func write(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func table(data synth.Data, labels []string) string {
	var b strings.Builder
	b.WriteString("id,label,x,y\n")
	for i, label := range labels {
		fmt.Fprintf(&b, "p%d,%s,%v,%v\n", i, label, data.X.Row(i)[0], data.X.Row(i)[1])
	}
	return b.String()
}

func file(t *testing.T, data synth.Data, labels []string) Source {
	return Source{Path: write(t, "points.csv", table(data, labels)), Log: io.Discard}
}

func blobs(n int) synth.Data {
	return synth.Blobs(n, [][]float32{{1, 1}, {9, 1}, {5, 8}}, 0.5, 1)
}

// run returns the result, and the predictions without their header.
func run(t *testing.T, source Source, name string, opt Options) (Result, [][]string) {
	t.Helper()
	var out bytes.Buffer
	result, err := Run(t.Context(), source, name, opt, func() (*dataset.PredictionWriter, error) { return dataset.NewPredictionWriter(&out), nil })
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(&out).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return result, rows[1:]
}

func countWrong(t *testing.T, rows [][]string, truth []string) (wrong int) {
	t.Helper()
	if len(rows) != len(truth) {
		t.Fatalf("%d answers for %d rows", len(rows), len(truth))
	}
	for i, row := range rows {
		if row[0] != "p"+strconv.Itoa(i) {
			t.Fatalf("answer %d is for %s", i, row[0])
		}
		if row[1] != truth[i] {
			wrong++
		}
	}
	return wrong
}

func TestEveryMethodAnswersRowsBeyondItsSample(t *testing.T) {
	data := blobs(2000)
	source, opt := file(t, data, data.FirstLabels(5)), defaults()
	opt.Sample = 200
	for _, m := range all {
		result, rows := run(t, source, m.name, opt)
		if wrong := countWrong(t, rows, data.Labels); wrong > 20 || result.Labels != 15 || result.Sampled != 215 || result.Error != nil {
			t.Errorf("%s: %d wrong, %+v", m.name, wrong, result)
		}
	}
}

func TestEveryGraph(t *testing.T) {
	data := synth.Moons(600, 0.05, 1)
	source, opt := file(t, data, data.FirstLabels(10)), defaults()
	for _, opt.Graph = range []string{"knn", "approximate", "epsilon", "b-matching", "anchor", "nystrom", "hellinger"} {
		if _, rows := run(t, source, "gfhf", opt); countWrong(t, rows, data.Labels) > 30 {
			t.Errorf("%s: %d wrong", opt.Graph, countWrong(t, rows, data.Labels))
		}
	}
}

func TestALongPipeGivesTheSameAnswersAsAFile(t *testing.T) {
	data, opt := blobs(2*blockRows+5), defaults()
	opt.Sample, opt.LabelCount, opt.Trials = 300, 20, 2
	pipe := Source{Path: dataset.Stdin, Options: dataset.Options{Input: strings.NewReader(table(data, data.Labels))}, Log: io.Discard}
	result, got := run(t, pipe, "agr", opt)
	_, want := run(t, file(t, data, data.Labels), "agr", opt)
	if !slices.EqualFunc(got, want, slices.Equal) || countWrong(t, got, data.Labels) > 0 || len(result.Errors) != 2 {
		t.Errorf("the answers differ, or are wrong: %+v", result)
	}
}

func TestLabelsMayComeThroughAPipe(t *testing.T) {
	data, opt := blobs(500), defaults()
	opt.Sample = 100
	source := file(t, data, make([]string, 500))
	source.Options = dataset.Options{Labels: dataset.Stdin, Input: strings.NewReader(table(data, data.FirstLabels(5)))}
	if _, rows := run(t, source, "nearest", opt); countWrong(t, rows, data.Labels) > 0 {
		t.Error("some answers are wrong")
	}
}

func TestSplitsKeepEveryColumn(t *testing.T) {
	for name, first := range map[string]func(int) int{"like labels": func(i int) int { return i % 3 }, "like an index": func(i int) int { return i }} {
		var text string
		var want [][]int
		for i := range 12 {
			text += fmt.Sprintf("%d,%d,%d\n", first(i), 500+7*i, 900+5*i)
			want = append(want, []int{first(i), 500 + 7*i, 900 + 5*i})
		}
		if got, err := readSplits(t.Context(), write(t, "splits.csv", text)); err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("a first column %s: %v, error %v", name, got, err)
		}
	}
}

func TestHiddenLabelsAreScoredButNotSeen(t *testing.T) {
	data, opt := synth.Moons(400, 0.2, 1), defaults()
	opt.Splits = write(t, "splits.csv", "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19\n")
	scrambled := slices.Concat(data.Labels[:20], slices.Repeat([]string{"other"}, 380))
	for _, name := range []string{"nearest", "poisson", "wick"} {
		result, want := run(t, file(t, data, data.Labels), name, opt)
		hopeless, got := run(t, file(t, data, scrambled), name, opt)
		if !slices.EqualFunc(got, want, slices.Equal) || *hopeless.Error != 1 {
			t.Errorf("%s depends on hidden labels", name)
		}
		wrong := 0
		for i, row := range want[20:] {
			if row[1] != data.Labels[20+i] {
				wrong++
			}
		}
		if wrong == 0 || *result.Error != float64(wrong)/380 {
			t.Errorf("%s: error %v, with %d of 380 wrong", name, *result.Error, wrong)
		}
	}
}

func TestSamplingLosesNoClassAndNoLabel(t *testing.T) {
	data, opt := synth.Moons(3000, 0.3, 1), defaults()
	data.X.Append([]float32{30, 30})
	data.X.Append([]float32{31, 30})
	opt.Sample = 100
	_, rows := run(t, file(t, data, append(data.Labels, "rare", "")), "nearest", opt)
	if wrong := countWrong(t, rows, append(data.Labels, "rare", "rare")); wrong > 0 {
		t.Errorf("%d rows are wrong", wrong)
	}
}

func TestOnlyCorrectingMethodsChangeALabel(t *testing.T) {
	data := blobs(300)
	labels := data.FirstLabels(8)
	at := slices.Index(labels, "0")
	labels[at] = "1"
	for name, want := range map[string]string{"poisson": "1", "ldst": "0"} {
		if _, rows := run(t, file(t, data, labels), name, defaults()); rows[at][1] != want {
			t.Errorf("%s answers %v, want %s", name, rows[at], want)
		}
	}
}

func TestRegression(t *testing.T) {
	var data synth.Data
	for i := range 400 {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / 400)
		data.X.Append([]float32{float32(cos), float32(sin)})
		data.Labels = append(data.Labels, fmt.Sprint(100+10*sin*cos))
	}
	opt := defaults()
	opt.Regress, opt.LabelCount = true, 40
	for _, name := range []string{"laprls", "sparse-spectrum"} {
		result, rows := run(t, file(t, data, data.Labels), name, opt)
		if got, _ := strconv.ParseFloat(rows[50][1], 64); *result.Error > 0.2 || math.Abs(got-105) > 1 {
			t.Errorf("%s: squared error %v, and %v in place of 105", name, *result.Error, rows[50])
		}
	}
}

func TestRefusals(t *testing.T) {
	data := blobs(60)
	source := file(t, data, slices.Concat([]string{"cat"}, data.Labels[1:]))
	for want, change := range map[string]func(*Options) string{
		"no method":           func(*Options) string { return "magic" },
		"only classifies":     func(o *Options) string { o.Regress = true; return "gfhf" },
		`is "cat"`:            func(o *Options) string { o.Regress = true; return "laprls" },
		"only with --graph":   func(o *Options) string { o.Graph = "knn"; return "agr" },
		"takes no --graph":    func(o *Options) string { o.Graph = "knn"; return "nearest" },
		"its own metric":      func(o *Options) string { o.PCA = 2; return "wick" },
		"there are only 60":   func(o *Options) string { o.LabelCount = 61; return "agr" },
		"--trials needs":      func(o *Options) string { o.Trials = 3; return "agr" },
		"--label-rate must":   func(o *Options) string { o.LabelRate = math.NaN(); return "agr" },
		"--method agr takes":  func(o *Options) string { o.Anchors = 5000; return "pvm" },
		"names row 60":        func(o *Options) string { o.Splits = write(t, "s.csv", "1,60\n"); return "agr" },
		"the points have 2":   func(o *Options) string { o.AnchorFile = write(t, "a.csv", "1,2,3\n"); return "agr" },
		"is not a row number": func(o *Options) string { o.Splits = write(t, "s.csv", "1,2.5\n"); return "agr" },
	} {
		opt := defaults()
		name := change(&opt)
		if _, err := Run(t.Context(), source, name, opt, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := Run(t.Context(), file(t, data, make([]string, 60)), "agr", defaults(), nil); err == nil || !strings.Contains(err.Error(), "no labels") {
		t.Errorf("a file without labels gives %v", err)
	}
}

func TestSlowMethodsRefuseManyClasses(t *testing.T) {
	data := synth.Blobs(9000, synth.Centers(2000, 2, 1), 0.001, 1)
	source := file(t, data, data.FirstLabels(1))
	if _, err := Run(t.Context(), source, "gtam", defaults(), nil); err == nil || !strings.Contains(err.Error(), "2000 classes by 9000 rows") {
		t.Errorf("got %v", err)
	}
	opt := defaults()
	opt.LabelCount, opt.Trials = 1990, 1
	results, err := Compare(t.Context(), source, []string{"lapsvm", "nearest"}, opt)
	if err != nil || results[0].Error == nil || !strings.Contains(results[1].Skipped, "lapsvm: 1990 classes") {
		t.Errorf("got %+v, error %v", results, err)
	}
}

func TestCompare(t *testing.T) {
	data, opt := synth.Spirals(300, 0.03, 0, 1), defaults()
	opt.Trials, opt.LabelCount = 2, 12
	source := file(t, data, data.Labels)
	results, err := Compare(t.Context(), source, nil, opt)
	if err != nil || len(results) != len(all) {
		t.Fatalf("%d results, error %v", len(results), err)
	}
	nearest := results[slices.IndexFunc(results, func(r Result) bool { return r.Method == "nearest" })]
	if alone, _ := run(t, source, "nearest", opt); !slices.Equal(nearest.Errors, alone.Errors) || *results[0].Error >= *nearest.Error {
		t.Errorf("compare has %+v and %+v; batch has %+v", results[0], nearest, alone)
	}
	path := filepath.Join(t.TempDir(), "plot.svg")
	if err := (Report{Results: results}).Plot(path); err != nil {
		t.Fatal(err)
	}
	if svg, _ := os.ReadFile(path); !bytes.Contains(svg, []byte("sparse-spectrum")) {
		t.Error("the plot does not name the methods")
	}
}

func TestRerankMovesStrangersDown(t *testing.T) {
	data := blobs(600)
	order := slices.Clone(data.Labels)
	var list synth.Data
	for rank := range 300 { // two of every three at the head are of class 0
		i := slices.IndexFunc(order, func(label string) bool { return label != "" && (label == "0") == (rank < 150 && rank%3 > 0) })
		list.X.Append(data.X.Row(i))
		list.Labels, order[i] = append(list.Labels, order[i]), ""
	}
	items, err := Rerank(t.Context(), file(t, list, list.Labels), batch.ByLDST, 0, defaults().Space)
	if err != nil || len(items) != 300 {
		t.Fatalf("%d items, error %v", len(items), err)
	}
	for _, item := range items[:50] {
		if item.Label != "0" || item.ID != "p"+strconv.Itoa(item.Was-1) {
			t.Errorf("near the head: %+v", item)
		}
	}
}

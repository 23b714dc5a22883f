package methods

import (
	"cmp"
	"fmt"
	"image/color"
	"io"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/learn/space"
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

// Report shows the results of one or more methods on the same draws.
type Report struct {
	Results []Result
	Regress bool
}

func (r Report) heading() string {
	first := r.Results[0]
	text := dataset.Count(first.Labels, "label") + ", " + dataset.Count(first.Points, "point")
	if first.Sampled < first.Points {
		text += fmt.Sprintf(" (%d sampled)", first.Sampled)
	}
	if len(first.Errors) > 1 {
		text += ", " + dataset.Count(len(first.Errors), "trial")
	}
	return text
}

// unit returns the name of the error, and the factor and format that show it.
func (r Report) unit() (name string, factor float64, format string) {
	if r.Regress {
		return "MSE", 1, "%.4g"
	}
	return "error%", 100, "%.2f"
}

// Print writes a heading and a table.
func (r Report) Print(w io.Writer) error {
	fmt.Fprintln(w, r.heading())
	name, factor, format := r.unit()
	table := cli.NewTable(w, false, "method", name, "spread", "seconds", "metric")
	var skipped []string
	for _, result := range r.Results {
		mean, spread := "-", "-"
		if result.Error != nil {
			mean = fmt.Sprintf(format, factor**result.Error)
		}
		if len(result.Errors) > 1 {
			spread = fmt.Sprintf(format, factor*result.Spread)
		}
		if result.Skipped != "" {
			skipped = append(skipped, result.Skipped)
		} else {
			table.Row(result.Method, mean, spread, fmt.Sprintf("%.2f", result.Seconds), string(result.Metric))
		}
	}
	err := table.Flush()
	for _, why := range skipped {
		fmt.Fprintln(w, "skipped", cli.Printable(why))
	}
	return err
}

// Plot saves a bar for each method's error, with its spread. The path's extension names the format.
func (r Report) Plot(path string) error {
	name, factor, _ := r.unit()
	var names []string
	var means plotter.Values
	var whiskers struct {
		plotter.XYs
		plotter.XErrors
	}
	for _, result := range slices.Backward(r.Results) {
		if result.Error != nil {
			mean, spread := factor**result.Error, factor*result.Spread
			whiskers.XYs = append(whiskers.XYs, plotter.XY{X: mean, Y: float64(len(names))})
			whiskers.XErrors = append(whiskers.XErrors, struct{ Low, High float64 }{min(spread, mean), spread})
			names, means = append(names, fmt.Sprintf("  %s (%.2f s)", result.Method, result.Seconds)), append(means, mean)
		}
	}
	bars, err := plotter.NewBarChart(means, 12)
	if err != nil {
		return err
	}
	spreads, err := plotter.NewXErrorBars(whiskers)
	if err != nil {
		return err
	}
	bars.Horizontal, bars.Color, bars.LineStyle.Width = true, color.RGBA{R: 0x6b, G: 0x9b, B: 0xd1, A: 0xff}, 0
	p := plot.New()
	p.Title.Text, p.X.Label.Text = r.heading(), name
	p.Title.Padding = 8
	p.Add(bars, spreads)
	p.NominalY(names...)
	p.X.Max *= 1.05
	return p.Save(7*vg.Inch, vg.Length(70+20*len(names)), path)
}

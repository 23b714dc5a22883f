package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"golang.org/x/term"

	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/replay/eval"
	"github.com/wickml/wick/internal/web"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/online/runner"
)

type streamCommand struct {
	Data string `arg:"" optional:"" help:"A file of points, a folder of MNIST's files, or - for standard input."`

	Offline     bool    `help:"Call the learner directly, with no bus. The same seed then gives the same answers."`
	Predictions string  `placeholder:"FILE" help:"Write id,label,confidence for every point, in stream order; - is standard output."`
	JSON        bool    `help:"Print the report as one JSON object."`
	Serve       bool    `help:"Show the model on a web page, and keep it open until interrupted."`
	HTTP        string  `name:"http" placeholder:"127.0.0.1:9425" help:"Where --serve listens."`
	Bus         cli.Bus `embed:""`

	Scenario eval.Scenario `embed:"" group:"The stream"`
	Image    web.Image     `group:"The stream" placeholder:"28x28" help:"The points are images of this width and height."`
	Rate     float64       `group:"The stream" placeholder:"N" help:"The most points a second (default: no limit; with --serve, 30 seconds for all)."`

	ExactBaseline bool   `group:"Scoring" help:"Find the nearest label for every point, however long that takes."`
	Estimates     bool   `group:"Scoring" help:"Show the error that the learner expected before each stretch of the stream."`
	Strangers     string `group:"Scoring" placeholder:"DATA" help:"At the end, ask about these points of other kinds, and count the abstentions."`

	BatchSize int  `group:"Through NATS" placeholder:"N" help:"The most points in a message (default: what fits in 1 MiB)."`
	NoSync    bool `group:"Through NATS" help:"Let the private server acknowledge before the disk has a message."`
	Force     bool `group:"Through NATS" help:"With --nats, stream into a model that has points already."`

	Learner   online.Config   `embed:"" group:"Learner"`
	NoRebuild bool            `group:"Learner" help:"Run no batch jobs."`
	Reading   dataset.Options `embed:"" group:"Reading files"`

	badRows dataset.BadRows
}

func (c *streamCommand) Run(ctx context.Context, std cli.IO) (err error) {
	if err := c.check(); err != nil {
		return cli.Usagef("%v", err)
	}
	cli.PaceCollector()
	c.badRows.Log = std.Err
	c.Reading.Input, c.Reading.OnBadRow, c.Reading.ExpectedWidth = std.In, c.badRows.Report, c.Learner.Width
	c.Reading.LongNotes = c.Learner.LearnNote
	c.Reading.VerifyLater = true // eval.Run sees to it
	set, err := c.load(std.Err)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, set.Close()) }()
	s, err := eval.NewStream(set, c.Scenario)
	if err != nil {
		return err
	}
	opt := eval.Options{ExactBaseline: c.ExactBaseline, Estimates: c.Estimates, Rate: c.Rate}
	if c.Serve && c.Rate == 0 {
		opt.Rate = max(float64(s.Len())/30, 100)
	}
	if c.Strangers != "" {
		if opt.Strangers, err = dataset.Load(c.Strangers, dataset.Options{OnBadRow: c.badRows.Report, ExpectedWidth: set.Info.Width}); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, opt.Strangers.Close()) }()
	}

	play := func(ctx context.Context, learner eval.Learner) error { return c.play(ctx, std, s, learner, opt) }
	if !c.Offline {
		return c.throughNATS(ctx, std.Err, play)
	}
	r, err := runner.New(c.config())
	if err != nil {
		return err
	}
	defer r.Close()
	r.Manual = c.NoRebuild
	return play(ctx, eval.Offline(r))
}

func (c *streamCommand) check() error {
	switch {
	case c.Offline && (c.Serve || c.Bus.URL != "" && string(c.Bus.URL) != os.Getenv("NATS_URL")):
		return errors.New("--offline does not go with --nats or --serve")
	case c.Data == "" && c.Reading.Labels != "":
		return errors.New("--labels needs a file of points")
	case c.Rate < 0 || math.IsNaN(c.Rate) || c.BatchSize < 0:
		return errors.New("--rate and --batch-size cannot be negative")
	case cli.SameFile(c.Predictions, c.Data) || cli.SameFile(c.Predictions, c.Reading.Labels) || cli.SameFile(c.Predictions, c.Strangers):
		return fmt.Errorf("--predictions would overwrite the input %s", c.Predictions)
	}
	return cmp.Or(c.Scenario.Check(), c.Bus.Model.Validate())
}

func (c *streamCommand) config() online.Config {
	config := c.Learner
	config.Seed = c.Scenario.Seed
	return config
}

// load reads the data, says what it is, and settles the shape of its images.
func (c *streamCommand) load(log io.Writer) (set *dataset.Set, err error) {
	if c.Data == "" {
		set, err = dataset.Sample()
	} else {
		set, err = dataset.Load(c.Data, c.Reading)
	}
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(log, "%v\n\n", set.Info)
	width, shape := set.Info.Width, &set.Info.Image
	side := int(math.Sqrt(float64(width)))
	switch {
	case len(set.Classes) == 0:
		err = errors.New("no row has a label, so there is nothing to score; name the labels with --label-column or --labels")
	case c.Learner.Width != 0 && c.Learner.Width != width:
		err = fmt.Errorf("--width is %d, but the points have %d values", c.Learner.Width, width)
	case c.Image.Width != 0 && c.Image.Width*c.Image.Height*c.Image.Channels != width:
		err = fmt.Errorf("--image does not fit points of %d values", width)
	case c.Image.Channels == 1:
		*shape = [2]int{c.Image.Height, c.Image.Width}
	case c.Image.Width == 0 && shape[0] != 0:
		c.Image = web.Image{Width: shape[1], Height: shape[0], Channels: 1}
	case c.Image.Width == 0 && c.Scenario.Shifts && side*side == width:
		*shape = [2]int{side, side}
	}
	if err != nil {
		return nil, errors.Join(err, set.Close())
	}
	return set, nil
}

// play runs the stream and reports on it.
func (c *streamCommand) play(ctx context.Context, std cli.IO, s *eval.Stream, learner eval.Learner, opt eval.Options) (err error) {
	out := std.Out
	if c.Predictions == "-" {
		opt.Predictions, out = dataset.NewPredictionWriter(std.Out), std.Err
	} else if c.Predictions != "" {
		if opt.Predictions, err = dataset.CreatePredictions(c.Predictions); err != nil {
			return err
		}
	}
	const clearLine = "\r\x1b[K"
	if f, ok := std.Err.(*os.File); ok && term.IsTerminal(int(f.Fd())) && c.Predictions != "-" {
		opt.Progress = func(p eval.Progress) { fmt.Fprint(f, clearLine, p) }
	}
	report, err := eval.Run(ctx, s, learner, opt)
	if opt.Progress != nil {
		fmt.Fprint(std.Err, clearLine)
	}
	if opt.Predictions != nil {
		err = errors.Join(err, opt.Predictions.Close())
	}
	if err != nil {
		return err
	}
	if c.JSON {
		err = json.NewEncoder(out).Encode(report)
	} else {
		report.Print(out)
	}
	return errors.Join(err, report.Problem(), c.badRows.Err())
}

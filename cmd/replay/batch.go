package main

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/replay/methods"
)

// pointsFile is the argument and flags that name a file for batch, compare and rerank.
type pointsFile struct {
	Data    string          `arg:"" help:"A file of points, a folder of MNIST's files, or - for standard input."`
	Reading dataset.Options `embed:"" group:"Reading files"`

	badRows dataset.BadRows
}

func (f *pointsFile) source(std cli.IO) methods.Source {
	f.badRows.Log = std.Err
	f.Reading.Input, f.Reading.OnBadRow = std.In, f.badRows.Report
	return methods.Source{Path: f.Data, Options: f.Reading, Log: std.Err}
}

type batchCommand struct {
	Method          string `default:"wick" placeholder:"NAME" help:"One of the methods above (default: wick)."`
	Predictions     string `placeholder:"FILE" help:"Write id,label,confidence for every row, in input order; - is standard output, the default if no label is hidden and there is no --json."`
	JSON            bool   `help:"Print the result as one JSON object."`
	methods.Options `embed:""`
	File            pointsFile `embed:""`
}

func (*batchCommand) Help() string {
	return "The methods are " + methods.Names() + `.

Examples:

	replay batch tickets.csv --predictions answers.csv
	replay batch houses.csv --method laprls --regress --predictions prices.csv
	replay batch digits.npz --method agr --weights lae --label-count 100 --trials 10`
}

func (c *batchCommand) Run(ctx context.Context, std cli.IO) error {
	var create func() (*dataset.PredictionWriter, error)
	report, inputs := std.Out, []string{c.File.Data, c.File.Reading.Labels, c.Splits, c.AnchorFile}
	switch {
	case c.Predictions == "-", c.Predictions == "" && !c.JSON && !c.Hides():
		create = func() (*dataset.PredictionWriter, error) { return dataset.NewPredictionWriter(std.Out), nil }
		report = std.Err
	case slices.ContainsFunc(inputs, func(input string) bool { return cli.SameFile(c.Predictions, input) }):
		return cli.Usagef("--predictions would overwrite the input %s", c.Predictions)
	case c.Predictions != "":
		create = func() (*dataset.PredictionWriter, error) { return dataset.CreatePredictions(c.Predictions) }
	}
	result, err := methods.Run(ctx, c.File.source(std), c.Method, c.Options, create)
	switch {
	case err != nil:
		return err
	case c.JSON:
		err = json.NewEncoder(report).Encode(result)
	default:
		err = methods.Report{Results: []methods.Result{result}, Regress: c.Regress}.Print(report)
	}
	return cmp.Or(err, c.File.badRows.Err())
}

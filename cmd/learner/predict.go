package main

import (
	"context"
	"fmt"

	"github.com/wickml/wick/internal/bus/service"
	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/files/ingest"
	"github.com/wickml/wick/online/modelfile"
	"github.com/wickml/wick/stream"
)

type predictCommand struct {
	Data        string `arg:"" help:"A file of points, or - for standard input."`
	From        string `placeholder:"FILE" help:"Answer from a saved model, with no server."`
	Predictions string `placeholder:"FILE" help:"Write the answers there, and not to standard output."`

	Embedder   string          `placeholder:"NAME" help:"What made the vectors, for the model to check."`
	NewColumns bool            `help:"Answer a file whose columns are not those of the model."`
	Files      dataset.Options `embed:"" group:"Reading files"`
}

func (predictCommand) Help() string {
	return `It reads a file of any length as ingest does, and writes id,label,confidence for each point, in order. The label is blank where the model abstains. The file's own labels teach nothing, and only score the answers.

	learner predict new.csv > answers.csv
	learner predict new.parquet --from tickets.wick --predictions answers.csv`
}

func (c *predictCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	for _, input := range []string{c.Data, c.From, c.Files.Labels} {
		if cli.SameFile(c.Predictions, input) {
			return cli.Usagef("--predictions would overwrite the input %s", input)
		}
	}
	cli.PaceCollector()
	if c.From != "" {
		file, err := modelfile.Load(c.From)
		if err != nil {
			return err
		}
		offline := service.Offline{Model: file}
		return c.predict(ctx, std, offline.Status(), offline.Predict)
	}
	client, closeClient, err := root.Bus.Client()
	if err != nil {
		return fmt.Errorf("%w; or give a saved model with --from", err)
	}
	defer closeClient()
	status, err := client.Status(ctx)
	if err != nil {
		return err
	}
	return c.predict(ctx, std, status, client.Predict)
}

func (c *predictCommand) predict(ctx context.Context, std cli.IO, status stream.Status, predict ingest.Predictor) error {
	c.Files.Input = std.In
	in := &ingest.Ingester{Options: ingest.Options{Files: c.Files, Embedder: c.Embedder, NewColumns: c.NewColumns}, Out: std.Out, Err: std.Err}
	create := func() (*dataset.PredictionWriter, error) { return dataset.CreatePredictions(c.Predictions) }
	if c.Predictions == "" || c.Predictions == "-" {
		in.Out, create = std.Err, func() (*dataset.PredictionWriter, error) { return dataset.NewPredictionWriter(std.Out), nil }
	}
	return in.Predict(ctx, c.Data, status, predict, create)
}

// Ingest publishes files of points and labels to a running wick model.
package main

import (
	"context"
	"os"

	"golang.org/x/term"

	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/files/ingest"
)

const description = `Publish files of points and labels to a running model.

It reads CSV, TSV, JSON Lines, NPY, NPZ, Parquet, IDX and LIBSVM, gzipped or not, and says what it understood. It exits 0 only when every row is acknowledged, and none was bad or rejected. If it is interrupted, run it again: nothing is learned twice.

Examples:

	ingest embeddings.parquet
	ingest points.npy --labels labels.csv
	ingest --labels corrections.csv --source ana
	tail -f points.jsonl | ingest --model tickets`

type command struct {
	Paths          []string `arg:"" optional:"" name:"file" help:"Files of points, or - for standard input, which is the default without --labels."`
	Bus            cli.Bus  `embed:""`
	ingest.Options `embed:""`
}

func (c *command) Run(ctx context.Context, std cli.IO) error {
	if len(c.Paths) == 0 && c.Files.Labels == "" {
		if f, ok := std.In.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
			return cli.Usagef("name a file, or pipe one in (see ingest --help)")
		}
		c.Paths = []string{dataset.Stdin}
	}
	for _, path := range c.Paths { // before any is sent
		if _, err := os.Stat(path); err != nil && path != dataset.Stdin {
			return err
		}
	}
	client, closeClient, err := c.Bus.AwaitModel(ctx)
	if err != nil {
		return err
	}
	defer closeClient()
	c.Files.Input = std.In
	return (&ingest.Ingester{Options: c.Options, Client: client, Out: std.Out, Err: std.Err}).Run(ctx, c.Paths)
}

func app() cli.App { return cli.App{Name: "ingest", Description: description, Grammar: new(command)} }

func main() { app().Main() }

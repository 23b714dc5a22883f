package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/wickml/wick/batch"
	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/internal/replay/methods"
)

type rerankCommand struct {
	Method        batch.Ranker `enum:"ldst,gtam,lgc,visualrank" default:"ldst" help:"How to reorder: ${enum}."`
	Top           int          `placeholder:"N" help:"Rows at the head of the list to take as positives (60)."`
	JSON          bool         `help:"Print a JSON array instead of CSV."`
	methods.Space `embed:""`
	File          pointsFile `embed:""`
}

func (*rerankCommand) Help() string {
	return `The file's rows are a ranked list, best first. The new order goes to standard output, with the columns id, score, was (the old rank) and label. Labels are only passed through.

Examples:

	replay rerank results.csv > reranked.csv
	replay rerank results.npz --method visualrank --top 20`
}

func (c *rerankCommand) Run(ctx context.Context, std cli.IO) error {
	items, err := methods.Rerank(ctx, c.File.source(std), c.Method, c.Top, c.Space)
	switch {
	case err != nil:
		return err
	case c.JSON:
		return cmp.Or(json.NewEncoder(std.Out).Encode(items), c.File.badRows.Err())
	}
	table := cli.NewTable(std.Out, true, "id", "score", "was", "label")
	for _, item := range items {
		table.Row(item.ID, fmt.Sprintf("%.4g", item.Score), strconv.Itoa(item.Was), item.Label)
	}
	return cmp.Or(table.Flush(), c.File.badRows.Err())
}

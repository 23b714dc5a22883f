package main

import (
	"bufio"
	"cmp"
	"context"

	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/stream"
)

type pointsCommand struct {
	Class         string  `placeholder:"NAME" help:"Only points with this label or, if they have none, this guess."`
	Answer        string  `placeholder:"NAME" xor:"answer" help:"Only points that now get this answer."`
	Unknown       bool    `xor:"answer" help:"Only points that now get no answer."`
	MinConfidence float32 `placeholder:"0.9" help:"Only guesses at least this confident."`
	MaxConfidence float32 `placeholder:"0.6" help:"Only guesses at most this confident."`
	Limit         uint    `placeholder:"N" help:"How many to list (default: 20, but all with --csv or --json)."`
	listFlags
}

func (pointsCommand) Help() string {
	return `The newest come first, with the answers that they would get now. With --json, a line is a point.

	learner points --answer billing --max-confidence 0.7
	learner points --csv > answers.csv`
}

func (c *pointsCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	client, closeClient, err := root.Bus.Client()
	if err != nil {
		return err
	}
	defer closeClient()
	left := c.Limit
	if !c.CSV && !c.JSON {
		left = cmp.Or(left, stream.DefaultLimit)
	}
	filter := stream.Filter{Class: c.Class, Answer: c.Answer, Unknown: c.Unknown, MinConfidence: c.MinConfidence, MaxConfidence: c.MaxConfidence}
	lines, table := bufio.NewWriter(std.Out), cli.NewTable(std.Out, c.CSV, "id", "label", "answer", "guess", "confidence", "note")
	for p, err := range client.Find(ctx, filter, int(min(cmp.Or(left, stream.MaxLimit), stream.MaxLimit))) {
		if err != nil {
			return err
		}
		if !c.JSON {
			table.Row(p.ID, p.Label, p.Answer, p.Guess, share(p.Confidence), p.Note)
		} else if err := printJSON(lines, p); err != nil {
			return err
		}
		if left--; left == 0 {
			break
		}
	}
	if c.JSON {
		return lines.Flush()
	}
	return table.Flush()
}

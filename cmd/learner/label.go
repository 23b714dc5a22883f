package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/stream"
)

type labelCommand struct {
	jsonFlag
	ID      string `arg:"" help:"The point's id."`
	Class   string `arg:"" optional:"" help:"Its class. Put -- before one that starts with a minus."`
	Retract bool   `help:"Take the point's label back."`
	Source  string `placeholder:"NAME" help:"Who gives the label, so that it can be withdrawn with their others."`
}

func (labelCommand) Help() string {
	return `Prints the outcome: applied, replaced, repeated, retracted, or waiting if the point has not come yet.

	learner label 8812 billing --source desk-2
	learner label 8812 --retract`
}

func (c *labelCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	if c.Retract == (c.Class != "") {
		return cli.Usagef("label needs either a class or --retract")
	}
	receipt, err := call(ctx, root, func(client *stream.Client, ctx context.Context) (stream.Receipt, error) {
		return client.Label(ctx, stream.Label{ID: c.ID, Label: c.Class, Source: c.Source})
	})
	if err != nil {
		return err
	}
	if len(receipt.Rejected) > 0 {
		return errors.New(receipt.Rejected[0].Error)
	}
	for _, outcome := range receipt.Labels {
		if outcome.ID == c.ID { // the others are of labels that this one pushed out
			return report(std.Out, c.jsonFlag, outcome, c.ID+": "+outcome.Outcome)
		}
	}
	return fmt.Errorf("the feed has no outcome for input message %d", receipt.Seq)
}

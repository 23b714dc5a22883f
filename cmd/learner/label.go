package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
)

// condition makes a change depend on what its sender saw.
type condition struct {
	IfLabel *string `placeholder:"CLASS" help:"Refuse unless the point's label is still this; '' for none."`
}

type labelCommand struct {
	jsonFlag
	ID      string `arg:"" help:"The point's id."`
	Class   string `arg:"" optional:"" help:"Its class. Put -- before one that starts with a minus."`
	Retract bool   `help:"Take back the label that --source gave or, without that, all of the point's."`
	Source  string `placeholder:"NAME" help:"Who gives the label, so that it can be withdrawn with their others."`
	condition
}

func (labelCommand) Help() string {
	return `Prints the outcome: applied, replaced, repeated, retracted, or waiting if the point has not come yet. It fails if the label cannot be applied, as when the point has gone.

	learner label 8812 billing --source desk-2
	learner label 8812 --retract`
}

func (c *labelCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	if c.Retract == (c.Class != "") {
		return cli.Usagef("label needs either a class or --retract")
	}
	receipt, err := call(ctx, root, func(client *stream.Client, ctx context.Context) (stream.Receipt, error) {
		return client.Label(ctx, stream.Label{ID: c.ID, Label: c.Class, Source: c.Source, If: c.IfLabel})
	})
	if err != nil {
		return err
	}
	if len(receipt.Rejected) > 0 {
		return errors.New(receipt.Rejected[0].Error)
	}
	for _, outcome := range receipt.Labels {
		if outcome.ID == c.ID { // the others are of labels that this one pushed out
			if outcome.Similar != "" {
				fmt.Fprintf(std.Err, "%q is a new class, and close to %q; learner rename merges them\n", c.Class, outcome.Similar)
			}
			return errors.Join(report(std.Out, c.jsonFlag, outcome, c.ID+": "+outcome.Outcome), unapplied[online.Outcome(outcome.Outcome)])
		}
	}
	return fmt.Errorf("the feed has no outcome for input message %d", receipt.Seq)
}

var unapplied = map[online.Outcome]error{
	online.Expired: errors.New("the label is kept, but not applied: the point has left the window; put the label in the point's file and ingest that, which sends its values too"),
	online.Resting: errors.New("the label is kept, but not applied: there is no room for its class"),
}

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

func control(ctx context.Context, root *commands, c stream.Control) (stream.ControlOutcome, error) {
	return call(ctx, root, func(client *stream.Client, ctx context.Context) (stream.ControlOutcome, error) {
		return client.Control(ctx, c)
	})
}

// change applies a control, and says done if it worked.
func (f jsonFlag) change(ctx context.Context, root *commands, std cli.IO, c stream.Control, done string) error {
	outcome, err := control(ctx, root, c)
	if err != nil {
		return err
	}
	return report(std.Out, f, outcome, done)
}

type confirmCommand struct {
	jsonFlag
	ID string `arg:"" help:"The id of a labelled point."`
}

func (confirmCommand) Help() string {
	return "The label gets its full weight, and is not listed as a suspect again.\n\n\tlearner confirm 8812"
}

func (c *confirmCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	return c.change(ctx, root, std, stream.Control{Op: stream.OpConfirm, ID: c.ID}, c.ID+": confirmed")
}

type withdrawCommand struct {
	jsonFlag
	Source string `arg:"" help:"The source that the labels named."`
}

func (withdrawCommand) Help() string {
	return "Prints how many labels were retracted.\n\n\tlearner withdraw desk-2"
}

func (c *withdrawCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	outcome, err := control(ctx, root, stream.Control{Op: stream.OpWithdraw, Source: c.Source})
	if err != nil {
		return err
	}
	return report(std.Out, c.jsonFlag, outcome, fmt.Sprintf("labels withdrawn from %s: %d", c.Source, outcome.Count))
}

type renameCommand struct {
	jsonFlag
	From string `arg:"" help:"The class."`
	To   string `arg:"" help:"Its new name."`
}

func (renameCommand) Help() string {
	return "If a class has the new name already, the two are merged, which cannot be undone.\n\n\tlearner rename refund billing"
}

func (c *renameCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	return c.change(ctx, root, std, stream.Control{Op: stream.OpRename, From: c.From, To: c.To}, c.From+" is now "+c.To)
}

type eraseCommand struct {
	jsonFlag
	ID string `arg:"" help:"The point's id."`
}

func (eraseCommand) Help() string {
	return "The model forgets it at once. Stored copies go as the streams and checkpoints turn over.\n\n\tlearner erase 8812"
}

func (c *eraseCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	return c.change(ctx, root, std, stream.Control{Op: stream.OpErase, ID: c.ID}, c.ID+": erased")
}

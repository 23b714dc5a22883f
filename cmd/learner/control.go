package main

import (
	"context"
	"fmt"

	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/stream"
)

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
	ID   string `arg:"" help:"The id of a labelled point."`
	Undo bool   `help:"Take the confirmation back."`
	condition
}

func (confirmCommand) Help() string {
	return "The label gets its full weight, and is not listed as a suspect again.\n\n\tlearner confirm 8812"
}

func (c *confirmCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	return c.change(ctx, root, std, stream.Control{Op: stream.OpConfirm, ID: c.ID, Undo: c.Undo, If: c.IfLabel}, done(c.ID, "confirmed", c.Undo))
}

func done(id, what string, undone bool) string {
	if undone {
		return id + ": no longer " + what
	}
	return id + ": " + what
}

type skipCommand struct {
	jsonFlag
	ID   string `arg:"" help:"The point's id."`
	Undo bool   `help:"Let it be asked about again."`
}

func (skipCommand) Help() string {
	return "It is not listed by queries again, to anyone, and can still be labelled.\n\n\tlearner skip 8812"
}

func (c *skipCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	return c.change(ctx, root, std, stream.Control{Op: stream.OpSkip, ID: c.ID, Undo: c.Undo}, done(c.ID, "skipped", c.Undo))
}

type withdrawCommand struct {
	jsonFlag
	Source string `arg:"" help:"The source that the labels named."`
}

func (withdrawCommand) Help() string {
	return "Prints how many labels were retracted. Those that they covered count again.\n\n\tlearner withdraw desk-2"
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

type rollbackCommand struct {
	jsonFlag
	Snapshot uint64 `arg:"" help:"A version that learner snapshots lists."`
}

func (rollbackCommand) Help() string {
	return "The model keeps today's labels, and goes on learning from the older graph.\n\n\tlearner rollback 3"
}

func (c *rollbackCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	return c.change(ctx, root, std, stream.Control{Op: stream.OpRollback, Snapshot: c.Snapshot}, fmt.Sprintf("snapshot %d is in use", c.Snapshot))
}

type setCommand struct {
	jsonFlag
	Precision float64 `required:"" placeholder:"0.95" help:"The share of answers that must be right; 0 asks for none."`
}

func (setCommand) Help() string {
	return "It holds from the next point on, and after a restart. learner status shows how much each precision would answer.\n\n\tlearner set --precision 0.9"
}

func (c *setCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	done := fmt.Sprintf("the precision is now %v", c.Precision)
	switch {
	case !(c.Precision >= 0 && c.Precision < 1):
		return cli.Usagef("--precision is %v; it must be at least 0 and below 1", c.Precision)
	case c.Precision == 0:
		done = "no precision is asked now"
	}
	return c.change(ctx, root, std, stream.Control{Op: stream.OpSet, Precision: &c.Precision}, done)
}

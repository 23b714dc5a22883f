package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/wickml/wick/internal/bus/service"
	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/internal/cli"
)

type recoverCommand struct {
	Data   string `placeholder:"DIR" help:"The data folder, unless --nats names a server (default: wick-data)."`
	DryRun bool   `help:"Only say what would be lost."`
	logFlags
}

func (recoverCommand) Help() string {
	return `For a learner that will not start because stored input is missing. It says what is lost, and lets the model go on from its newest sound checkpoint and the input that is left. Stop the model's learners first.

	learner recover --data ./wick-data --dry-run
	learner recover --nats nats://bus:4222 --model tickets`
}

func (c *recoverCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	server, log := serverFlags{Data: c.Data, private: true}, c.logger(std)
	if _, err := os.Stat(server.dir()); err != nil && (c.Data != "" || !root.Bus.Given()) {
		return err
	}
	return server.withServer(&root.Bus, log, func(connect connector, embedded bool) error {
		nc, err := connect(connectionOptions(log)...)
		if err != nil {
			return err
		}
		defer nc.Close()
		verdict := "Nothing that the model needs is missing."
		opt := service.Options{Model: string(root.Bus.Model), Store: store.Options{Domain: root.Bus.Domain}, Seize: embedded, Logger: log}
		err = service.Recover(ctx, nc, opt, func(d *service.Damage) bool {
			printDamage(std.Out, d)
			if verdict = "Recovered. Start the learner."; c.DryRun {
				verdict = "To go on from there, run this again without --dry-run."
			}
			return !c.DryRun
		})
		if err == nil {
			fmt.Fprintln(std.Out, verdict)
		}
		return err
	})
}

func printDamage(w io.Writer, d *service.Damage) {
	if d.Checkpoint == (store.Name{}) {
		fmt.Fprintln(w, "Sound: no checkpoint, so the model is learned anew from the input that is left.")
	} else {
		fmt.Fprintf(w, "Sound: %v, with %d points and %d labels, and the input that is left after it.\n", d.Checkpoint, d.Points, d.Labels)
	}
	for _, span := range d.Missing {
		fmt.Fprintf(w, "Lost: the points and labels in input messages %d to %d. Send them again if you can.\n", span.First, span.Last)
	}
	if d.CutShort {
		fmt.Fprintln(w, "Lost: the end of the input stream, with any message that was acknowledged but not yet answered.")
	}
	if d.Feed {
		fmt.Fprintln(w, "Lost: records of the stored feed.")
	}
	fmt.Fprintln(w, "Lost: rebuilds and rollbacks since the checkpoint. The next rebuild makes up for them.")
}

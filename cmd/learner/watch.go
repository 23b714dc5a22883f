package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/stream"
)

type watchCommand struct {
	listFlags
	All   bool `help:"Start at the oldest stored record, not at the next."`
	ToEnd bool `help:"Print the stored feed from its oldest record, and stop at its present end."`
	Count int  `placeholder:"N" help:"Stop once this many entries are printed."`
}

func (watchCommand) Help() string {
	return `Prints a line for each answer, label outcome, rejection, control and event, until interrupted. With --json, a line is a whole feed record.

	learner watch
	learner watch --to-end --csv > answers.csv`
}

func (c *watchCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	client, closeClient, err := root.Bus.Client()
	if err != nil {
		return err
	}
	defer closeClient()
	from := stream.FromNow
	if c.All || c.ToEnd {
		from = stream.FromStart
	}
	feed, err := client.SubscribeStored(ctx, from)
	if err != nil {
		return err
	}
	defer feed.Close()

	if c.CSV {
		if err := cli.NewTable(std.Out, true, "kind", "id", "label", "confidence", "detail").Flush(); err != nil {
			return err
		}
	}
	var record stream.Feed
	for printed := 0; (c.Count <= 0 || printed < c.Count) && (!c.ToEnd || feed.Behind()); {
		switch err := feed.Next(ctx, &record); {
		case errors.Is(err, context.Canceled):
			return nil
		case errors.Is(err, stream.ErrMissed):
			fmt.Fprintln(std.Err, "learner:", err)
			continue
		case err != nil:
			return err
		}
		if c.Count > 0 {
			truncate(&record, c.Count-printed)
		}
		if err := c.print(std.Out, &record); err != nil {
			return err
		}
		printed += record.Len()
	}
	return nil
}

func truncate(f *stream.Feed, entries int) {
	keep := func(length int) int {
		n := min(length, entries)
		entries -= n
		return n
	}
	f.Predictions = f.Predictions[:keep(len(f.Predictions))]
	f.Labels = f.Labels[:keep(len(f.Labels))]
	f.Rejected = f.Rejected[:keep(len(f.Rejected))]
	f.Controls = f.Controls[:keep(len(f.Controls))]
	f.Events = f.Events[:keep(len(f.Events))]
}

func (c *watchCommand) print(w io.Writer, f *stream.Feed) error {
	if f.Len() == 0 {
		return nil
	}
	if c.JSON {
		_, err := w.Write(append(stream.AppendFeed(nil, stream.JSON, f), '\n'))
		return err
	}
	t := cli.NewTable(w, c.CSV)
	for _, p := range f.Predictions {
		if p.Label == "" {
			t.Row("unknown", p.ID, "", "", p.Reason)
		} else {
			t.Row("answer", p.ID, p.Label, share(p.Confidence), "")
		}
	}
	for _, o := range f.Labels {
		t.Row("label", o.ID, "", "", strings.TrimSpace(o.Outcome+" "+o.Error))
	}
	for _, r := range f.Rejected {
		t.Row("rejected", r.ID, "", "", fmt.Sprintf("message %d: %s", r.Seq, r.Error))
	}
	for _, o := range f.Controls {
		t.Row(string(o.Op), "", "", "", o.Error)
	}
	for _, e := range f.Events {
		version := ""
		if e.Snapshot != 0 {
			version = strconv.FormatUint(e.Snapshot, 10)
		}
		t.Row(e.Kind, version, "", "", e.Detail)
	}
	return t.Flush()
}

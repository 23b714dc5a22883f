package main

import (
	"bufio"
	"context"
	"strconv"
	"strings"

	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/stream"
)

type limitFlag struct {
	Limit uint `default:"20" help:"How many to list."`
}

func (f limitFlag) limit() int { return int(min(f.Limit, stream.MaxLimit)) }

type queriesCommand struct {
	limitFlag
	listFlags
}

func (queriesCommand) Help() string {
	return `The most useful come first. A few are random picks, which keep the live error honest. The CSV has an empty label column to fill in and give to ingest.

	learner queries --limit 5
	learner queries --limit 100 --csv > todo.csv`
}

func (c *queriesCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	queries, err := call(ctx, root, func(client *stream.Client, ctx context.Context) ([]stream.Query, error) {
		return client.Queries(ctx, c.limit())
	})
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(std.Out, stream.QueriesReply{Queries: queries})
	}
	row := func(label, id string, rest ...string) []string {
		if c.CSV {
			return append([]string{id, label}, rest...)
		}
		return append([]string{id}, rest...)
	}
	t := cli.NewTable(std.Out, c.CSV, row("label", "id", "guess", "confidence", "why", "note")...)
	for _, q := range queries {
		t.Row(row("", q.ID, q.Guess, share(q.Confidence), q.Why, q.Note)...)
	}
	return t.Flush()
}

type suspectsCommand struct {
	limitFlag
	listFlags
}

func (suspectsCommand) Help() string {
	return `The most suspect come first. A flagged label is down-weighted, never changed: correct it with label, or keep it with confirm.

	learner suspects --limit 40`
}

func (c *suspectsCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	suspects, err := call(ctx, root, func(client *stream.Client, ctx context.Context) ([]stream.Diagnosis, error) {
		return client.Suspects(ctx, c.limit())
	})
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(std.Out, stream.SuspectsReply{Suspects: suspects})
	}
	t := cli.NewTable(std.Out, c.CSV, "id", "label", "suggested", "score", "flagged", "source", "neighbours", "note")
	for _, s := range suspects {
		var neighbors []string
		for _, n := range s.Neighbors {
			neighbors = append(neighbors, n.ID+":"+n.Label)
		}
		t.Row(s.ID, s.Label, s.Suggested, share(s.Score), strconv.FormatBool(s.Flagged), s.Source, strings.Join(neighbors, " "), s.Note)
	}
	return t.Flush()
}

type exportCommand struct {
	JSON bool `help:"Print JSON Lines, not CSV."`
}

func (exportCommand) Help() string {
	return `Writes CSV, in order of id, that ingest --labels can read back.

	learner export > labels.csv`
}

func (c *exportCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	client, closeClient, err := root.Bus.Client()
	if err != nil {
		return err
	}
	defer closeClient()
	lines := bufio.NewWriter(std.Out)
	table := cli.NewTable(std.Out, true, "id", "label", "source", "suggested", "score", "flagged", "verdict", "note")
	for d, err := range client.Export(ctx) {
		if err != nil {
			return err
		}
		if !c.JSON {
			table.Row(d.ID, d.Label, d.Source, d.Suggested, share(d.Score), strconv.FormatBool(d.Flagged), d.Verdict, d.Note)
		} else if err := printJSON(lines, d); err != nil {
			return err
		}
	}
	if c.JSON {
		return lines.Flush()
	}
	return table.Flush()
}

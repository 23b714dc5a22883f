package main

import (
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
	Source string `placeholder:"NAME" help:"Who will label them. For ten minutes, nobody else is given these points."`
}

func (queriesCommand) Help() string {
	return `The most useful come first. A few are random picks, which keep the live error honest. The CSV has an empty label column to fill in and give to ingest, which skips the rows left blank. The points stay labellable for a week.

	learner queries --limit 5
	learner queries --limit 100 --csv > todo.csv`
}

func (c *queriesCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	queries, err := call(ctx, root, func(client *stream.Client, ctx context.Context) ([]stream.Query, error) {
		return client.QueriesFor(ctx, c.Source, c.limit())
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

type sourcesCommand struct{ listFlags }

func (sourcesCommand) Help() string {
	return `Counting labels are of the class that counts for their point. Agreement is over the compared ones, whose points another source has labelled too.

	learner sources`
}

func (c *sourcesCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	sources, err := call(ctx, root, (*stream.Client).Sources)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(std.Out, stream.SourcesReply{Sources: sources})
	}
	t := cli.NewTable(std.Out, c.CSV, "source", "labels", "counting", "confirmed", "flagged", "compared", "agreement")
	for _, s := range sources {
		var agreement *float64
		if s.Compared > 0 {
			agreement = new(float64(s.Agreed) / float64(s.Compared))
		}
		t.Row(s.Source, number(s.Labels), number(s.Counting), number(s.Confirmed), number(s.Flagged), number(s.Compared), percent(agreement))
	}
	return t.Flush()
}

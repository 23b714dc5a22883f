package main

import (
	"bufio"
	"context"
	"encoding/json"
	"strconv"

	"github.com/wickml/wick/internal/cli"
)

type exportCommand struct {
	JSON    bool `help:"Print JSON Lines, not CSV."`
	Vectors bool `help:"Give each point's values too, so that a new model needs nothing else."`
}

func (exportCommand) Help() string {
	return `Writes CSV in order of id, with a row for each source's label. Of a point's rows the last counts. ingest --labels reads it back, with its times and confirmations.

	learner export > labels.csv`
}

func (c *exportCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	client, closeClient, err := root.Bus.Client()
	if err != nil {
		return err
	}
	defer closeClient()
	labels := client.Export(ctx)
	header := []string{"id", "label", "source", "suggested", "score", "flagged", "verdict", "note", "state", "given_at", "confirmed"}
	if c.Vectors {
		labels, header = client.ExportVectors(ctx), append(header, "x", "fields", "columns")
	}
	lines, table := bufio.NewWriter(std.Out), cli.NewTable(std.Out, true, header...)
	for d, err := range labels {
		if err != nil {
			return err
		}
		if !c.JSON {
			table.Row([]string{
				d.ID, d.Label, d.Source, d.Suggested, share(d.Score), strconv.FormatBool(d.Flagged), d.Verdict, d.Note,
				d.State, d.GivenAt, strconv.FormatBool(d.Confirmed),
				jsonCell(d.X, len(d.X)), jsonCell(d.Fields, len(d.Fields)), jsonCell(d.Columns, len(d.Columns)),
			}[:len(header)]...)
		} else if err := printJSON(lines, d); err != nil {
			return err
		}
	}
	if c.JSON {
		return lines.Flush()
	}
	return table.Flush()
}

// jsonCell returns a list or a map of the given length as JSON, or "" if it is empty.
func jsonCell(values any, length int) string {
	if length == 0 {
		return ""
	}
	text, _ := json.Marshal(values) // they are finite numbers, flags and text
	return string(text)
}

package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/stream"
)

type lookupCommand struct {
	jsonFlag
	ID string `arg:"" help:"The point's id."`
}

func (lookupCommand) Help() string {
	return `The point must be labelled, or still in the label window. The JSON has its vector too.

	learner lookup 8812`
}

func (c *lookupCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	record, err := call(ctx, root, func(client *stream.Client, ctx context.Context) (stream.Record, error) {
		return client.Lookup(ctx, c.ID)
	})
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(std.Out, record)
	}
	t := cli.NewTable(std.Out, false)
	t.Row("id", record.ID)
	t.Row("note", record.Note)
	t.Row("label", record.Label)
	for _, v := range record.Sources {
		if v.Source != "" || len(record.Sources) > 1 {
			t.Row("given", fmt.Sprintf("%s by %s %s", v.Label, cmp.Or(v.Source, "no named source"), v.Time))
		}
	}
	for _, f := range record.Point().Fields {
		t.Row("field "+f.Name, fmt.Sprint(cmp.Or[any](f.Value(), "missing")))
	}
	t.Row("then", answer(record.Then))
	t.Row("now", answer(record.Now))
	return t.Flush()
}

type explainCommand struct {
	jsonFlag
	ID string `arg:"" optional:"" help:"The id of a recent or labelled point, or - for a point as JSON on standard input."`
	X  string `placeholder:"0.1,0.2" help:"The values of a point, in place of an id."`
}

func (explainCommand) Help() string {
	return `The answer is the one that the model would give now.

	learner explain 8812
	learner explain --x=0.1,0.2
	echo '{"x": [0.1, 0.2]}' | learner explain -`
}

// given returns the point that the user spelled out, if it is not an id.
func (c *explainCommand) given(in io.Reader) (*stream.Point, error) {
	body := []byte(`{"x":[` + strings.Trim(c.X, "[] \n") + `]}`)
	switch {
	case (c.ID == "") == (c.X == ""):
		return nil, cli.Usagef("explain needs either an id or --x")
	case c.ID == "-":
		var err error
		if body, err = io.ReadAll(in); err != nil {
			return nil, err
		}
	case c.ID != "":
		return nil, nil
	}
	points, err := new(stream.Decoder).Points(nil, body)
	switch {
	case err != nil && c.X != "":
		return nil, cli.Usagef("--x must be numbers with commas between")
	case err != nil:
		return nil, err
	case len(points) != 1:
		return nil, fmt.Errorf("explain takes one point, not %d", len(points))
	}
	return &points[0], points[0].Err
}

func (c *explainCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	point, err := c.given(std.In)
	if err != nil {
		return err
	}
	why, err := call(ctx, root, func(client *stream.Client, ctx context.Context) (stream.Explanation, error) {
		if point == nil {
			record, err := client.Lookup(ctx, c.ID)
			if err != nil {
				return stream.Explanation{}, err
			}
			point = new(record.Point())
		}
		return client.Explain(ctx, *point)
	})
	if err != nil {
		return err
	}
	if err := report(std.Out, c.jsonFlag, why, "answer: "+answer(why.Prediction)); err != nil || c.JSON {
		return err
	}
	if len(why.Causes) > 0 {
		t := cli.NewTable(std.Out, false, "field", "value", "weight")
		for _, cause := range why.Causes {
			t.Row(cause.Field, cause.Value, fmt.Sprintf("%.2f", cause.Weight))
		}
		if err := t.Flush(); err != nil {
			return err
		}
		fmt.Fprintln(std.Out)
	}
	t := cli.NewTable(std.Out, false, "neighbour", "label", "distance", "note")
	for _, n := range why.Neighbors {
		t.Row(n.ID, n.Label, fmt.Sprintf("%.4g", n.Distance), n.Note)
	}
	return t.Flush()
}

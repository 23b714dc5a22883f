package main

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/internal/replay/methods"
)

type compareCommand struct {
	Methods         []string `placeholder:"NAME" help:"Compare only these methods."`
	Plot            string   `placeholder:"FILE" help:"Draw the errors in a .svg, .png or .pdf file."`
	JSON            bool     `help:"Print the results as a JSON array."`
	methods.Options `embed:""`
	File            pointsFile `embed:""`
}

func (*compareCommand) Help() string {
	return `Every method sees the same label draws, five by default, and is scored on the labels that it did not see.

Examples:

	replay compare tickets.csv --plot methods.svg
	replay compare digits.npz --label-count 100 --label-noise 0.2 --methods gtam,ldst,wick`
}

func (c *compareCommand) Run(ctx context.Context, std cli.IO) error {
	if c.Plot != "" && !slices.Contains([]string{".svg", ".png", ".pdf"}, filepath.Ext(c.Plot)) {
		return cli.Usagef("--plot must end in .svg, .png or .pdf")
	}
	results, err := methods.Compare(ctx, c.File.source(std), c.Methods, c.Options)
	if err != nil {
		return err
	}
	report := methods.Report{Results: results, Regress: c.Regress}
	if c.JSON {
		err = json.NewEncoder(std.Out).Encode(results)
	} else {
		err = report.Print(std.Out)
	}
	if err == nil && c.Plot != "" {
		err = report.Plot(c.Plot)
	}
	return cmp.Or(err, c.File.badRows.Err())
}

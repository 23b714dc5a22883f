package methods

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/wickml/wick/batch"
	"github.com/wickml/wick/internal/files/dataset"
)

// draw is the labels that one trial shows to a method. Nothing else of the file's labels reaches it.
type draw struct {
	rows    []int    // places in the sample, ascending
	names   []string // the label shown for each
	classes []string
	labels  batch.Labels  // unless regressing
	targets batch.Targets // if regressing
}

// readSplits reads a table of row numbers; with no path it returns none.
func readSplits(ctx context.Context, path string) (splits [][]int, err error) {
	if path == "" {
		return nil, nil
	}
	xs, err := readVectors(ctx, path, dataset.Options{IDColumn: "none", LabelColumn: "none"}) // or whole numbers pass for either
	for _, x := range xs {
		values, split := make([]float32, x.Len()), make([]int, x.Len())
		x.CopyTo(values)
		for i, v := range values {
			if split[i] = int(v); v < 0 || v >= 1<<24 || float32(split[i]) != v {
				return nil, fmt.Errorf("%s: %v is not a row number below 16,777,216", path, v)
			}
		}
		splits = append(splits, split)
	}
	return splits, err
}

// draws returns the labels of each trial.
func (s *sample) draws(opt Options, splits [][]int) ([]*draw, error) {
	trials, labelled := cmp.Or(opt.Trials, len(splits), 1), s.labelledRows()
	count := opt.LabelCount
	if opt.LabelRate > 0 {
		count = max(1, int(math.Round(opt.LabelRate*float64(s.labelled))))
	}
	switch {
	case count > s.labelled:
		return nil, fmt.Errorf("cannot show %d labels: there are only %d", count, s.labelled)
	case count > len(labelled):
		return nil, fmt.Errorf("cannot show %d labels from a sample of %d: raise --sample", count, len(labelled))
	case splits != nil && trials > len(splits):
		return nil, fmt.Errorf("%s holds %d trials, not %d", opt.Splits, len(splits), trials)
	}
	draws := make([]*draw, trials)
	for trial := range draws {
		rng, d := rand.New(rand.NewPCG(opt.Seed, uint64(trial)+1)), &draw{}
		switch {
		case splits != nil:
			for _, at := range splits[trial] {
				row, found := slices.BinarySearch(s.at, at)
				if !found || s.rows[row].Label == "" {
					return nil, fmt.Errorf("%s names row %d, which is absent or has no label", opt.Splits, at)
				}
				d.rows = append(d.rows, row)
			}
		case count > 0:
			for _, i := range rng.Perm(len(labelled))[:count] {
				d.rows = append(d.rows, labelled[i])
			}
		default:
			d.rows = labelled
		}
		slices.Sort(d.rows)
		d.rows = slices.Compact(d.rows)
		if err := d.fill(s, opt, rng); err != nil {
			return nil, err
		}
		draws[trial] = d
	}
	return draws, nil
}

// fill reads the labels of d.rows.
func (d *draw) fill(s *sample, opt Options, rng *rand.Rand) error {
	for _, row := range d.rows {
		d.names = append(d.names, s.rows[row].Label)
	}
	if opt.Regress {
		d.targets.Rows = d.rows
		for _, row := range d.rows {
			value, err := target(s.rows[row])
			if err != nil {
				return err
			}
			d.targets.Values = append(d.targets.Values, value)
		}
		return nil
	}
	d.classes = slices.Compact(slices.Sorted(slices.Values(d.names)))
	classes := len(d.classes)
	for i, name := range d.names {
		class, _ := slices.BinarySearch(d.classes, name)
		d.labels.Add(d.rows[i], class)
	}
	if classes > 1 {
		for _, i := range rng.Perm(len(d.rows))[:int(math.Round(opt.LabelNoise*float64(len(d.rows))))] {
			d.labels.Class[i] = (d.labels.Class[i] + 1 + rng.IntN(classes-1)) % classes
			d.names[i] = d.classes[d.labels.Class[i]]
		}
	}
	if opt.Prior != "equal" {
		d.labels.Prior = d.labels.EstimatePrior()
	}
	return nil
}

// target returns a row's label as a number.
func target(row dataset.Row) (float32, error) {
	value, err := strconv.ParseFloat(row.Label, 32)
	if err != nil || !(math.Abs(value) < 1e15) {
		return 0, fmt.Errorf("--regress needs numbers below 1e15, but the label of %q is %q", row.ID, row.Label)
	}
	return float32(value), nil
}

package methods

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/math/vec"
)

// sampleValues bounds a default sample of wide rows.
const sampleValues = 80_000_000

// sample is the rows that a method is trained on, in the file's order.
type sample struct {
	rows     []dataset.Row
	at       []int // each row's place in the file
	total    int   // rows in the file
	labelled int   // rows in the file that have a label
}

type placedRow struct {
	dataset.Row
	at int
}

// reservoir is a uniform sample of the rows offered to it.
type reservoir struct {
	rows []placedRow
	seen int
}

func (r *reservoir) offer(row dataset.Row, at, size int, rng *rand.Rand) {
	r.seen++
	if len(r.rows) < size {
		r.rows = append(r.rows, placedRow{detach(row), at})
	} else if slot := rng.IntN(r.seen); slot < size {
		r.rows[slot] = placedRow{detach(row), at}
	}
}

// detach copies a row, so that keeping it does not keep the block that it was read in.
func detach(row dataset.Row) dataset.Row {
	return dataset.Row{
		ID: strings.Clone(row.ID), Label: strings.Clone(row.Label),
		X: vec.Vector{Floats: slices.Clone(row.X.Floats), Bytes: slices.Clone(row.X.Bytes)},
	}
}

// readSample draws labelled and unlabelled rows apart, so that rare labels are all kept. It also keeps the rows
// that splits list and, unless labels are to be hidden, the first few of each class. The sample has
// at most opt.Sample rows of each kind, or usual if that is 0.
func readSample(ctx context.Context, source Source, opt Options, usual int, splits [][]int) (*sample, error) {
	var labelled, unlabelled reservoir
	s, rng := &sample{}, rand.New(rand.NewPCG(opt.Seed, 0))
	wanted, pinned, perClass := map[int]bool{}, map[int]placedRow{}, map[string]int{}
	for _, at := range slices.Concat(splits...) {
		wanted[at] = true
	}
	info, err := source.scan(ctx, func(rows []dataset.Row) error {
		size := cmp.Or(opt.Sample, min(usual, sampleValues/max(rows[0].X.Len(), 1)))
		for _, row := range rows {
			pool, pin := &unlabelled, wanted[s.total]
			if row.Label != "" {
				pool = &labelled
				s.labelled++
				if !opt.Hides() && !opt.Regress && len(pinned) < size && perClass[row.Label] < 3 {
					perClass[strings.Clone(row.Label)]++
					pin = true
				}
			}
			if pin {
				pinned[s.total] = placedRow{detach(row), s.total}
			} else {
				pool.offer(row, s.total, size, rng)
			}
			s.total++
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(source.Log, info)
	if s.labelled == 0 {
		return nil, fmt.Errorf("%s has no labels: give it a column named label, or use --label-column or --labels", info.Name)
	}
	kept := slices.Concat(labelled.rows, unlabelled.rows, slices.Collect(maps.Values(pinned)))
	slices.SortFunc(kept, func(a, b placedRow) int { return a.at - b.at })
	for _, row := range kept {
		s.rows, s.at = append(s.rows, row.Row), append(s.at, row.at)
	}
	return s, nil
}

// labelledRows returns the places in the sample of the rows that have a label.
func (s *sample) labelledRows() (rows []int) {
	for i, row := range s.rows {
		if row.Label != "" {
			rows = append(rows, i)
		}
	}
	return rows
}

func vectors(rows []dataset.Row) []vec.Vector {
	xs := make([]vec.Vector, len(rows))
	for i, row := range rows {
		xs[i] = row.X
	}
	return xs
}

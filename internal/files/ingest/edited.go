package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/fingerprint"
	"github.com/wickml/wick/stream"
)

// This file finds which rows of a file without ids the model has, when the file has been mended, sorted or edited.

// pairing gives each row of an edited file its number among the ids of an earlier run.
type pairing struct {
	numbers []int
	stored  []bool // the model has the row

	kept, moved int // rows that it has; those of them that had another place
	left        int // rows of the earlier file that this one lacks
	span        int // no number is as high
}

func errCannotTell(name string) error {
	return fmt.Errorf("%s: an earlier ingest sent many of these rows, and the model cannot tell which; nothing was sent; --again sends them all as new points", name)
}

// findEdited returns the earlier run, if any, of which the input is another version.
func (in *Ingester) findEdited(ctx context.Context, src *input, info dataset.Info) (*run, error) {
	earlier, err := in.earlierRuns(ctx, "")
	if earlier = slices.DeleteFunc(earlier, func(r *run) bool { return r.stored.sketch.size < 2 }); err != nil || len(earlier) == 0 {
		return nil, err
	}
	d := digester{numbered: true}
	var hashes []uint32
	take := func(rows []dataset.Row) error {
		for i := range rows {
			d.add(&rows[i])
			hashes = append(hashes, uint32(d.values))
		}
		return nil
	}
	if src.pipe { // which may never end
		_ = take(src.first)
	} else if err := src.scan(ctx, take); err != nil {
		return nil, err
	}
	slices.Sort(hashes)
	hits := func(r *run) int { return r.stored.sketch.hits(hashes) }
	r := slices.MaxFunc(earlier, func(a, b *run) int { return hits(a) - hits(b) })
	switch size := r.stored.sketch.size; {
	case src.pipe && (hits(r) >= len(d.sketch.hashes)-1 && !repetitive(hashes) || slices.ContainsFunc(earlier, d.beginsLike)):
		return nil, errCannotTell(info.Name)
	case src.pipe || hits(r) < max(2, size/2):
		return nil, nil
	}
	if r.pairing, err = in.pair(ctx, src, info, r, repetitive(hashes)); r.pairing == nil {
		return nil, err
	}
	r.stored.sketch, r.stored.span, r.stored.paired = d.sketch, r.pairing.span, true
	return r, nil
}

// beginsLike reports whether a run began with the same 64 rows as d.
func (d *digester) beginsLike(r *run) bool {
	const rungs = 2 * rungDigits
	return min(len(d.ladder), len(r.stored.ladder)) >= rungs && d.ladder[:rungs] == r.stored.ladder[:rungs]
}

// repetitive reports whether rows, given by their hashes in order, repeat so often that two
// unrelated files would have many in common.
func repetitive(hashes []uint32) bool {
	return 10*len(slices.Compact(slices.Clone(hashes))) < 9*len(hashes)
}

// pair asks the model for the prints of the file's rows and of the run's. It returns nil if they are two files after all.
func (in *Ingester) pair(ctx context.Context, src *input, info dataset.Info, r *run, repetitive bool) (*pairing, error) {
	var given, held []fingerprint.Print
	var places []int
	err := src.scan(ctx, func(rows []dataset.Row) error {
		points := make([]stream.Point, len(rows))
		for i := range rows {
			points[i], places = asPoint("", &rows[i], in.columns(info)), append(places, rowNumber(&rows[i]))
		}
		prints, _, err := in.prints(ctx, points)
		given = append(given, prints...)
		return err
	})
	for from := 0; from < r.stored.span && err == nil; from += printsBatch {
		points := make([]stream.Point, min(printsBatch, r.stored.span-from))
		for i := range points {
			points[i].ID = r.name + ":" + strconv.Itoa(from+i)
		}
		var prints []fingerprint.Print
		_, prints, err = in.prints(ctx, points)
		held = append(held, prints...)
	}
	if err != nil {
		return nil, err
	}
	p, sure := pairPrints(given, places, held)
	known, novel := p.kept+p.left, len(given)-p.kept
	switch {
	case novel > 0 && (!sure || known < r.stored.rows-r.refused.Rejected):
		return nil, errCannotTell(info.Name)
	case !repetitive && 2*p.kept >= min(known, len(given)), 10*(p.kept-p.moved) >= 9*max(known, len(given)):
		return p, nil
	case 100*p.kept >= 99*max(known, len(given)): // the same file sorted, or another with the same few kinds of row
		return nil, errCannotTell(info.Name)
	}
	return nil, nil
}

// pairPrints pairs the rows of a file, by their prints and places, with the points held under each number. A row
// that is new keeps its place if that is free. The pairing is not sure if such a row may be a held point after all.
func pairPrints(given []fingerprint.Print, places []int, held []fingerprint.Print) (p *pairing, sure bool) {
	p = &pairing{numbers: slices.Clone(places), stored: make([]bool, len(given)), span: max(len(held), places[len(places)-1]+1)}
	taken := make([]bool, len(held))
	for i, place := range places {
		if place < len(held) && held[place].Matches(given[i]) {
			p.stored[i], taken[place] = true, true
			p.kept++
		}
	}
	free := make(map[fingerprint.Print][]int)
	for number, values := range held {
		if values != 0 && !taken[number] {
			free[values] = append(free[values], number)
			p.left++
		}
	}
	sure = true
	for i, values := range given {
		switch same := free[values]; {
		case p.stored[i]:
		case len(same) > 0:
			p.numbers[i], p.stored[i], free[values] = same[0], true, same[1:]
			p.kept, p.moved, p.left = p.kept+1, p.moved+1, p.left-1
		case values != 0 && len(free[values.Short()]) > 0:
			sure = false
		case places[i] < len(held) && held[places[i]] != 0:
			p.numbers[i] = p.span
			p.span++
		}
	}
	return p, sure
}

// rowNumber returns the place of a row in a file without ids.
func rowNumber(row *dataset.Row) int {
	number, _ := strconv.Atoi(row.ID) // the reader made it
	return number
}

// scan reads the whole of a file that is no pipe, beside the reading that is under way.
func (in *input) scan(ctx context.Context, take func([]dataset.Row) error) error {
	again := &input{open: in.open, complete: in.complete, rewound: true}
	defer again.close()
	for {
		rows, err := again.read(ctx, nil)
		if err == nil {
			err = take(rows)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

package methods

import (
	"context"
	"errors"

	"github.com/wickml/wick/internal/files/dataset"
)

// Rows outside the sample are answered in blocks of this many rows, or values.
const blockRows, blockValues = 16_384, 1 << 24

// answerAll scores the trials on the rows outside the sample, and writes the first one's answers to all rows.
func answerAll(ctx context.Context, source Source, a answerer) error {
	if len(a.sample.rows) == a.sample.total {
		return a.answer(a.sample.rows)
	}
	if source.Options.OnBadRow != nil { // each was reported on the first reading
		source.Options.OnBadRow = func(*dataset.RowError) {}
	}
	var waiting []dataset.Row
	_, err := source.scan(ctx, func(rows []dataset.Row) error {
		if waiting = append(waiting, rows...); len(waiting) < min(blockRows, blockValues/rows[0].X.Len()) {
			return nil
		}
		rows, waiting = waiting, waiting[:0]
		return a.answer(rows)
	})
	if err = errors.Join(err, a.answer(waiting)); err == nil && a.rows != a.sample.total {
		err = errors.New("the file changed while it was being read")
	}
	return err
}

// answerer takes the file's rows in order.
type answerer struct {
	sample        *sample
	trials        []*trial
	w             *dataset.PredictionWriter
	keep          bool // write a label outside the sample in place of the answer
	rows, sampled int  // so far
}

func (a *answerer) answer(rows []dataset.Row) error {
	var outside []dataset.Row
	place := make([]int, len(rows)) // in the sample, or -1
	for i, row := range rows {
		if a.sampled < len(a.sample.at) && a.sample.at[a.sampled] == a.rows+i {
			place[i] = a.sampled
			a.sampled++
		} else {
			place[i], outside = -1, append(outside, row)
		}
	}
	a.rows += len(rows)
	var first []answer
	if len(outside) > 0 {
		b := newBlock(outside)
		for _, t := range a.trials {
			answers := t.predict(b)
			for i, row := range outside {
				if err := t.score(row, answers[i]); err != nil {
					return err
				}
			}
			if first == nil {
				first = answers
			}
		}
	}
	for i, row := range rows {
		if t := a.trials[0]; place[i] >= 0 {
			t.write(a.w, row.ID, t.answers[place[i]])
		} else {
			if a.keep && row.Label != "" {
				first[0] = answer{row.Label, 1}
			}
			t.write(a.w, row.ID, first[0])
			first = first[1:]
		}
	}
	return nil
}

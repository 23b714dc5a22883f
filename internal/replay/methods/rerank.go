package methods

import (
	"context"
	"fmt"

	"github.com/wickml/wick/batch"
	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/internal/files/dataset"
)

// maxList bounds a list, all of which is held in memory.
const maxList = 100_000

// Item is a row of a re-ranked list.
type Item struct {
	ID    string  `json:"id"`
	Score float32 `json:"score"`
	Was   int     `json:"was"` // its rank before, from 1
	Label string  `json:"label,omitempty"`
}

// Rerank reorders the file's rows, which are ranked best first, taking the first top of them as noisy positives.
// A top of 0 means 60, or a quarter of a short list. The rows' labels play no part.
func Rerank(ctx context.Context, source Source, by batch.Ranker, top int, opt Space) ([]Item, error) {
	if err := opt.check(); err != nil {
		return nil, err
	}
	var rows []dataset.Row
	info, err := source.scan(ctx, func(more []dataset.Row) error {
		if rows = append(rows, more...); len(rows) > maxList {
			return fmt.Errorf("the list is longer than %d rows: re-rank its head", maxList)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(source.Log, info)
	switch {
	case len(rows) == 0:
		return nil, fmt.Errorf("%s has no rows", info.Name)
	case top < 0 || top > len(rows):
		return nil, cli.Usagef("--top must be between 1 and the list's length, %d", len(rows))
	case top == 0:
		top = min(60, (len(rows)+3)/4)
	}
	xs := vectors(rows)
	s, err := newStage(xs, nil, opt.chooseMetric(xs, &draw{}), 1, Options{Space: opt})
	if err != nil {
		return nil, err
	}
	g, err := s.graph()
	if err != nil {
		return nil, err
	}
	order, scores, err := batch.Rerank(g, top, by)
	items := make([]Item, len(order))
	for rank, i := range order {
		items[rank] = Item{rows[i].ID, scores[i], i + 1, rows[i].Label}
	}
	return items, err
}

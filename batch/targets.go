package batch

import (
	"errors"
	"fmt"

	"github.com/wickml/wick/internal/math/vec"
)

const folds = 5 // of cross-validation

// Targets gives the values, to be learned by regression, of some rows.
type Targets struct {
	Rows   []int
	Values []float32
}

func (t Targets) check(rows int) error {
	switch {
	case len(t.Values) != len(t.Rows):
		return fmt.Errorf("%d labelled rows have %d values", len(t.Rows), len(t.Values))
	case !vec.Finite(t.Values):
		return errors.New("a target is not finite")
	}
	return checkRows(t.Rows, rows)
}

func (t Targets) column() Matrix { return Matrix{Rows: len(t.Values), Cols: 1, Data: t.Values} }

// split holds out every count-th target, from the given one on.
func (t Targets) split(first, count int) (train, held Targets) {
	for i, row := range t.Rows {
		part := &train
		if i%count == first {
			part = &held
		}
		part.Rows, part.Values = append(part.Rows, row), append(part.Values, t.Values[i])
	}
	return train, held
}

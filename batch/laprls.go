package batch

import (
	"errors"
	"fmt"

	"github.com/wickml/wick/internal/vec"
)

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

// Regress is Laplacian regularized least squares with a free intercept:
//
//	w = (Φl'Φl + R)⁻¹ Φl'y,
//
// where Φl and y are centred on the labelled rows and w'Rw is the regulariser.
func (m *Manifold) Regress(targets Targets) (Model, error) {
	if err := targets.check(m.features.Rows); err != nil {
		return nil, err
	}
	y := Matrix{Rows: len(targets.Rows), Cols: 1, Data: targets.Values}
	w, center, err := ridge(vec.Select(m.features, targets.Rows), y, m.penalty)
	if err != nil {
		return nil, err
	}
	return withIntercept(m.kernel.Function(w), w, center, columnMeans(y)), nil
}

// LapRLS is [Manifold.Regress] on each class's indicator, divided by the class's share of the labels and
// multiplied by its prior. The intercepts are then moved so that each class's mean score over all points is
// its prior; otherwise the class with the most labels would win wherever the scores are flat.
func (m *Manifold) LapRLS(labels Labels) (Model, error) {
	if err := labels.check(m.features.Rows); err != nil {
		return nil, err
	}
	y := labels.balanced()
	w, _, err := ridge(vec.Select(m.features, labels.Rows), y, m.penalty)
	if err != nil {
		return nil, err
	}
	return withIntercept(m.kernel.Function(w), w, m.mean, columnMeans(y)), nil
}

package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
)

// sparseRows reads a matrix that scipy.sparse.save_npz wrote, and makes its rows dense.
type sparseRows struct {
	cells             []sparseCell // by row
	next, rows, width int
}

type sparseCell struct {
	row, col int
	value    float32
}

var errSparse = errors.New("the sparse matrix is damaged")

func (z npz) openSparse() (source, error) {
	var format column
	numbers := map[string][]float64{}
	for i, name := range z.names {
		err := z.use(i, func(a *array) (err error) {
			if len(a.shape) == 0 {
				a.shape = []int{1}
			}
			if name == "format" {
				format, err = a.column()
			} else {
				numbers[name], err = a.numbers()
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	shape, data, rows, cols := numbers["shape"], numbers["data"], numbers["row"], numbers["col"]
	if len(format.codes) != 1 || len(shape) != 2 {
		return nil, errSparse
	}
	switch format.at(0) {
	case "csr":
		rows, cols = expandPointers(numbers["indptr"], len(data)), numbers["indices"]
	case "csc":
		rows, cols = numbers["indices"], expandPointers(numbers["indptr"], len(data))
	case "coo":
	default:
		return nil, fmt.Errorf("sparse matrices of the form %s are not read; save .tocsr()", Quote(format.at(0)))
	}
	if shape[1] < 1 || shape[1] > maxWidth {
		return nil, fmt.Errorf("the width is %.0f; it must be 1 to %d, so reduce sparse data first, as with TruncatedSVD", shape[1], maxWidth)
	}
	s := &sparseRows{rows: int(shape[0]), width: int(shape[1])}
	for i, v := range data {
		if len(rows) != len(data) || len(cols) != len(data) || !(rows[i] >= 0 && rows[i] < shape[0] && cols[i] >= 0 && cols[i] < shape[1]) {
			return nil, errSparse
		}
		s.cells = append(s.cells, sparseCell{int(rows[i]), int(cols[i]), float32(v)})
	}
	slices.SortStableFunc(s.cells, func(a, b sparseCell) int { return cmp.Compare(a.row, b.row) })
	z.info.Format = "SciPy sparse NPZ"
	return s, nil
}

// expandPointers returns the row of each of n values, given where each row starts.
func expandPointers(starts []float64, n int) (rows []float64) {
	for i := 1; i < len(starts); i++ {
		for len(rows) < n && float64(len(rows)) < starts[i] {
			rows = append(rows, float64(i-1))
		}
	}
	return rows
}

func (s *sparseRows) read() ([]Row, error) {
	rows := make([]Row, max(0, min(s.rows-s.next, blockRows, 1+blockBytes/s.width)))
	if len(rows) == 0 {
		return nil, io.EOF
	}
	store := vectorStore{expected: len(rows)}
	for i := range rows {
		x := store.scratch(s.width)
		for clear(x); len(s.cells) > 0 && s.cells[0].row == s.next; s.cells = s.cells[1:] {
			x[s.cells[0].col] += s.cells[0].value
		}
		rows[i].X, rows[i].err = store.keep(x)
		s.next++
	}
	return rows, nil
}

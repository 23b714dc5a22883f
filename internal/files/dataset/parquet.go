package dataset

import (
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/wickml/wick/internal/math/vec"
)

// parquetRows reads the columns that have a use, side by side.
type parquetRows struct {
	columns  []*parquetColumn
	features int
	width    int // of the last vector
	left     int64
}

func (r *Reader) openParquet(in *input) (_ source, err error) {
	defer recoverParquet(&err)
	r.info.Format = "Parquet"
	if err := r.held.spool(in); err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(in.file, in.size, parquet.SkipBloomFilters(true), parquet.SkipPageIndex(true))
	if err != nil {
		return nil, fmt.Errorf("the file is cut short or damaged: %w", err)
	}
	var table columns
	var all []*parquetColumn
	for _, top := range file.Root().Columns() {
		c := newParquetColumn(top)
		all, table.names, table.kinds = append(all, c), append(table.names, top.Name()), append(table.kinds, c.kind)
	}
	if len(all) == 0 {
		return nil, errNoRows
	}
	if err := r.assign(&table); err != nil {
		return nil, err
	}
	s := &parquetRows{left: file.NumRows(), width: blockBytes}
	for j, c := range all {
		switch c.use = table.uses[j]; {
		case c.use == useNot:
			continue
		case !c.leaf.Leaf() || (c.use == useVector) != (c.kind == kindVector) || c.kind != kindVector && c.leaf.MaxRepetitionLevel() > 0:
			return nil, fmt.Errorf("column %s has a type that cannot be used so", table.title(j))
		case c.use == useFeature:
			c.feature = s.features
			s.features++
		}
		c.pages = c.leaf.Pages()
		r.held.add(c.pages.Close)
		s.columns = append(s.columns, c)
	}
	return s, nil
}

// recoverParquet turns into an error the panics with which the library meets some damaged files.
func recoverParquet(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("it is damaged, or written in a way that cannot be read (%v)", cause)
	}
}

func (s *parquetRows) read() ([]Row, error) {
	rows := make([]Row, max(0, min(s.left, blockRows, int64(1+blockBytes/max(s.width, 1)))))
	if len(rows) == 0 {
		return nil, io.EOF
	}
	s.left -= int64(len(rows))
	features := vec.NewMatrix(s.features, len(rows))
	errs := make([]error, len(s.columns))
	vec.Parallel(len(s.columns), 1, func(j, _ int) { errs[j] = s.columns[j].read(rows, features) })
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	if s.features > 0 {
		store, points := vectorStore{expected: len(rows)}, features.T()
		for i := range rows {
			rows[i].X, rows[i].err = store.keep(points.Row(i))
		}
	}
	s.width = max(s.features, rows[len(rows)-1].X.Len(), 128)
	return rows, nil
}

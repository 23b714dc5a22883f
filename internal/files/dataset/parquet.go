package dataset

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/math/vec"
)

// parquetRows reads the columns that have a use, side by side.
type parquetRows struct {
	columns          []*parquetColumn
	features, fields int
	width            int // of the last vector
	left             int64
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
	classes := classNames(file)
	for _, c := range parquetColumns(file.Root(), "") {
		if c.classes = classes[c.name]; c.classes != nil && c.kind == kindNumber {
			c.kind = kindText
			r.info.note("column %s is read by the class names in the file's metadata", Quote(c.name))
		}
		all, table.names, table.kinds = append(all, c), append(table.names, c.name), append(table.kinds, c.kind)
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
		case c.kind == kindOther || (c.use == useVector) != (c.kind == kindVector) && c.use != useLabel:
			return nil, fmt.Errorf("column %s has a type that cannot be used so", table.title(j))
		case c.use == useFeature:
			c.place = s.features
			s.features++
		case c.use == useField:
			c.name, c.place = table.features[j], s.fields
			s.fields++
		}
		for _, part := range append([]*parquetColumn{c}, c.sparse...) {
			part.pages = part.leaf.Pages()
			r.held.add(part.pages.Close)
		}
		s.columns = append(s.columns, c)
	}
	return s, nil
}

// classNames returns the names that Hugging Face's metadata gives the numbers of each column of classes.
func classNames(file *parquet.File) map[string][]string {
	var metadata struct {
		Info struct {
			Features map[string]struct{ Names []string }
		}
	}
	text, _ := file.Lookup("huggingface")
	_ = json.Unmarshal([]byte(text), &metadata) // it passes over the features of other shapes
	classes := map[string][]string{}
	for name, feature := range metadata.Info.Features {
		classes[name] = feature.Names
	}
	return classes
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
	fields := make([]field.Field, s.fields*len(rows))
	for i := range rows {
		rows[i].Fields = fields[i*s.fields:][:s.fields:s.fields]
	}
	errs := make([]error, len(s.columns))
	vec.Parallel(len(s.columns), 1, func(j, _ int) { errs[j] = s.columns[j].read(rows, features) })
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	if s.features > 0 {
		store, points := vectorStore{expected: len(rows), gaps: true}, features.T()
		for i := range rows {
			rows[i].X, rows[i].err = store.keep(points.Row(i))
		}
	}
	s.width = max(s.features, rows[len(rows)-1].X.Len(), 128)
	return rows, nil
}

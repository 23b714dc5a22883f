package dataset

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
)

// plainCSV reads a table that has a header, commas, and numbers in all columns but the id and label.
type plainCSV struct {
	records *csv.Reader
	roles   roles
}

func (r *Reader) openText(in *input) (source, error) {
	records := csv.NewReader(in)
	names, err := records.Read()
	if err != nil {
		return nil, err
	}
	found, err := r.findRoles(slices.Clone(names), "column")
	r.info.Format = "CSV"
	if found.id >= 0 {
		r.info.IDs = "column " + Quote(names[found.id])
	}
	if found.label >= 0 {
		r.info.Labels = "column " + Quote(names[found.label])
	}
	return &plainCSV{records, found}, err
}

func (s *plainCSV) read() (rows []Row, err error) {
	store := vectorStore{expected: 256}
	for len(rows) < 256 {
		cells, err := s.records.Read()
		if err == io.EOF && len(rows) > 0 { //nolint:errorlint // csv returns it bare
			break
		}
		if err != nil {
			return nil, err
		}
		var row Row
		var x []float32
		row.line, _ = s.records.FieldPos(0)
		for i, cell := range cells {
			if i == s.roles.id {
				row.ID = cell
			} else if i == s.roles.label {
				row.Label = cell
			} else if v, err := strconv.ParseFloat(cell, 32); err != nil {
				row.err = err
			} else {
				x = append(x, float32(v))
			}
		}
		if row.err == nil {
			row.X, row.err = store.keep(x)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

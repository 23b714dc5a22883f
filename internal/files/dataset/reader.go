package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// source is the reader of one format.
type source interface {
	// read returns the next rows, the bad ones too, with ids and labels as the file has them.
	read() ([]Row, error)
}

// Reader streams the rows of a file.
type Reader struct {
	path       string
	opt        Options
	labelsOnly bool // the file has no points
	alone      bool // nor does it go with a file that has
	indexed    bool // it has a pandas index in place of ids
	source     source
	labels     *labelFile
	info       Info
	held       resources
	err        error
}

// named puts the file's name in front of an error that lacks it.
func (r *Reader) named(err error) error {
	if _, ok := errors.AsType[*fs.PathError](err); ok || err == nil {
		return err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutShort
	}
	return fmt.Errorf("%s: %w", r.info.Name, err)
}

// Read returns the next rows, at least one, or io.EOF after the last. They all have the same width,
// and are the caller's to keep. On a pipe it returns what has come, without waiting for more.
func (r *Reader) Read() ([]Row, error) {
	for r.err == nil {
		rows, err := r.source.read()
		if errors.Is(err, io.EOF) {
			if err = r.finish(); err == nil {
				r.err = io.EOF
				break
			}
		}
		r.err = r.named(err)
		if rows = r.keepGood(rows); len(rows) > 0 {
			return rows, nil
		}
	}
	return nil, r.err
}

// each visits all rows that are left. It is an error if the file has no good one.
func (r *Reader) each(visit func(*Row)) error {
	for {
		rows, err := r.Read()
		for i := range rows {
			visit(&rows[i])
		}
		switch {
		case err == nil:
		case !errors.Is(err, io.EOF):
			return err
		case r.info.Rows == 0:
			return r.named(errors.New("no row can be read"))
		default:
			return nil
		}
	}
}

// keepGood completes the good rows and reports the bad ones.
func (r *Reader) keepGood(rows []Row) []Row {
	good := rows[:0]
	for i := range rows {
		row, number := &rows[i], r.info.Rows+r.info.Bad
		if row.err == nil {
			row.err = r.complete(row, number)
		}
		if row.err == nil {
			r.info.Rows++
			good = append(good, *row)
			continue
		}
		r.info.Bad++
		bad := &RowError{File: r.info.Name, Line: row.line, Row: number, Err: row.err}
		if r.opt.OnBadRow == nil {
			r.err = bad
			break
		}
		r.opt.OnBadRow(bad)
	}
	return good
}

func (r *Reader) complete(row *Row, number int) error {
	row.ID = strings.TrimSpace(row.ID)
	switch {
	case r.info.IDs == "" && row.ID != "":
		return errors.New("this row has an id, but the first row has none")
	case r.info.IDs == "":
		row.ID = strconv.Itoa(number)
	case row.ID == "":
		return errors.New("the id is missing")
	}
	if err := checkText(row); err != nil {
		return err
	}
	if !r.labelsOnly {
		if r.info.Width == 0 {
			r.info.Width = row.X.Len()
		}
		if row.X.Len() == 0 {
			return errors.New("the vector is empty")
		}
		if row.X.Len() != r.info.Width {
			return fmt.Errorf("the vector has %s, not %d", Count(row.X.Len(), "value"), r.info.Width)
		}
	}
	if r.labels != nil {
		r.labels.join(row, number)
	} else if row.Label != "" {
		row.Label = r.opt.className(row.Label)
	}
	if row.Label != "" {
		r.info.count(row.Label, 1)
		r.info.Labels = cmp.Or(r.info.Labels, "in later rows")
	}
	row.Source, row.Note = strings.TrimSpace(row.Source), clipNote(row.Note)
	return nil
}

// finish makes the checks that need the whole file.
func (r *Reader) finish() error {
	if r.info.Rows+r.info.Bad == 0 {
		return errNoRows
	}
	if r.labels == nil {
		return nil
	}
	if unjoined := r.Unjoined(); len(unjoined) > 0 {
		r.info.note("no row has the id of %s, the first being %s", Count(len(unjoined), "label"), Quote(unjoined[0].ID))
	}
	return r.labels.checkCount(r.info.Rows + r.info.Bad)
}

var errNoRows = errors.New("the file has no rows")

// Info returns what has been understood of the file so far.
func (r *Reader) Info() Info {
	info := r.info
	info.Classes, info.Notes = maps.Clone(info.Classes), slices.Clone(info.Notes)
	if r.labels != nil {
		info.Bad += r.labels.info.Bad
	}
	return info
}

// Close releases the file.
func (r *Reader) Close() error { return r.held.release() }

// auto reports whether a setting is left to the reader.
func auto(setting string) bool { return setting == "" || setting == "auto" }

// chain reads several sources one after another.
type chain []source

func (c *chain) read() ([]Row, error) {
	for ; len(*c) > 0; *c = (*c)[1:] {
		if rows, err := (*c)[0].read(); !errors.Is(err, io.EOF) {
			return rows, err
		}
	}
	return nil, io.EOF
}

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

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/math/vec"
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
	export     bool // learner export wrote it
	alone      bool // nor does it go with a file that has
	live       bool // it is a pipe
	indexed    bool // it has a pandas index in place of ids
	source     source
	screen     *screen      // nil until the first rows
	unmatched  func() error // reports a flag that no row so far has matched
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
		if r.screen == nil && !r.export && slices.ContainsFunc(rows, func(row Row) bool { return row.err == nil }) {
			r.screen = r.newScreen(rows)
			r.err = cmp.Or(r.err, r.checkFeatures(rows))
			if err == nil && r.err != nil {
				break
			}
		}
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
		bad := &RowError{File: cmp.Or(row.file, r.info.Name), Line: row.line, Row: number, Err: row.err}
		if r.opt.OnBadRow == nil {
			r.err = bad
			break
		}
		r.opt.OnBadRow(bad)
	}
	return good
}

// checkFeatures refuses a file that has nothing to learn from, or lacks a column that is asked for.
func (r *Reader) checkFeatures(rows []Row) error {
	if r.labelsOnly {
		return nil
	}
	used := slices.Concat(r.info.Columns, r.info.Fields)
	for _, name := range slices.Concat(r.opt.UseColumns, r.opt.Categories) {
		if !isGiven(used, name) {
			return r.named(fmt.Errorf("there is no column %s to use", Quote(name)))
		}
	}
	hasVector := slices.ContainsFunc(rows, func(row Row) bool { return row.X.Len() > len(r.screen.columns) })
	switch hasNote := slices.ContainsFunc(rows, func(row Row) bool { return row.Note != "" }); {
	case hasNote && !hasVector && len(used) > 0 || hasNote && r.info.Columns != nil:
		if !r.opt.LongNotes && !r.opt.VectorsOnly {
			r.info.note("the notes are only shown; --learn-note learns from them too")
		}
		return nil
	case hasVector || len(used) > 0:
		return nil
	case hasNote && !r.opt.VectorsOnly:
		r.info.note("the notes are learned from, since there is nothing else")
		return nil
	case r.info.Labels != "" && !hasNote && len(r.screen.fields) == 0:
		return r.named(errors.New("it has labels but no points; pass it with --labels"))
	}
	return r.named(errors.New(strings.Join(append([]string{"nothing in it can be learned from"}, r.info.Notes...), "\n  ")))
}

func (r *Reader) complete(row *Row, number int) (err error) {
	if !r.export {
		r.applyScreen(row)
	} else if err := completeExport(row); err != nil {
		return err
	}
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
	row.Source, row.Note = strings.TrimSpace(row.Source), r.clipNote(row)
	if !r.labelsOnly {
		err = r.checkValues(row)
	}
	if err == nil && r.labels == nil {
		row.Label, err = fromList(strings.TrimSpace(row.Label))
	}
	if err != nil {
		return err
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
	return nil
}

func (r *Reader) checkValues(row *Row) error {
	n := row.X.Len()
	r.info.Width = cmp.Or(r.info.Width, n)
	gaps := r.info.Columns != nil && !vec.Finite(row.X.Floats)
	r.info.Gaps = r.info.Gaps || gaps
	switch {
	case n > 0 && n != r.info.Width:
		return fmt.Errorf("the vector has %s, not %d", Count(n, "value"), r.info.Width)
	case gaps && r.opt.VectorsOnly:
		return fmt.Errorf("column %s: the value is missing", Quote(r.info.Columns[slices.IndexFunc(row.X.Floats, func(v float32) bool { return v != v })]))
	case n > 0 && (!gaps || slices.ContainsFunc(row.X.Floats, func(v float32) bool { return v == v })):
	case slices.ContainsFunc(row.Fields, func(f field.Field) bool { return f.Kind != field.KindMissing }):
	case r.info.Width > 0 && n == 0:
		return errors.New("the vector is empty")
	case row.Note == "" || n > 0:
		return errors.New("the row has no values")
	}
	return nil
}

// finish makes the checks that need the whole file.
func (r *Reader) finish() error {
	if r.info.Rows+r.info.Bad == 0 {
		return errNoRows
	}
	if r.unmatched != nil && r.unmatched() != nil {
		return r.unmatched()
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
	info.Classes, info.Notes, info.Fields = maps.Clone(info.Classes), slices.Clone(info.Notes), slices.Clone(info.Fields)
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

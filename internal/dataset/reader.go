package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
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

// Open starts to read the points at path: a file, a folder of MNIST's IDX files, or [Stdin].
// The format is told from the contents.
func Open(path string, opt Options) (*Reader, error) {
	if path == Stdin && opt.Labels == Stdin {
		return nil, errors.New("standard input cannot hold both the points and the labels")
	}
	r, err := open(path, &Reader{opt: opt})
	if err != nil || opt.Labels == "" {
		return r, err
	}
	if err := r.useLabelFile(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// OpenLabels starts to read [Options.Labels] by itself. Its rows have no X.
func OpenLabels(opt Options) (*Reader, error) {
	return open(opt.Labels, &Reader{opt: opt, labelsOnly: true, alone: true})
}

func open(path string, r *Reader) (*Reader, error) {
	r.info = Info{Name: path, Classes: map[string]int{}}
	if !r.labelsOnly {
		r.info.Width = r.opt.Features
	}
	var err error
	if r.source, err = r.openPath(path); err != nil {
		return nil, errors.Join(r.named(err), r.Close())
	}
	return r, nil
}

func (r *Reader) openPath(path string) (source, error) {
	var in *input
	var err error
	if path == Stdin {
		r.info.Name = "standard input"
		if r.opt.Input == nil {
			r.opt.Input = os.Stdin
		}
		in, err = newInput(r.opt.Input, true).unpacked()
	} else if stat, statErr := os.Stat(path); statErr == nil && stat.IsDir() && !r.labelsOnly {
		return r.openFolder(path)
	} else {
		in, err = r.held.open(path)
	}
	switch {
	case err != nil:
		return nil, err
	case in.startsWith(npyMagic):
		return r.openNPY(in)
	case in.startsWith("PK\x03\x04"), in.startsWith("PK\x05\x06"):
		return r.openNPZ(in)
	case in.startsWith("PAR1\x15"):
		return r.openParquet(in)
	case in.startsWith("\x00\x00"):
		return r.openIDX(in)
	}
	return r.openText(in)
}

func (r *Reader) useLabelFile() (err error) {
	if r.labels, err = loadLabels(r); err != nil {
		return err
	}
	if r.info.Labels != "" {
		r.info.note("its own labels (%s) are left out", r.info.Labels)
	}
	file := r.labels.info
	r.info.Labels = fmt.Sprintf("%s of %s, row by row", file.Labels, file.Name)
	if r.labels.byID {
		r.info.Labels = fmt.Sprintf("%s of %s, joined by its %s", file.Labels, file.Name, cmp.Or(file.IDs, "pandas index"))
	}
	for _, note := range file.Notes {
		r.info.note("%s: %s", file.Name, note)
	}
	if array, ok := r.source.(*arrayRows); ok {
		return r.named(r.labels.checkCount(array.rows))
	}
	return nil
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
		r.info.Classes[row.Label]++
		r.info.Labels = cmp.Or(r.info.Labels, "in later rows")
	}
	row.Source, row.Note = strings.TrimSpace(row.Source), clipNote(row.Note)
	return nil
}

// maxNote is the longest note that a learner takes.
const maxNote = 2048

// clipNote keeps a long text from having its point rejected.
func clipNote(note string) string {
	note = strings.ToValidUTF8(strings.TrimSpace(note), "\uFFFD")
	if len(note) > maxNote {
		return strings.ToValidUTF8(note[:maxNote-len("…")], "") + "…"
	}
	return note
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

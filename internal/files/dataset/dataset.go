// Package dataset reads users' files of points and labels: CSV and TSV, NPY and NPZ,
// JSON, Parquet, ARFF, IDX and LIBSVM, from a path or standard input, gzipped or not.
//
// [Open] streams the rows of a file, [Load] holds them all, and [OpenLabels] streams a file of
// labels alone. Whatever a reader had to decide about a file is in its [Info].
package dataset

import (
	"fmt"
	"io"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/math/vec"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// maxWidth bounds the memory that a file's header can ask for. The batch methods take more than a learner does.
const maxWidth = 1 << 16

// blockBytes is about how much of a file makes one block of rows, and blockRows the most rows in one.
const (
	blockBytes = 1 << 20
	blockRows  = 8192
)

// Row is one point of a file.
type Row struct {
	ID       string        // the row's number, counted from 0, in a file without ids
	X        vec.Vector    // bytes if every value is an integer in 0..255
	Fields   []field.Field // all but the numbers that [Info.Columns] names, which are in X
	Label    string        // "" if the row is unlabelled
	Source   string
	Note     string
	Embedder string // what made the vector, if the file says

	Exported *Exported // nil unless the row is of an export
	// Given has the point's rows in [Options.Labels], the last of each source, if that is an export or they are several.
	Given []Row

	index    string // what pandas called the row
	rejected bool   // its label was turned down by a person
	file     string // in a folder
	line     int    // in a text file, counted from 1
	err      error  // why the row is bad
}

// Options says what a reader cannot find out for itself. The zero value suits most files.
// It is also the group of flags that the commands share.
type Options struct {
	Labels       string   `placeholder:"FILE" help:"Take the labels from this file: joined by id if it has ids, else row by row."`
	Format       string   `enum:",auto,csv,jsonl,libsvm" default:"" placeholder:"csv|jsonl|libsvm" help:"Format of a text file (default: judged from the file)."`
	IDColumn     string   `name:"id-column" placeholder:"NAME" help:"Column, key or array of the ids. A column may be given by its number, from 1."`
	LabelColumn  string   `placeholder:"NAME" help:"Column, key or array of the labels; none if there are none."`
	VectorColumn string   `placeholder:"NAME" help:"Column, key or array that holds whole vectors."`
	NoteColumn   string   `placeholder:"NAME" help:"Column or key of a text to show beside each point."`
	SkipColumns  []string `placeholder:"NAME" help:"Columns to leave out."`
	UseColumns   []string `placeholder:"NAME" help:"Columns to learn from though they look like ids, labels, counters or dates."`
	Categories   []string `placeholder:"NAME" help:"Columns whose numbers are names, such as postcodes."`
	Header       string   `enum:",auto,yes,no" default:"" placeholder:"yes|no" help:"Whether a table starts with column names (default: judged from the file)."`
	Separator    string   `placeholder:"CHAR" help:"What parts a table's cells: one character, tab or space."`
	Decimal      string   `enum:",auto,point,comma" default:"" placeholder:"point|comma" help:"A table's decimal mark (default: judged from the file)."`
	MinusOne     string   `enum:",auto,class,unlabelled" default:"" placeholder:"class|unlabelled" help:"What the label -1 means (default: a class, but unlabelled in a NumPy array of numbers)."`
	Unlabelled   []string `placeholder:"WORD" help:"Labels that mean that a row has none, such as NA."`
	FoldCase     bool     `help:"Put labels in lower case, so that Cat and cat are one class."`
	Features     int      `placeholder:"N" help:"Width of the points. LIBSVM files do not state it."`
	ZeroBased    bool     `help:"LIBSVM indexes start at 0, not 1."`

	// ExpectedWidth stands in for Features in a file that does not state its width.
	ExpectedWidth int `kong:"-"`
	// NoExports makes it an error to read an export of labels as points.
	NoExports bool `kong:"-"`
	// VectorsOnly leaves out all fields, and makes a row with a missing number a bad one.
	VectorsOnly bool `kong:"-"`
	// Known lists a model's features. A column that is one of them but for letter case or punctuation takes its name.
	Known []string `kong:"-"`
	// LongNotes keeps as much of a note as can be learned from, even if a row has other values.
	LongNotes bool `kong:"-"`
	// Quantities tells [Open] that the labels are measurements, too many to be counted as classes.
	Quantities bool `kong:"-"`
	// Pipes, if not nil, lets a pipe be opened more than once.
	Pipes *Pipes `kong:"-"`
	// VerifyLater lets Load return while it is still checking a large array's checksum. See [Set.Verify].
	VerifyLater bool `kong:"-"`
	// OnBadRow hears of each row that cannot be read, which is then left out.
	// If it is nil, the first such row ends the reading.
	OnBadRow func(*RowError) `kong:"-"`
	// Input stands in for standard input.
	Input io.Reader `kong:"-"`
}

// RowError says where a row that cannot be read is, and what is wrong with it.
type RowError struct {
	File string
	Line int // counted from 1; 0 in a binary file
	Row  int // counted from 0
	Err  error
}

func (e *RowError) Error() string {
	if e.Line > 0 {
		return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
	}
	return fmt.Sprintf("%s: row %d: %v", e.File, e.Row, e.Err)
}

func (e *RowError) Unwrap() error { return e.Err }

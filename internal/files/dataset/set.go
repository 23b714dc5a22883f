package dataset

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/testdata"
)

// Set is all the rows of a file. It must not be changed, and is of use until it is closed.
type Set struct {
	Info    Info
	Classes []string // in the order of compareClasses
	Class   []int32  // of each row, as a place in Classes; -1 for an unlabelled row

	xs         []vec.Vector
	ids, notes []string        // notes ends at the last row that has one
	fields     [][]field.Field // likewise
	array      vec.Vector      // all rows, end to end, instead of the above
	held       resources

	verifying sync.WaitGroup
	damage    error
}

// Load reads all the points at path; see [Open].
func Load(path string, opt Options) (*Set, error) {
	r, err := Open(path, opt)
	if err != nil {
		return nil, err
	}
	return r.load()
}

// Sample returns the 10,000 MNIST test images that are built into the program.
func Sample() (*Set, error) {
	r := &Reader{info: Info{Name: "the built-in MNIST test images", Format: "IDX", Labels: "built in", Classes: map[string]int{}}}
	images, err := newInput(bytes.NewReader(testdata.MNISTImages), false).unpacked()
	if err != nil {
		return nil, err
	}
	labels, err := newInput(bytes.NewReader(testdata.MNISTLabels), false).unpacked()
	if err != nil {
		return nil, err
	}
	array, err := r.openIDXImages(images)
	if err != nil {
		return nil, err
	}
	if err := array.attachIDXLabels(labels); err != nil {
		return nil, err
	}
	r.source = array
	return r.load()
}

func (r *Reader) load() (*Set, error) {
	s := new(Set)
	labels, err := s.fill(r)
	if err != nil {
		s.verifying.Wait()
		return nil, errors.Join(cmp.Or(s.damage, err), r.Close())
	}
	s.Info, s.held = r.Info(), r.held
	s.Classes, s.Class = slices.SortedFunc(maps.Keys(s.Info.Classes), compareClasses), labels.codes
	places := map[string]int32{"": -1}
	for i, class := range s.Classes {
		places[class] = int32(i)
	}
	byCode := make([]int32, len(labels.names))
	for code, name := range labels.names {
		byCode[code] = places[name]
	}
	for i, code := range s.Class {
		s.Class[i] = byCode[code]
	}
	return s, nil
}

// fill takes in r's points, and returns their classes. An array that can be used where it lies is not copied.
func (s *Set) fill(r *Reader) (column, error) {
	a, ok := r.source.(*arrayRows)
	if !ok || !a.x.dtype.isNative() || a.x.fortran || a.x.data.file == nil || a.rows == 0 {
		return s.takeRows(r)
	}
	if err := a.mapFile(&r.held); err != nil {
		return column{}, r.named(err)
	}
	s.verifying.Go(func() { s.damage = r.named(a.x.verify(a.mapped)) })
	if !r.opt.VerifyLater && s.Verify() != nil {
		return column{}, s.damage
	}
	if r.isPlain(a) {
		return s.takeArray(r, a), nil
	}
	return s.takeRows(r)
}

// isPlain reports whether a mapped array has nothing to join, refuse or narrow to bytes.
func (r *Reader) isPlain(a *arrayRows) bool {
	floats := a.x.dtype.view(a.mapped).Floats
	return a.ids.codes == nil && a.notes.codes == nil && r.labels == nil && r.opt.Features == 0 &&
		!slices.ContainsFunc(a.labels.names, func(name string) bool { return checkText(&Row{Label: name}) != nil }) &&
		(floats == nil || !vec.Narrow(make([]uint8, a.width), floats[:a.width]) && vec.Finite(floats))
}

func (s *Set) takeArray(r *Reader, a *arrayRows) column {
	s.array, r.info.Rows, r.info.Width = a.x.dtype.view(a.mapped), a.rows, a.width
	labels := a.labels
	if labels.codes == nil {
		labels = column{make([]int32, a.rows), []string{""}}
	}
	counts := make([]int, len(labels.names))
	for _, code := range labels.codes {
		counts[code]++
	}
	for code, name := range labels.names {
		if labels.names[code] = r.opt.className(name); labels.names[code] != "" {
			r.info.count(labels.names[code], counts[code])
		}
	}
	return labels
}

func (s *Set) takeRows(r *Reader) (labels column, err error) {
	codes := map[string]int32{}
	err = r.each(func(row *Row) {
		code, ok := codes[row.Label]
		if !ok {
			code = int32(len(labels.names))
			codes[row.Label], labels.names = code, append(labels.names, row.Label)
		}
		if n := len(s.xs); n == cap(s.xs) { // append alone would copy a long file five times
			s.xs, s.ids = slices.Grow(s.xs, n), slices.Grow(s.ids, n)
		}
		if row.Note != "" {
			s.notes = append(append(s.notes, make([]string, len(s.xs)-len(s.notes))...), row.Note)
		}
		if len(row.Fields) > 0 {
			s.fields = append(append(s.fields, make([][]field.Field, len(s.xs)-len(s.fields))...), row.Fields)
		}
		s.xs, s.ids, labels.codes = append(s.xs, row.X), append(s.ids, row.ID), append(labels.codes, code)
	})
	return labels, err
}

// Len returns the number of rows.
func (s *Set) Len() int { return len(s.Class) }

// X returns row i's vector.
func (s *Set) X(i int) vec.Vector {
	from, to := i*s.Info.Width, (i+1)*s.Info.Width
	switch {
	case s.array.Bytes != nil:
		return vec.Vector{Bytes: s.array.Bytes[from:to:to]}
	case s.array.Floats != nil:
		return vec.Vector{Floats: s.array.Floats[from:to:to]}
	}
	return s.xs[i]
}

// Label returns row i's label, or "".
func (s *Set) Label(i int) string {
	if s.Class[i] < 0 {
		return ""
	}
	return s.Classes[s.Class[i]]
}

// AppendID appends row i's id to dst.
func (s *Set) AppendID(dst []byte, i int) []byte {
	if s.ids != nil {
		return append(dst, s.ids[i]...)
	}
	return strconv.AppendInt(dst, int64(i), 10)
}

// Note returns row i's note, or "".
func (s *Set) Note(i int) string {
	if i < len(s.notes) {
		return s.notes[i]
	}
	return ""
}

// Fields returns row i's fields.
func (s *Set) Fields(i int) []field.Field {
	if i < len(s.fields) {
		return s.fields[i]
	}
	return nil
}

// Columns returns every row's vector and label.
func (s *Set) Columns() (xs []vec.Vector, labels []string) {
	xs, labels = make([]vec.Vector, s.Len()), make([]string, s.Len())
	for i := range xs {
		xs[i], labels[i] = s.X(i), s.Label(i)
	}
	return xs, labels
}

// Verify waits for the check that [Options.VerifyLater] put off, and returns its outcome.
func (s *Set) Verify() error {
	s.verifying.Wait()
	return s.damage
}

// Close releases the file, which the vectors may point into.
func (s *Set) Close() error {
	s.verifying.Wait()
	return s.held.release()
}

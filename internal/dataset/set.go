package dataset

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/wickml/wick/internal/vec"
	"github.com/wickml/wick/testdata"
)

// Set is all the rows of a file. It must not be changed, and is of use until it is closed.
type Set struct {
	Info    Info
	Classes []string // in the order of compareClasses
	Class   []int32  // of each row, as a place in Classes; -1 for an unlabelled row

	rows   []Row
	mapped []byte // instead of rows, for an array of bytes that can be used where it lies
	held   resources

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
	var err error
	if a, ok := r.source.(*arrayRows); ok && r.canMap(a) {
		err = r.named(s.mapArray(r, a))
	} else if s.rows, err = r.readAll(); err == nil {
		s.Class = s.numberClasses(r, len(s.rows), func(i int) string { return s.rows[i].Label })
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	s.Info, s.held = r.Info(), r.held
	return s, nil
}

// canMap reports whether a's rows are vectors as they lie in the file, with nothing to join or refuse.
func (r *Reader) canMap(a *arrayRows) bool {
	return a.x.dtype == dtypeByte && !a.x.fortran && a.x.data.file != nil && a.rows > 0 &&
		a.ids.codes == nil && r.labels == nil && r.opt.Features == 0 &&
		!slices.ContainsFunc(a.labels.names, func(name string) bool { return checkText(&Row{Label: name}) != nil })
}

func (s *Set) mapArray(r *Reader, a *arrayRows) (err error) {
	r.info.Rows, r.info.Width = a.rows, a.width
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
			r.info.Classes[labels.names[code]] += counts[code]
		}
	}
	classes := s.numberClasses(r, len(labels.names), func(code int) string { return labels.names[code] })
	s.Class = labels.codes
	for i, code := range s.Class {
		s.Class[i] = classes[code]
	}
	if s.mapped, err = a.x.mapped(&r.held, a.rows*a.width); err != nil {
		return err
	}
	if !r.opt.VerifyLater {
		return a.x.verify(s.mapped)
	}
	s.verifying.Go(func() { s.damage = r.named(a.x.verify(s.mapped)) })
	return nil
}

func (r *Reader) readAll() ([]Row, error) {
	var blocks [][]Row
	for {
		rows, err := r.Read()
		switch {
		case err == nil:
			blocks = append(blocks, rows)
		case !errors.Is(err, io.EOF):
			return nil, err
		case len(blocks) == 0:
			return nil, r.named(errors.New("no row can be read"))
		default:
			return slices.Concat(blocks...), nil
		}
	}
}

// numberClasses sets s.Classes, and returns the place there of each of n labels.
func (s *Set) numberClasses(r *Reader, n int, label func(int) string) []int32 {
	s.Classes = slices.SortedFunc(maps.Keys(r.info.Classes), compareClasses)
	places := map[string]int32{"": -1}
	for i, class := range s.Classes {
		places[class] = int32(i)
	}
	numbers := make([]int32, n)
	for i := range numbers {
		numbers[i] = places[label(i)]
	}
	return numbers
}

// Len returns the number of rows.
func (s *Set) Len() int { return len(s.Class) }

// X returns row i's vector.
func (s *Set) X(i int) vec.Vector {
	if s.rows != nil {
		return s.rows[i].X
	}
	from, to := i*s.Info.Width, (i+1)*s.Info.Width
	return vec.Vector{Bytes: s.mapped[from:to:to]}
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
	if s.rows != nil {
		return append(dst, s.rows[i].ID...)
	}
	return strconv.AppendInt(dst, int64(i), 10)
}

// Note returns row i's note, or "".
func (s *Set) Note(i int) string {
	if s.rows != nil {
		return s.rows[i].Note
	}
	return ""
}

// Row returns all of row i.
func (s *Set) Row(i int) Row {
	if s.rows != nil {
		return s.rows[i]
	}
	return Row{ID: strconv.Itoa(i), X: s.X(i), Label: s.Label(i)}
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

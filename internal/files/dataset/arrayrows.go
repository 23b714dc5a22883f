package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// arrayRows reads an array of points, with their labels and ids if there are any.
type arrayRows struct {
	x                  *array
	labels, ids, notes column
	rows, width        int
	next               int
	mapped             []byte // all of the array, if it is read where it lies
	columns            []int  // in Fortran order, the place of each value of a row
	buffer             []byte
}

// newArrayRows takes each row of x as a point. An array of one dimension is a single point.
func (r *Reader) newArrayRows(x *array) (*arrayRows, error) {
	if x.dtype.isText() {
		return nil, errors.New("the array holds text, not points")
	}
	if len(x.shape) == 1 {
		x.shape = []int{1, x.shape[0]}
	}
	rows, width, err := x.size()
	if err != nil {
		return nil, err
	}
	if sides := slices.DeleteFunc(slices.Clone(x.shape[1:]), func(n int) bool { return n == 1 }); len(sides) == 2 {
		r.info.Image = [2]int(sides)
	}
	s := &arrayRows{x: x, rows: rows, width: width}
	if !x.fortran {
		return s, nil
	}
	if err := r.held.spool(x.data); err != nil {
		return nil, err
	}
	s.columns = []int{0}
	for _, n := range x.shape[1:] {
		outer := s.columns
		s.columns = make([]int, 0, len(outer)*n)
		for _, place := range outer {
			for i := range n {
				s.columns = append(s.columns, place+i*len(outer))
			}
		}
	}
	if err := s.mapFile(&r.held); err != nil {
		return nil, err
	}
	return s, x.verify(s.mapped)
}

// mapFile makes s read its array, which lies in a file, without copying it.
func (s *arrayRows) mapFile(held *resources) (err error) {
	s.mapped, err = held.mapped(s.x.data)
	switch size := s.rows * s.width * s.x.dtype.size; {
	case err != nil:
		return err
	case len(s.mapped) < size:
		return errCutShort
	case len(s.mapped) > size:
		return errTrailing
	}
	return nil
}

// attach reads a's values into one of s's columns.
func (s *arrayRows) attach(dst *column, a *array, noun string) (err error) {
	if *dst, err = a.column(); err == nil && len(dst.codes) != s.rows {
		err = fmt.Errorf("there are %s but %s", Count(s.rows, "point"), Count(len(dst.codes), noun))
	}
	return err
}

func (s *arrayRows) read() ([]Row, error) {
	t := s.x.dtype
	rowBytes := s.width * t.size
	rows := make([]Row, min(s.rows-s.next, blockRows, max(1, blockBytes/rowBytes)))
	if len(rows) == 0 {
		if s.mapped != nil {
			return nil, io.EOF
		}
		return nil, cmp.Or(s.x.end(), io.EOF)
	}
	block, err := s.nextBytes(len(rows) * rowBytes)
	if err != nil {
		return nil, err
	}
	vec.Parallel(len(rows), (len(rows)+3)/4, func(from, to int) {
		store := vectorStore{expected: to - from}
		for i := from; i < to; i++ {
			row, data := &rows[i], block[i*rowBytes:(i+1)*rowBytes:(i+1)*rowBytes]
			row.ID, row.Label, row.Note = s.ids.at(s.next+i), s.labels.at(s.next+i), s.notes.at(s.next+i)
			if t.isNative() {
				row.X, row.err = store.adopt(t.view(data))
				continue
			}
			t.littleEndian(data)
			x := store.scratch(s.width)
			t.floats(x, data)
			row.X, row.err = store.keep(x)
		}
	})
	s.next += len(rows)
	return rows, nil
}

// nextBytes returns the next rows' n bytes, in C order.
func (s *arrayRows) nextBytes(n int) ([]byte, error) {
	size := s.x.dtype.size
	if s.mapped != nil && !s.x.fortran {
		return s.mapped[s.next*s.width*size:][:n], nil
	}
	if s.x.dtype.isNative() {
		s.buffer = nil // the last block's rows still point into it
	}
	s.buffer = num.Resized(s.buffer, n)
	if !s.x.fortran {
		return s.buffer, readFull(s.x.data, s.buffer)
	}
	for j, place := range s.columns {
		src := s.mapped[(place*s.rows+s.next)*size:]
		for at := j * size; at < n; at += s.width * size {
			src = src[copy(s.buffer[at:at+size], src):]
		}
	}
	return s.buffer, nil
}

// labelRows reads arrays of labels or texts without vectors.
type labelRows struct {
	labels, ids, notes column
	next               int
}

func (s *labelRows) read() ([]Row, error) {
	rows := make([]Row, min(max(len(s.labels.codes), len(s.notes.codes))-s.next, blockRows))
	if len(rows) == 0 {
		return nil, io.EOF
	}
	for i := range rows {
		rows[i] = Row{ID: s.ids.at(s.next), Label: s.labels.at(s.next), Note: s.notes.at(s.next)}
		s.next++
	}
	return rows, nil
}

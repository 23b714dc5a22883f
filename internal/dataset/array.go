package dataset

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"github.com/wickml/wick/internal/vec"
)

// blockBytes is about how much of a file makes one block of rows, and blockRows the most rows in one.
const (
	blockBytes = 1 << 20
	blockRows  = 8192
)

// array is an NPY or IDX array whose header has been read.
type array struct {
	dtype   dtype
	shape   []int
	fortran bool // the first index varies fastest
	data    *input
	crc     *uint32 // of header and data, if they lie unpacked in an NPZ file
	header  []byte
}

// size returns the number of rows and the values in each.
func (a *array) size() (rows, width int, err error) {
	if len(a.shape) == 0 {
		return 0, 0, errors.New("the array is a single value")
	}
	rows, width = a.shape[0], 1
	for _, n := range a.shape[1:] {
		if n < 1 || n > maxWidth/width {
			return 0, 0, fmt.Errorf("an array of shape %v has rows that are empty or wider than %d", a.shape, maxWidth)
		}
		width *= n
	}
	if rows > math.MaxInt/width/a.dtype.size || a.data.file != nil && a.data.size < int64(rows*width*a.dtype.size) {
		return 0, 0, fmt.Errorf("%w: its header promises an array of shape %v", errCutShort, a.shape)
	}
	return rows, width, nil
}

// end checks that nothing follows the last row, and lets gzip and zip verify their checksums.
func (a *array) end() error {
	if _, err := a.data.ReadByte(); !errors.Is(err, io.EOF) {
		if err == nil {
			err = errTrailing
		}
		return err
	}
	return nil
}

var errTrailing = errors.New("more data follows the array that the header describes; keep one array to a file")

// mapped returns the array's data, which lies in a file, without copying it.
func (a *array) mapped(rs *resources, size int) ([]byte, error) {
	data, err := rs.mapped(a.data)
	switch {
	case err != nil:
		return nil, err
	case len(data) < size:
		return nil, errCutShort
	case len(data) > size:
		return nil, errTrailing
	}
	return data, nil
}

// verify checks mapped data against its checksum, if it has one.
func (a *array) verify(data []byte) error {
	if a.crc != nil && crc32.Update(crc32.ChecksumIEEE(a.header), crc32.IEEETable, data) != *a.crc {
		return errors.New("the file is damaged: an array does not match its checksum")
	}
	return nil
}

// column is a label or an id for each row of an array.
type column struct {
	codes []int32 // into names
	names []string
}

func (c column) at(i int) string {
	if c.codes == nil {
		return ""
	}
	return c.names[c.codes[i]]
}

// column reads an array that has one value a row.
func (a *array) column() (column, error) {
	rows, width, err := a.size()
	if err != nil {
		return column{}, err
	}
	if width != 1 {
		return column{}, fmt.Errorf("an array of shape %v does not have one value a row; for one-hot labels, save .argmax(1)", a.shape)
	}
	c, seen := column{codes: make([]int32, 0, min(rows, 1<<22))}, map[string]int32{}
	block := make([]byte, max(1, blockBytes/16/a.dtype.size)*a.dtype.size)
	for len(c.codes) < rows {
		block = block[:min(len(block), (rows-len(c.codes))*a.dtype.size)]
		if err := readFull(a.data, block); err != nil {
			return column{}, err
		}
		a.dtype.littleEndian(block)
		for element := range slices.Chunk(block, a.dtype.size) {
			code, ok := seen[string(element)]
			if !ok {
				code = int32(len(c.names))
				c.names = append(c.names, a.dtype.text(element))
				if len(seen) < 1<<16 { // ids never repeat
					seen[string(element)] = code
				}
			}
			c.codes = append(c.codes, code)
		}
	}
	return c, a.end()
}

// arrayRows reads an array of points, with their labels and ids if there are any.
type arrayRows struct {
	x           *array
	labels, ids column
	rows, width int
	next        int
	transposed  []byte // all of an array in Fortran order
	columns     []int  // the place in that order of each value of a row
	buffer      []byte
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
	if s.transposed, err = x.mapped(&r.held, rows*width*x.dtype.size); err != nil {
		return nil, err
	}
	return s, x.verify(s.transposed)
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
		if !s.x.fortran {
			if err := s.x.end(); err != nil {
				return nil, err
			}
		}
		return nil, io.EOF
	}
	if t == dtypeByte {
		s.buffer = nil // the last block's rows still point into it
	}
	s.buffer = slices.Grow(s.buffer[:0], len(rows)*rowBytes)[:len(rows)*rowBytes]
	if err := s.fill(s.buffer); err != nil {
		return nil, err
	}
	vec.Parallel(len(rows), (len(rows)+3)/4, func(from, to int) {
		store := vectorStore{expected: to - from}
		for i := from; i < to; i++ {
			row, data := &rows[i], s.buffer[i*rowBytes:(i+1)*rowBytes:(i+1)*rowBytes]
			row.ID, row.Label = s.ids.at(s.next+i), s.labels.at(s.next+i)
			if t == dtypeByte {
				row.X.Bytes = data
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

// fill puts the next rows in dst.
func (s *arrayRows) fill(dst []byte) error {
	if !s.x.fortran {
		return readFull(s.x.data, dst)
	}
	size := s.x.dtype.size
	for j, place := range s.columns {
		src := s.transposed[(place*s.rows+s.next)*size:]
		for at := j * size; at < len(dst); at += s.width * size {
			src = src[copy(dst[at:at+size], src):]
		}
	}
	return nil
}

// labelRows reads the labels of an array without points.
type labelRows struct {
	labels, ids column
	next        int
}

func (s *labelRows) read() ([]Row, error) {
	rows := make([]Row, min(len(s.labels.codes)-s.next, blockRows))
	if len(rows) == 0 {
		return nil, io.EOF
	}
	for i := range rows {
		rows[i] = Row{ID: s.ids.at(s.next), Label: s.labels.at(s.next)}
		s.next++
	}
	return rows, nil
}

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

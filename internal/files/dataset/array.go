package dataset

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"strconv"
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

// verify checks mapped data against its checksum, if it has one.
func (a *array) verify(data []byte) error {
	if a.crc == nil {
		return nil
	}
	sum := crc32.ChecksumIEEE(a.header)
	for part := range slices.Chunk(data, 1<<20) { // one long call would hold up the garbage collector
		sum = crc32.Update(sum, crc32.IEEETable, part)
	}
	if sum != *a.crc {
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

// numbers reads all of an array that has one number a row.
func (a *array) numbers() ([]float64, error) {
	c, err := a.column()
	values := make([]float64, len(c.codes))
	for i := range values {
		if text := c.at(i); text == "true" {
			values[i] = 1
		} else if values[i], _ = strconv.ParseFloat(text, 64); text == "" {
			values[i] = math.NaN()
		}
	}
	return values, err
}

package dataset

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const npyMagic = "\x93NUMPY"

// An NPY header is a Python dictionary with these three keys.
var (
	npyDescr = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([^'"]+)['"]`)
	npyOrder = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\sL,]*)\)`)
)

func readNPYHeader(in *input) (*array, error) {
	start, _ := in.Peek(12)
	if len(start) < 12 || !in.startsWith(npyMagic) {
		return nil, errors.New("not an NPY array")
	}
	size := 10 + int64(binary.LittleEndian.Uint16(start[8:]))
	if start[6] > 1 {
		size = 12 + int64(binary.LittleEndian.Uint32(start[8:]))
	}
	if start[6] > 3 || size > blockBytes {
		return nil, fmt.Errorf("an NPY header of version %d and %d bytes is not read", start[6], size)
	}
	a := &array{data: in, header: make([]byte, size)}
	if err := readFull(in, a.header); err != nil {
		return nil, err
	}
	in.consumed(len(a.header))

	descr, order, shape := npyDescr.FindSubmatch(a.header), npyOrder.FindSubmatch(a.header), npyShape.FindSubmatch(a.header)
	if order == nil || shape == nil {
		return nil, errors.New("the NPY header is damaged")
	}
	if descr == nil {
		return nil, errors.New("arrays of records are not read; save the points as one plain array")
	}
	for _, field := range strings.FieldsFunc(string(shape[1]), func(c rune) bool { return c < '0' || c > '9' }) {
		n, err := strconv.Atoi(field)
		if err != nil {
			return nil, errors.New("the NPY header's shape is damaged")
		}
		a.shape = append(a.shape, n)
	}
	a.fortran = string(order[1]) == "True" && len(a.shape) > 1
	var err error
	a.dtype, err = parseDtype(string(descr[1]))
	return a, err
}

func (r *Reader) openNPY(in *input) (source, error) {
	r.info.Format = "NPY"
	a, err := readNPYHeader(in)
	if err = cmp.Or(err, r.refuseColumnFlags()); err != nil {
		return nil, err
	}
	if !r.labelsOnly {
		return r.newArrayRows(a)
	}
	r.info.Labels = "the array"
	labels, err := a.column()
	r.markUnlabelled(a.dtype, labels)
	return &labelRows{labels: labels}, err
}

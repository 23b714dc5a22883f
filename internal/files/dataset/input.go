package dataset

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/edsrzf/mmap-go"
	"github.com/klauspost/compress/gzip"
)

// input is a stream of bytes, which may also lie in a file as they are.
type input struct {
	*bufio.Reader
	file   *os.File // nil for a pipe, and for bytes that had to be unpacked
	offset int64    // of the stream's start in file
	size   int64    // of the stream, if it is in file
	live   bool     // it may pause, and cannot be read again
}

// resources is what a reader must release.
type resources []func() error

func (rs *resources) add(release func() error) { *rs = append(*rs, release) }

func (rs *resources) release() (err error) {
	for _, release := range slices.Backward(*rs) {
		err = errors.Join(err, release())
	}
	*rs = nil
	return err
}

// openInput returns the bytes at path, gunzipped.
func (r *Reader) openInput(path string) (*input, error) {
	in, err := r.opt.Pipes.open(path, r.openRaw)
	if err != nil {
		return nil, err
	}
	return in.unpacked()
}

func (r *Reader) openRaw(path string) (*input, error) {
	if path == Stdin {
		return newInput(cmp.Or[io.Reader](r.opt.Input, os.Stdin), true), nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r.held.add(f.Close)
	stat, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case stat.Mode().IsRegular():
		return fileInput(f, stat.Size()), nil
	}
	return newInput(f, true), nil
}

// fileInput reads f from its start, and leaves its position alone.
func fileInput(f *os.File, size int64) *input {
	in := newInput(io.NewSectionReader(f, 0, size), false)
	in.file, in.size = f, size
	return in
}

func newInput(r io.Reader, live bool) *input {
	return &input{Reader: bufio.NewReaderSize(r, 1<<16), live: live}
}

// unpacked gunzips in if its contents call for that.
func (in *input) unpacked() (*input, error) {
	if !in.startsWith("\x1f\x8b") {
		return in, nil
	}
	unpacked, err := gzip.NewReader(in)
	if err != nil {
		return nil, fmt.Errorf("damaged gzip data: %w", err)
	}
	return newInput(unpacked, in.live), nil
}

// startsWith looks no further than it must, so that a short line on a pipe is not held up.
func (in *input) startsWith(magic string) bool {
	for n := 1; n <= len(magic); n++ {
		if head, _ := in.Peek(n); !bytes.Equal(head, []byte(magic[:n])) {
			return false
		}
	}
	return true
}

// consumed records that the stream's first n bytes have been read.
func (in *input) consumed(n int) {
	in.offset += int64(n)
	in.size -= int64(n)
}

// spool makes sure that the rest of in lies in a file, for formats that are not read from start to end.
func (rs *resources) spool(in *input) error {
	if in.file != nil {
		return nil
	}
	f, err := rs.temporary()
	if err != nil {
		return err
	}
	in.file, in.offset = f, 0
	in.size, err = io.Copy(f, in)
	return err
}

// temporary returns an empty file that vanishes on release, or with the process.
func (rs *resources) temporary() (*os.File, error) {
	f, err := os.CreateTemp("", "wick-*")
	if err != nil {
		return nil, err
	}
	rs.add(f.Close)
	return f, os.Remove(f.Name())
}

// mapped returns the rest of in, which lies in a file, without copying it.
func (rs *resources) mapped(in *input) ([]byte, error) {
	if in.size <= 0 {
		return nil, nil
	}
	whole, err := mmap.Map(in.file, mmap.RDONLY, 0)
	if err != nil {
		return nil, err
	}
	rs.add(whole.Unmap)
	if in.offset < 0 || in.size > int64(len(whole))-in.offset {
		return nil, errCutShort
	}
	return whole[in.offset:][:in.size], nil
}

var errCutShort = errors.New("the file is cut short")

// readFull fills dst.
func readFull(r io.Reader, dst []byte) error {
	_, err := io.ReadFull(r, dst)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutShort
	}
	return err
}

package methods

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/wickml/wick/internal/dataset"
	"github.com/wickml/wick/internal/vec"
)

// Source is a file of points and how to read it.
type Source struct {
	Path    string
	Options dataset.Options
	Log     io.Writer // hears what was understood of the file
}

// scan passes the file's rows to visit, in blocks.
func (s Source) scan(ctx context.Context, visit func([]dataset.Row) error) (dataset.Info, error) {
	r, err := dataset.Open(s.Path, s.Options)
	if err != nil {
		return dataset.Info{}, err
	}
	for err == nil {
		var rows []dataset.Row
		if rows, err = r.Read(); err == nil {
			err = errors.Join(visit(rows), context.Cause(ctx))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return r.Info(), errors.Join(err, r.Close())
}

// rereadable returns a source that can be scanned twice, and a function to call when done with it.
// A pipe is copied to a temporary file.
func (s Source) rereadable() (Source, func(), error) {
	in := s.Options.Input
	if s.Path != dataset.Stdin {
		if info, err := os.Stat(s.Path); err != nil || info.Mode().IsRegular() || info.IsDir() {
			return s, func() {}, nil // opening the file reports any error
		}
		pipe, err := os.Open(s.Path)
		if err != nil {
			return s, nil, err
		}
		defer pipe.Close() //nolint:errcheck // only read
		in = pipe
	}
	spool, err := os.CreateTemp("", "wick-input-")
	if err != nil {
		return s, nil, err
	}
	remove := func() { _ = os.Remove(spool.Name()) }
	_, err = io.Copy(spool, in)
	if err = errors.Join(err, spool.Close()); err != nil {
		remove()
		return s, nil, err
	}
	s.Path = spool.Name()
	return s, remove, nil
}

// readVectors returns all the vectors of a small file.
func readVectors(ctx context.Context, path string) (xs []vec.Vector, err error) {
	_, err = Source{Path: path}.scan(ctx, func(rows []dataset.Row) error {
		for _, row := range rows {
			xs = append(xs, row.X)
		}
		return nil
	})
	if err == nil && len(xs) == 0 {
		err = fmt.Errorf("%s has no rows", path)
	}
	return xs, err
}

package methods

import (
	"context"
	"errors"
	"io"

	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/math/vec"
)

// Source is a file of points and how to read it.
type Source struct {
	Path    string
	Options dataset.Options
	Log     io.Writer // hears what was understood of the file
}

// scan passes the file's rows to visit, in blocks.
func (s Source) scan(ctx context.Context, visit func([]dataset.Row) error) (dataset.Info, error) {
	s.Options.VectorsOnly = true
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

// readVectors returns all the vectors of a small file.
func readVectors(ctx context.Context, path string, opt dataset.Options) (xs []vec.Vector, err error) {
	_, err = Source{Path: path, Options: opt}.scan(ctx, func(rows []dataset.Row) error {
		xs = append(xs, vectors(rows)...)
		return nil
	})
	return xs, err
}

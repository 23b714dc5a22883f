package dataset

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wickml/wick/internal/math/vec"
)

// shards reads the files of a folder as one, a file at a time.
type shards struct {
	paths   []string
	first   Info
	opt     Options
	current *Reader
	order   []int // where the current file has each of the first one's columns; nil if alike
}

// openFolder reads MNIST's files, or else files of one kind in the order of their names.
func (r *Reader) openFolder(dir string) (source, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	s := &shards{opt: r.opt}
	var kinds, others []string
	for _, entry := range entries {
		name := entry.Name()
		switch kind := strings.ToLower(filepath.Ext(strings.TrimSuffix(name, ".gz"))); {
		case idxName.MatchString(name) && !entry.IsDir():
			return r.openIDXFolder(dir, entries)
		case name[0] == '.' || name[0] == '_' || kind == ".md": // Spark's markers, or a README
			others = append(others, name)
		case entry.IsDir():
			return nil, fmt.Errorf("it has the folder %s within it; name the files themselves", Quote(name))
		default:
			s.paths, kinds = append(s.paths, filepath.Join(dir, name)), append(kinds, kind)
		}
	}
	if slices.Sort(kinds); len(slices.Compact(kinds)) != 1 {
		return nil, fmt.Errorf("a folder must hold files of one kind, and this has %s", Count(len(slices.Compact(kinds)), "kind"))
	}
	r.held.add(func() error { return s.current.Close() })
	s.current = new(Reader)
	files := Count(len(s.paths), "file")
	if err := s.next(); err != nil {
		return nil, err
	}
	s.first, r.opt, r.indexed = s.current.Info(), s.current.opt, s.current.indexed
	name := r.info.Name
	r.info = s.current.Info()
	r.info.Name, r.info.Format = name, files+" of "+s.first.Format
	if others != nil {
		r.info.note("files left out: %s", List(others))
	}
	return s, nil
}

func (s *shards) next() error {
	if err := s.current.Close(); err != nil {
		return err
	}
	next, err := open(s.paths[0], &Reader{opt: s.opt})
	if err != nil {
		return err
	}
	s.current, s.paths, s.order = next, s.paths[1:], nil
	columns := next.info.Columns
	if s.first.Name == "" || slices.Equal(columns, s.first.Columns) {
		return nil
	}
	for _, name := range s.first.Columns {
		s.order = append(s.order, slices.Index(columns, name))
	}
	if len(columns) != len(s.order) || slices.Contains(s.order, -1) {
		return fmt.Errorf("%s has numbers in %s, and %s in %s", next.info.Name, List(columns), s.first.Name, List(s.first.Columns))
	}
	return nil
}

func (s *shards) read() ([]Row, error) {
	rows, err := s.current.source.read()
	if errors.Is(err, io.EOF) && len(s.paths) > 0 {
		return nil, s.next()
	} else if err != nil && !errors.Is(err, io.EOF) {
		err = s.current.named(err)
	}
	x := make([]float32, len(s.order))
	for i := range rows {
		row := &rows[i]
		if row.file = s.current.info.Name; s.order != nil && row.X.Len() == len(x) {
			row.X.CopyTo(x)
			row.X = vec.Vector{Floats: make([]float32, len(x))}
			for j, from := range s.order {
				row.X.Floats[j] = x[from]
			}
		}
	}
	return rows, err
}

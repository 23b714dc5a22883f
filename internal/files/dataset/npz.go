package dataset

import (
	"archive/zip"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
)

// npz is a zip file of NPY arrays.
type npz struct {
	*Reader
	in      *input
	names   []string
	members []*zip.File
}

func (r *Reader) openNPZ(in *input) (source, error) {
	r.info.Format = "NPZ"
	if err := r.held.spool(in); err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(in.file, in.size)
	if err != nil {
		return nil, fmt.Errorf("the file is cut short or damaged: %w", err)
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	z := npz{Reader: r, in: in}
	for _, member := range archive.File {
		if name, ok := strings.CutSuffix(member.Name, ".npy"); ok {
			z.names, z.members = append(z.names, name), append(z.members, member)
		}
	}
	if len(z.names) == 0 {
		return nil, errors.New("this is a zip file or a spreadsheet, not an NPZ file; unpack it, or save it as CSV")
	}
	if slices.Contains(z.names, "format") && slices.Contains(z.names, "shape") && slices.Contains(z.names, "data") {
		return z.openSparse()
	}
	parts, err := z.parts()
	if err != nil {
		return nil, err
	}
	var sources chain
	var labels []string
	unused := slices.Clone(z.names)
	for _, part := range parts {
		s, err := z.open(part)
		if err != nil {
			return nil, err
		}
		sources = append(sources, s)
		if part.y >= 0 {
			labels = append(labels, z.names[part.y])
			r.info.Labels = "array " + List(labels)
		}
		if part.id >= 0 {
			r.info.IDs = "array " + Quote(z.names[part.id])
		}
		if part.x >= 0 {
			r.info.note("vectors: array %s", Quote(z.names[part.x]))
		}
		if part.note >= 0 {
			r.info.note("notes: array %s", Quote(z.names[part.note]))
		}
		for _, used := range []int{part.x, part.y, part.id, part.note} {
			unused = slices.DeleteFunc(unused, func(name string) bool { return used >= 0 && name == z.names[used] })
		}
	}
	if len(unused) > 0 {
		r.info.note("arrays left out: %s", List(unused))
	}
	if len(sources) == 1 {
		return sources[0], nil
	}
	return &sources, nil
}

// npzPart is the arrays of points, labels, ids and notes that go together; -1 where there is none.
type npzPart struct{ x, y, id, note int }

func (z npz) parts() ([]npzPart, error) {
	roles, err := z.findRoles(z.names, "array")
	if err != nil {
		return nil, err
	}
	part := npzPart{roles.vector, roles.label, roles.id, roles.note}
	named := func(names ...string) int { return findName(z.names, names) }
	switch {
	case z.labelsOnly:
		if part.x, part.note = -1, -1; part.y < 0 && len(z.names) == 1 {
			part.y = 0
		}
		if part.y < 0 {
			return nil, fmt.Errorf("none of the arrays %s is called y; name the labels with --label-column", List(z.names))
		}
	case part.x >= 0:
	case named("xtrain") >= 0 && named("xtest") >= 0: // as Keras ships its data sets
		return []npzPart{{named("xtrain"), named("ytrain"), -1, -1}, {named("xtest"), named("ytest"), -1, -1}}, nil
	case part.note >= 0 && named("data", "images", "arr0") < 0:
	case len(z.names) == 1:
		part.x = 0
	default:
		if part.x = named("data", "images", "arr0"); part.x < 0 {
			return nil, fmt.Errorf("none of the arrays %s is called X; name the points with --vector-column", List(z.names))
		}
		if part.y < 0 && len(z.names) == 2 {
			part.y = named("arr1")
		}
	}
	return []npzPart{part}, nil
}

func (z npz) open(part npzPart) (source, error) {
	s := new(arrayRows)
	err := z.use(part.x, func(a *array) (err error) {
		s, err = z.newArrayRows(a)
		return err
	})
	if err == nil {
		err = z.use(part.note, func(a *array) error {
			if part.x < 0 && len(a.shape) > 0 {
				s.rows = a.shape[0]
			}
			return s.attach(&s.notes, a, "text")
		})
	}
	if err == nil {
		err = z.use(part.y, func(a *array) error {
			if z.labelsOnly && len(a.shape) > 0 {
				s.rows = a.shape[0]
			}
			err := s.attach(&s.labels, a, "label")
			z.markUnlabelled(a.dtype, s.labels)
			return err
		})
	}
	if err == nil {
		err = z.use(part.id, func(a *array) error { return s.attach(&s.ids, a, "id") })
	}
	if err == nil && part.x < 0 {
		return &labelRows{labels: s.labels, ids: s.ids, notes: s.notes}, nil
	}
	return s, err
}

// use opens array i, if there is one, and names it in any error.
func (z npz) use(i int, f func(*array) error) error {
	if i < 0 {
		return nil
	}
	a, err := z.array(z.members[i])
	if err == nil {
		err = f(a)
	}
	if err != nil {
		return fmt.Errorf("array %s: %w", Quote(z.names[i]), err)
	}
	return nil
}

func (z npz) array(member *zip.File) (*array, error) {
	data, err := member.Open()
	if err != nil {
		return nil, err
	}
	z.held.add(data.Close)
	in := newInput(data, false)
	if member.Method == zip.Store {
		in.file, in.size = z.in.file, int64(member.CompressedSize64)
		if in.offset, err = member.DataOffset(); err != nil {
			return nil, err
		}
	}
	a, err := readNPYHeader(in)
	if err == nil && member.Method == zip.Store {
		a.crc = &member.CRC32
	}
	return a, err
}

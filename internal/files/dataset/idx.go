package dataset

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var idxTypes = map[byte]dtype{
	0x08: dtypeByte,
	0x09: {kind: 'i', size: 1},
	0x0b: {kind: 'i', size: 2, bigEndian: true},
	0x0c: {kind: 'i', size: 4, bigEndian: true},
	0x0d: {kind: 'f', size: 4, bigEndian: true},
	0x0e: {kind: 'f', size: 8, bigEndian: true},
}

// readIDXHeader reads two zero bytes, a type, a number of dimensions, and a big-endian size for each.
func readIDXHeader(in *input) (*array, error) {
	var magic [4]byte
	if err := readFull(in, magic[:]); err != nil {
		return nil, err
	}
	t, ok := idxTypes[magic[2]]
	if !ok || magic[0] != 0 || magic[1] != 0 {
		return nil, fmt.Errorf("not an IDX file: it starts with %q", magic[:])
	}
	sizes := make([]byte, 4*int(magic[3]))
	if err := readFull(in, sizes); err != nil {
		return nil, err
	}
	in.consumed(len(magic) + len(sizes))
	a := &array{dtype: t, data: in}
	for size := range slices.Chunk(sizes, 4) {
		a.shape = append(a.shape, int(binary.BigEndian.Uint32(size)))
	}
	return a, nil
}

func (r *Reader) openIDX(in *input) (source, error) {
	r.info.Format = "IDX"
	if !r.labelsOnly {
		return r.openIDXImages(in)
	}
	a, err := readIDXHeader(in)
	if err != nil {
		return nil, err
	}
	r.info.Labels = "the array"
	labels, err := a.column()
	return &labelRows{labels: labels}, err
}

func (r *Reader) openIDXImages(in *input) (*arrayRows, error) {
	a, err := readIDXHeader(in)
	if err != nil {
		return nil, err
	}
	if err := r.refuseColumnFlags(); err != nil {
		return nil, err
	}
	if len(a.shape) == 1 {
		return nil, errors.New("this IDX file holds labels, not images; pass it with --labels")
	}
	return r.newArrayRows(a)
}

func (s *arrayRows) attachIDXLabels(in *input) error {
	a, err := readIDXHeader(in)
	if err != nil {
		return err
	}
	return s.attach(&s.labels, a, "label")
}

var idxName = regexp.MustCompile(`^(.*)(train|t10k|test)-(images|labels)[-.]idx\d-ubyte(\.gz)?$`)

// openIDXFolder reads MNIST's files, or those of a set laid out like it: the training images, then the test images.
func (r *Reader) openIDXFolder(dir string, entries []os.DirEntry) (source, error) {
	paths, sets := map[string]string{}, []string{}
	for _, entry := range entries {
		if m := idxName.FindStringSubmatch(entry.Name()); m != nil && !entry.IsDir() {
			paths[strings.Replace(m[2], "t10k", "test", 1)+"-"+m[3]] = filepath.Join(dir, entry.Name())
			sets = append(sets, m[1])
		}
	}
	if sets = slices.Compact(sets); len(sets) > 1 {
		return nil, fmt.Errorf("the folder holds several data sets (%s); name one file of images, and its labels with --labels", List(sets))
	}
	var parts chain
	for _, split := range []string{"train", "test"} {
		images, labels := paths[split+"-images"], paths[split+"-labels"]
		if images == "" && labels == "" {
			continue
		}
		if images == "" || labels == "" {
			return nil, fmt.Errorf("%s lacks its other half: images and labels come in pairs", filepath.Base(images+labels))
		}
		var part *arrayRows
		in, err := r.openInput(images)
		if err == nil {
			part, err = r.openIDXImages(in)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", filepath.Base(images), err)
		}
		if in, err = r.openInput(labels); err == nil {
			err = part.attachIDXLabels(in)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", filepath.Base(labels), err)
		}
		parts = append(parts, part)
	}
	r.info.Format, r.info.Labels = "IDX", "the label files"
	return &parts, nil
}

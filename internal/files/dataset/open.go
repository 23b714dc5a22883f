package dataset

import (
	"errors"
	"os"
)

// Open starts to read the points at path: a file, a folder of files of one kind, or [Stdin].
// The format is told from the contents.
func Open(path string, opt Options) (*Reader, error) {
	if path == Stdin && opt.Labels == Stdin {
		return nil, errors.New("standard input cannot hold both the points and the labels")
	}
	r, err := open(path, &Reader{opt: opt})
	if err != nil || opt.Labels == "" {
		return r, err
	}
	if err := r.useLabelFile(opt); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// OpenLabels starts to read [Options.Labels] by itself. Its rows have no X.
func OpenLabels(opt Options) (*Reader, error) {
	return open(opt.Labels, &Reader{opt: opt, labelsOnly: true, alone: true})
}

func open(path string, r *Reader) (*Reader, error) {
	r.path, r.info = path, Info{Name: path}
	if path == Stdin {
		r.info.Name = "standard input"
	}
	if !r.opt.Quantities {
		r.info.Classes = map[string]int{}
	}
	if !r.labelsOnly {
		r.info.Width = r.opt.Features
	}
	var err error
	if r.source, err = r.openFormat(); err != nil {
		return nil, errors.Join(r.named(err), r.Close())
	}
	return r, nil
}

func (r *Reader) openFormat() (source, error) {
	if stat, err := os.Stat(r.path); err == nil && stat.IsDir() && r.path != Stdin && !r.labelsOnly {
		return r.openFolder(r.path)
	}
	in, err := r.openInput(r.path)
	switch {
	case err != nil:
		return nil, err
	case in.startsWith(npyMagic):
		return r.openNPY(in)
	case in.startsWith("PK\x03\x04"), in.startsWith("PK\x05\x06"):
		return r.openNPZ(in)
	case in.startsWith("PAR1\x15"):
		return r.openParquet(in)
	case in.startsWith("\x00\x00"):
		return r.openIDX(in)
	}
	return r.openText(in)
}

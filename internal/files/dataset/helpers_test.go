package dataset

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func write(t testing.TB, name, contents string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func gzipped(contents string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(contents))
	_ = w.Close()
	return b.String()
}

// npy returns an NPY file. Its data is in the byte order that descr names.
func npy(descr, shape string, fortran bool, data any) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", descr, map[bool]string{true: "True", false: "False"}[fortran], shape)
	var order binary.ByteOrder = binary.LittleEndian
	if descr[0] == '>' {
		order = binary.BigEndian
	}
	file, err := binary.Append(append(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header))), header...), order, data)
	if err != nil {
		panic(err)
	}
	return string(file)
}

func idx(data []byte, shape ...uint32) string {
	file, _ := binary.Append([]byte{0, 0, 8, byte(len(shape))}, binary.BigEndian, shape)
	return string(append(file, data...))
}

// outcome is what came of loading a file.
type outcome struct {
	rows string // such as "a/cat[1 2] b/[3 4]"
	info string
	bad  []string
	err  error
}

func loadPath(t testing.TB, path string, opt Options) (o outcome) {
	t.Helper()
	opt.OnBadRow = func(bad *RowError) { o.bad = append(o.bad, strings.TrimPrefix(bad.Error(), bad.File)) }
	set, err := Load(path, opt)
	if o.err = err; err != nil {
		return o
	}
	rows := make([]string, set.Len())
	for i := range rows {
		x := make([]float32, set.Info.Width)
		set.X(i).CopyTo(x)
		rows[i] = fmt.Sprintf("%s/%s%v", set.AppendID(nil, i), set.Label(i), x)
	}
	o.rows, o.info = strings.Join(rows, " "), set.Info.String()
	if err := set.Close(); err != nil {
		t.Error(err)
	}
	return o
}

// A reading is a file and what must come of it.
type reading struct {
	name, file string
	labels     string // the contents of a labels file
	opt        Options
	rows       string
	says       string   // part of the description
	bad        []string // part of each bad row's report
	refusal    string   // part of the error
}

// check reads each file from a path, and gzipped from standard input.
func check(t *testing.T, readings []reading) {
	t.Helper()
	for _, r := range readings {
		t.Run(r.name, func(t *testing.T) {
			if r.labels != "" {
				r.opt.Labels = write(t, "labels", r.labels)
			}
			r.compare(t, loadPath(t, write(t, "data", r.file), r.opt))
			r.opt.Input = strings.NewReader(gzipped(r.file))
			r.compare(t, loadPath(t, Stdin, r.opt))
		})
	}
}

func (r reading) compare(t *testing.T, got outcome) {
	t.Helper()
	if r.refusal != "" || got.err != nil {
		if got.err == nil || r.refusal == "" || !strings.Contains(got.err.Error(), r.refusal) {
			t.Fatalf("error = %v, want %q; rows: %s", got.err, r.refusal, got.rows)
		}
		return
	}
	if got.rows != r.rows {
		t.Errorf("rows = %s\n  want %s\n%s", got.rows, r.rows, got.info)
	}
	if !strings.Contains(got.info, r.says) {
		t.Errorf("description lacks %q:\n%s", r.says, got.info)
	}
	if len(got.bad) != len(r.bad) {
		t.Fatalf("bad rows = %q, want %q", got.bad, r.bad)
	}
	for i, want := range r.bad {
		if !strings.Contains(got.bad[i], want) {
			t.Errorf("bad row = %q, want %q", got.bad[i], want)
		}
	}
}

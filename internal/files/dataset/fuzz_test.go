package dataset

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"unicode/utf8"

	"github.com/wickml/wick/internal/math/vec"
)

// FuzzRead checks that no file makes a reader panic, hang, or give a row that breaks its promises.
func FuzzRead(f *testing.F) {
	paths, _ := filepath.Glob("testdata/written/*")
	for _, path := range paths {
		contents, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(contents, false)
	}
	for _, seed := range []string{
		"id,label\na,cat\n", "cat\n\ndog\n", ",label\n1,a\n", "Title\n\n1;2,5;\"a\nb\"\n", "0,1\n1,2\n", "1 1:2\n", "[1,2]\n",
		"text,job,n\n\"a, b\",x,?\nc d e,y,$2\n", "[{\"a\":{\"b\":1},\"text\":\"c\"}]", "@relation r\n@attribute a real\n@data\n1\n", "1 2\nw 1 2\n",
		idx([]byte{1, 2, 3, 4}, 1, 2, 2), idx([]byte{1}, 1), npy("<f4", "1, 2, 2", true, []float32{1, 2, 3, 4}), npy("<U1", "1,", false, []rune{'a'}),
	} {
		f.Add([]byte(seed), false)
		f.Add([]byte(seed), true)
	}
	f.Fuzz(func(t *testing.T, file []byte, labelsOnly bool) {
		opt := Options{Input: bytes.NewReader(file), OnBadRow: func(*RowError) {}}
		r, err := open(Stdin, &Reader{opt: opt, labelsOnly: labelsOnly})
		if err != nil {
			return
		}
		defer r.Close() //nolint:errcheck // only read from
		for rows, err := r.Read(); err == nil && r.info.Rows*r.info.Width < 1<<22; rows, err = r.Read() {
			for _, row := range rows {
				sound := (row.X.Len() == r.info.Width || row.X.Len() == 0) && (labelsOnly || row.X.Len()+len(row.Fields)+len(row.Note) > 0) && (r.info.Gaps || vec.Finite(row.X.Floats))
				if !sound || row.ID == "" || !utf8.ValidString(row.ID+row.Label+row.Source+row.Note) {
					t.Fatalf("row %+v of %v", row, r.Info())
				}
			}
		}
	})
}

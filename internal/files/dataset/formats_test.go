package dataset

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/wickml/wick/online"
)

// testdata/make.py wrote these files with the libraries that users write theirs with.
func TestFilesWrittenByPython(t *testing.T) {
	paths, _ := filepath.Glob("testdata/written/*")
	if len(paths) < 25 {
		t.Fatalf("only %d files", len(paths))
	}
	var readings []reading
	for _, path := range paths {
		var rows []string
		for i := range 12 {
			id, x := strconv.Itoa(i), make([]float32, 6)
			if strings.HasPrefix(filepath.Base(path), "ids-") {
				id = "a" + id
			}
			for j := range x {
				x[j] = float32((7*i+3*j)%11)/4 - 0.875
			}
			rows = append(rows, fmt.Sprintf("%s/%d%v", id, i%3, x))
		}
		want := reading{name: filepath.Base(path), rows: strings.Join(rows, " ")}
		if strings.HasSuffix(path, ".gz") {
			want.compare(t, loadPath(t, path, Options{}))
			continue
		}
		contents, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		want.file = string(contents)
		readings = append(readings, want)
	}
	check(t, readings)
}

func TestParquetBadRows(t *testing.T) {
	contents, err := os.ReadFile("testdata/bad-rows.parquet")
	if err != nil {
		t.Fatal(err)
	}
	check(t, []reading{
		{name: "nulls and widths", file: string(contents), rows: "0/a[1 2] 4/[3 4]",
			bad: []string{"row 1: the vector is empty", "row 2: the vector is empty", "row 3: value 2 of 2 is missing", "row 5: the vector has 1 value, not 2"}},
		{name: "cut short", file: string(contents[:len(contents)/2]), refusal: "cut short"},
		{name: "text for vectors", file: string(contents), opt: Options{VectorColumn: "label"}, refusal: "cannot be used so"},
	})
}

func TestJSONLines(t *testing.T) {
	check(t, []reading{
		{name: "the wire's form", file: `{"id": 9007199254740993, "x": "AQI=", "dtype": "u8", "label": "cat"}`, rows: "9007199254740993/cat[1 2]"},
		{name: "other names", file: "\ufeff{\"ID\":\"a\",\"Embedding\":[1,2.5],\"model\":\"m\"}\r\n\r\n{\"id\":\"b\",\"embedding\":[3,4],\"class\":\"dog\"}", rows: "a/[1 2.5] b/dog[3 4]", says: `categories or text: "model"`},
		{name: "named by flags", file: `{"k":"a","v":[1],"q":"cat"}`, opt: Options{IDColumn: "k", VectorColumn: "v", LabelColumn: "q"}, rows: "a/cat[1]"},
		{name: "bare lists", file: "[1, 2]\n[3, 4]\n", rows: "0/[1 2] 1/[3 4]"},
		{name: "bad rows", file: "{\"x\":[1,2]}\n{\"x\":[null,1]}\n{\"x\":[NaN,1]}\n{\"x\":[1,\n{\"x\":[1]}\n{}\n{\"x\":[3,4]}\n", rows: "0/[1 2] 6/[3 4]",
			bad: []string{":2: x[0] is null", ":3: x[0] is NaN", ":4: malformed JSON", ":5: the vector has 1 value", ":6: x is missing"}},
		{name: "a vector by another name", file: `{"v":[1,2]}`, rows: "0/[1 2]"},
		{name: "one array", file: `[{"x":[1]}]`, rows: "0/[1]"},
		{name: "Python's repr", file: `{'x': [1]}`, refusal: "line 1: malformed JSON"},
	})
	late := strings.Repeat("{\"x\":[1]}\n", 2*headLines) + `{"x":[2],"Label":"cat"}`
	if got := loadPath(t, write(t, "late", late), Options{}); !strings.HasSuffix(got.rows, "/cat[2]") {
		t.Errorf("a label that first comes late is lost: %v", got.info)
	}
}

func TestLIBSVM(t *testing.T) {
	const file = "1 1:5 3:7\n0 2:1\n"
	check(t, []reading{
		{name: "declared width", file: file, opt: Options{Features: 4}, rows: "0/1[5 0 7 0] 1/0[0 1 0 0]", says: "indexes start at 1"},
		{name: "declared base", file: file, opt: Options{Features: 4, ZeroBased: true}, rows: "0/1[0 5 0 7] 1/0[0 0 1 0]", says: "indexes start at 0"},
		{name: "the model's width", file: file, opt: Options{ExpectedWidth: 4}, rows: "0/1[5 0 7 0] 1/0[0 1 0 0]"},
		{name: "found width", file: file, rows: "0/1[5 0 7] 1/0[0 1 0]", says: "from the highest index"},
		{name: "a late index 0", file: "1 1:5\n0 0:1\n", rows: "0/1[0 5] 1/0[1 0]", says: "indexes start at 0"},
		{name: "plus and minus one", file: "-1\n+1 1:5 # a comment\n2:1\n", rows: "0/-1[0 0] 1/1[5 0] 2/[0 1]", says: "-1 is a class"},
		{name: "bad rows", file: "1 1:5\n1 3:1\n1 2:1 1:1\n1 1:x\n1,2 1:1\n", opt: Options{Features: 2}, rows: "0/1[5 0]",
			bad: []string{":2: index 3 is beyond", ":3: index 1 follows 2", `:4: "1:x"`, ":5: \"1,2\" is several labels"}},
		{name: "too wide", file: "1 999999999:1\n", refusal: "reduce sparse data"},
	})
}

func TestLabelSpellings(t *testing.T) {
	const want = "0/[1] 1/[1] 2/[1] 3/0[1] 4/1[1] 5/1[1] 6/1[1] 7/NA[1] 8/-1[1]"
	table := "f,label\n1,\n1, \n1,\"\"\n1,0\n1,1\n1,1.0\n1,\"1\"\n1,NA\n1,-1\n"
	lines := "{\"x\":[1]}\n"
	for _, label := range []string{`null`, `""`, `0`, `1`, `1.0`, `"1"`, `"NA"`, `-1`} {
		lines += `{"x":[1],"label":` + label + "}\n"
	}
	check(t, []reading{
		{name: "CSV", file: table, rows: want, says: "-1 is a class here"},
		{name: "JSON Lines", file: lines, rows: want, says: "-1 is a class here"},
		{name: "-1 as told", file: table, opt: Options{MinusOne: "unlabelled"}, rows: strings.Replace(want, "/-1", "/", 1)},
		{name: "numbers that are names", file: "f,label\n1,007\n1,1.10\n1,1e3\n", rows: "0/007[1] 1/1.10[1] 2/1e3[1]"},
		{name: "accents", file: "f,label\n1,café\n1,cafe\u0301\n", rows: "0/café[1] 1/café[1]"},
		{name: "letter case", file: "f,label\n1,Cat\n1,cat\n", rows: "0/Cat[1] 1/cat[1]", says: "differ only in letter case"},
		{name: "letter case, as told", file: "f,label\n1,Cat\n1,cat\n", opt: Options{FoldCase: true}, rows: "0/cat[1] 1/cat[1]"},
	})
}

func TestLabelFiles(t *testing.T) {
	const withIDs, without, indexed = "id,f\na,1\nb,2\nc,3\n", "f\n1\n2\n3\n", ",f\n5,1\n3,2\n9,3\n"
	check(t, []reading{
		{name: "by id", file: withIDs, labels: "label;id\ndog;c\ncat;a\nant;z\n", rows: "a/cat[1] b/[2] c/dog[3]", says: `no row has the id of 1 label, the first being "z"`},
		{name: "the last one counts", file: withIDs, labels: "{\"id\":\"a\",\"label\":\"cat\"}\n{\"id\":\"a\",\"label\":\"dog\"}", rows: "a/dog[1] b/[2] c/[3]"},
		{name: "no header", file: withIDs, labels: "c,dog\na,cat\n", rows: "a/cat[1] b/[2] c/dog[3]"},
		{name: "other names", file: without, labels: "ticket,queue\n2,dog\n0,cat\n", rows: "0/cat[1] 1/[2] 2/dog[3]"},
		{name: "they replace the file's own", file: "id,f,label\na,1,7\nb,2,8\n", labels: "id,label\nb,dog\n", rows: "a/[1] b/dog[2]", says: "its own labels"},
		{name: "row by row", file: withIDs, labels: "grey soil\n\ndog\n\n", rows: "a/grey soil[1] b/[2] c/dog[3]", says: "row by row"},
		{name: "row by row past a bad row", file: "f\n1\nx\n3\n", labels: "label\na\nb\nc\n", rows: "0/a[1] 2/c[3]", bad: []string{":3: "}},
		{name: "an array", file: without, labels: npy("<i4", "3,", false, []int32{0, -1, 2}), rows: "0/0[1] 1/[2] 2/2[3]"},
		{name: "an NPZ file", file: withIDs, labels: npzOf("id", npy("|S1", "1,", false, []byte("b")), "y", npy("<i8", "1,", false, []int64{4})), rows: "a/[1] b/4[2] c/[3]"},
		{name: "a label too few", file: without, labels: "cat\ndog\n", refusal: "3 points, but"},
		{name: "an unknown header", file: without, labels: "kind\na\nb\nc\n", refusal: `if "kind" is a header`},
		{name: "two pandas indexes", file: indexed, labels: ",label\n9,dog\n5,cat\n", rows: "0/cat[1] 1/[2] 2/dog[3]"},
		{name: "an index that counts", file: withIDs, labels: ",0\n0,x\n1,y\n2,z\n", rows: "a/x[1] b/y[2] c/z[3]"},
		{name: "one pandas index", file: without, labels: ",label\n2,a\n0,b\n1,c\n", refusal: "index that the points lack"},
	})
}

func TestAnArraysRuleForMinusOneStaysWithIt(t *testing.T) {
	file := npzOf("X", npy("|u1", "2, 1", false, []uint8{1, 2}), "y", npy("<i8", "2,", false, []int64{0, -1}))
	check(t, []reading{{name: "labels in CSV", file: file, labels: "label\n-1\n0\n", rows: "0/-1[1] 1/0[2]"}})
}

func TestAnyFileOfPointsServesForItsLabels(t *testing.T) {
	points := write(t, "points.csv", "id,f\na2,1\nz,2\n")
	paths, _ := filepath.Glob("testdata/written/ids-*")
	for _, path := range paths {
		reading{rows: "a2/2[1] z/[2]"}.compare(t, loadPath(t, points, Options{Labels: path}))
	}
}

func TestFirstBadRowEndsAStrictReading(t *testing.T) {
	_, err := Load(write(t, "data.csv", "a,b\n1,2\n3,x\n5,6\n"), Options{})
	if bad, ok := errors.AsType[*RowError](err); !ok || bad.Line != 3 || !strings.HasSuffix(bad.File, "data.csv") {
		t.Errorf("error = %v", err)
	}
}

func TestRowsOfAPipeAreNotHeldUp(t *testing.T) {
	for _, lines := range [][2]string{{"{\"x\":[1]}\n", "{\"x\":[2]}\n"}, {"id,f\na,1\n", "b,2\n"}} {
		t.Run(lines[1][:1], func(t *testing.T) {
			t.Parallel()
			in, out := io.Pipe()
			go fmt.Fprint(out, lines[0])
			r, err := Open(Stdin, Options{Input: in})
			if err != nil {
				t.Fatal(err)
			}
			for want := range byte(2) {
				if rows, err := r.Read(); err != nil || len(rows) != 1 || rows[0].X.Bytes[0] != want+1 {
					t.Fatalf("read %v, %v", rows, err)
				}
				go fmt.Fprint(out, lines[1])
			}
			if err := errors.Join(out.Close(), r.Close()); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestPredictionsStayText(t *testing.T) {
	var out strings.Builder
	w := NewPredictionWriter(&out)
	w.Write("a", "-1", 1)
	w.Write("=1+1", "@home", 0.97654)
	w.Write("x,\"y\"", "", 0)
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	if want := "id,label,confidence\na,-1,1.0000\n'=1+1,'@home,0.9765\n\"x,\"\"y\"\"\",,0.0000\n"; out.String() != want {
		t.Errorf("wrote\n%s\nwant\n%s", out.String(), want)
	}
	check(t, []reading{{name: "read back", file: "id,f\na,1\n=1+1,2\n", labels: out.String(), rows: "a/-1[1] =1+1/@home[2]"}})
}

func TestLongNotesAreCutToWhatALearnerTakes(t *testing.T) {
	set, err := Load(write(t, "data.csv", "text,f\n"+strings.Repeat("é", online.MaxNoteLength)+",1\n"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if note := set.Note(0); len(note) > online.MaxNoteLength || len(note) < online.MaxNoteLength-1 || !strings.HasSuffix(note, "é…") {
		t.Errorf("the note has %d bytes", len(note))
	}
	if err := set.Close(); err != nil {
		t.Error(err)
	}
}

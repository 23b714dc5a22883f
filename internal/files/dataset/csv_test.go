package dataset

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const clean = "id,f1,f2,label\na,1.5,-2,cat\nb,0.25,4000,dog\nc,5,6,\n"
	utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	var readings []reading
	for name, file := range map[string]string{
		"clean":               clean,
		"BOM and CRLF":        "\ufeff" + replace("\n", "\r\n"),
		"CR":                  replace("\n", "\r"),
		"UTF-16":              utf16,
		"no final newline":    strings.TrimSpace(clean),
		"tabs":                replace(",", "\t"),
		"bars":                replace(",", "|"),
		"decimal commas":      replace(",", ";", ".", ","),
		"separator line":      "sep=;\n" + replace(",", ";"),
		"spaces":              replace(",", " , "),
		"trailing separators": replace("\n", ",\n"),
		"letter case":         replace("id", "ID", "label", " Label"),
		"empty rows":          replace("\n", "\n\n,,,\n  \n"),
		"title":               "Export of 3 rows, from May\n\n" + clean,
		"padded title":        "Export,,,\nRows,3,,\n" + clean,
		"two header rows":     "Details,Values,,\n" + clean,
		"comments":            "# made today\n" + replace("\nb", "\n# checked\nb"),
		"joined files":        replace("\nb", "\nid,f1,f2,label\nb"),
		"other spellings":     replace("1.5", "+1.50", "-2", "−2", "0.25", ".25", "4000", "4E+03"),
		"all quoted":          "\"id\",\"f1\",\"f2\",\"label\"\n\"a\",\"1.5\",\"-2\",\"cat\"\n\"b\",\"0.25\",\"4000\",\"dog\"\n\"c\",\"5\",\"6\",\"\"\n",
		"text column":         "id,who,f1,f2,label\na,\"Doe, J\nsaid \"\"hi\"\"\",1.5,-2,cat\nb,5\" disk,0.25,4000,dog\nc,x;y,5,6,\n",
		"vector in a cell":    "id,embedding,tokens,label\na,\"[1.5, -2]\",7,cat\nb,[0.25 4000],8,dog\nc,\"array([5., 6.], dtype=float32)\",9,\n",
	} {
		readings = append(readings, reading{name: name, file: file, rows: "a/cat[1.5 -2] b/dog[0.25 4000] c/[5 6]"})
	}
	check(t, readings)
}

func TestColumnRoles(t *testing.T) {
	check(t, []reading{
		{name: "Kaggle's layout behind a BOM", file: "\ufefflabel,pixel0,pixel1\r\n5,0,255\r\n0,12,0\r\n", rows: "0/5[0 255] 1/0[12 0]", says: `labels: column "label"`},
		{name: "Kaggle's layout without its header", file: "\ufeff5,0,255\r\n0,12,0\r\n", rows: "0/5[0 255] 1/0[12 0]", says: "column 1 is taken for the labels"},
		{name: "pandas index and a vector", file: ",label,embedding\n0,cat,\"[1.0, 2.0]\"\n", rows: "0/cat[1 2]", says: "pandas index"},
		{name: "pandas index and features", file: ",0,1,label\n7,0.5,1,cat\n3,2,3,dog\n", rows: "0/cat[0.5 1] 1/dog[2 3]"},
		{name: "numbered columns", file: "0,1\n0.5,1\n2,3.5\n", rows: "0/[0.5 1] 1/[2 3.5]"},
		{name: "numbered columns or a row", file: "0,1\n500,1\n200,300\n", refusal: "--header yes or --header no"},
		{name: "a row, as told", file: "0,1\n500,1\n", opt: Options{Header: "no", LabelColumn: "none"}, rows: "0/[0 1] 1/[500 1]"},
		{name: "no header, text last", file: "1.5,2,cat\n3,4,dog\n", rows: "0/cat[1.5 2] 1/dog[3 4]"},
		{name: "no header, id and label", file: "a,1.5,2,cat\nb,3,4,dog\n", rows: "a/cat[1.5 2] b/dog[3 4]"},
		{name: "no header, one class number last", file: "1.5,2.5,0\n3.5,4.5,0\n", rows: "0/0[1.5 2.5] 1/0[3.5 4.5]"},
		{name: "no header, no labels", file: "1.5 2.5\n3.5  4.5\n", rows: "0/[1.5 2.5] 1/[3.5 4.5]", says: "labels: none"},
		{name: "no header, either end", file: "1,7,0\n0,8,1\n", refusal: "column 1 or 3"},
		{name: "no header, as told", file: "1,7,0\n0,8,1\n", opt: Options{LabelColumn: "3"}, rows: "0/0[1 7] 1/1[0 8]"},
		{name: "no header, a class like a column's name", file: "1.5,2.5,clutter\n3.5,4.5,target\n", rows: "0/clutter[1.5 2.5] 1/target[3.5 4.5]"},
		{name: "coordinates", file: "x,y\n1,2\n3,4\n", rows: "0/[1 2] 1/[3 4]"},
		{name: "coordinates and a label", file: "x,y,label\n1,2,a\n", rows: "0/a[1 2]"},
		{name: "y as the label", file: "x1,x2,y\n1,2,1\n", rows: "0/1[1 2]"},
		{name: "text is named", file: "f1,species,f2\n1,cat,2\n", rows: "0/[1 2]", says: `categories or text: "species"`},
		{name: "named by flags", file: "Key,f1,Species,age\nk,1,cat,2\n", opt: Options{IDColumn: "key", LabelColumn: "species", SkipColumns: []string{"age"}}, rows: "k/cat[1]"},
		{name: "ids and labels are no features", file: "ticket_id,f1,label,target\n9,1,a,0\n", rows: "0/a[1]", says: `like labels, unless --use-columns names them: "target"`},
		{name: "truth values", file: "f1,f2\nTrue,false\n", rows: "0/[1 0]"},
		{name: "an id with a hash", file: "id,f1\n#1,2\n", rows: "#1/[2]"},
		{name: "no such column", file: "f1,f2\n1,2\n", opt: Options{LabelColumn: "kind"}, refusal: `no column "kind"`},
		{name: "two label columns", file: "label,f1,label\na,1,b\n", refusal: "two columns are called"},
		{name: "two vector columns", file: "a,b\n[1 2],[3 4]\n", refusal: "--vector-column"},
		{name: "labels for points", file: "id,label\na,cat\n", refusal: "pass it with --labels"},
	})
}

func TestBadRowsAreNamed(t *testing.T) {
	check(t, []reading{
		{
			name: "cells", rows: "a/x[1 2] b/x[NaN 2] c/x[NaN 2] z/y[3 4]",
			file: "id,f1,f2,label\na,1,2,x\nb,,2,x\nc,NaN,2,x\nd,1e39,2,x\ne,1,two,x\nf,1,2\ng,1,2,x,y\n,1,2,x\nh,1,2,caf\xe9\ni,(1),2,x\nTotal,9,9,\nz,3,4,y\n",
			bad: []string{
				`:5: column "f1": "1e39"`, `:6: column "f2": "two" is not a number`,
				":7: the row has 3 cells, not 4", ":8: the row has 5 cells", ":9: the id is missing", ":10: \"caf\\xe9\" is not UTF-8", ":11: column \"f1\": \"(1)\" is formatted", ":12: this is a row of totals",
			},
		},
		{
			name: "vectors", rows: "0/a[1 2]",
			file: "label,x\na,[1 2]\nb,[0.1 0.2 ... 0.9]\nc,[1 2 3]\nd,[]\ne,[1 2\nf,\"[0,5 1,5]\"\n",
			bad:  []string{":3: column \"x\": the vector was printed with ...", ":4: the vector has 3 values, not 2", ":5: the vector is empty", ":6: column \"x\": the vector lacks", ":7: column \"x\": the vector's values are not parted alike"},
		},
		{name: "lines are counted inside quotes", file: "text,f1\n\"a\nb\",1\nc,x\nd,2\n", rows: "0/[1] 2/[2]", bad: []string{":4: "}},
		{name: "a quote that never closes", file: "who,f1\na,1\n\"b,2\nc,3\n\"d\",4\n", rows: "0/[1] 2/[3] 3/[4]", bad: []string{":3: "}},
		{name: "a short first row", file: "1.5\n2.5,3.5\n4.5,5.5\n", rows: "1/[2.5 3.5] 2/[4.5 5.5]", bad: []string{":1: the row has 1 cell"}},
		{name: "units under the header", file: "a,b\nkg,m\n1,2\n3,4\n", rows: "1/[1 2] 2/[3 4]", bad: []string{`:2: column "a": "kg"`}},
		{name: "a point among decimal commas", file: "a;b\n1,5;2,5\n1.234;2\n", rows: "0/[1.5 2.5]", bad: []string{"another decimal mark"}},
	})
}

func TestAmbiguousAndStrangeText(t *testing.T) {
	check(t, []reading{
		{name: "thousands or decimals", file: "a;b\n1,234;5\n", refusal: `line 2: "1,234" could have`},
		{name: "decimals, as told", file: "a;b\n1,234;5\n", opt: Options{Decimal: "comma"}, rows: "0/[1.234 5]"},
		{name: "unquoted vectors", file: "label,x\ncat,[1, 2, 3]\ndog,[4, 5, 6]\n", refusal: "must be in quotes"},
		{name: "unquoted vectors of two", file: "id,label,x\na,cat,[1, 2]\nb,dog,[4, 5]\n", refusal: "must be in quotes"},
		{name: "unquoted decimal commas", file: "a,b,label\n1,5,2,5,cat\n3,5,4,5,dog\n", refusal: "must be in quotes"},
		{name: "one unquoted decimal comma", file: "a,b,label\n1,5,2,cat\n3,5,4,dog\n", refusal: "must be in quotes"},
		{name: "empty", file: "", refusal: "no rows"},
		{name: "header only", file: "id,f1,label\n", refusal: "no rows"},
		{name: "prose", file: "Dear reader\nthis is not data\n", rows: "0/[] 1/[]", says: "the notes are learned from"},
		{name: "web page", file: "\n<!DOCTYPE html>\n<html>", refusal: "web page"},
		{name: "pickle", file: "\x80\x04\x95\x10\x00\x00\x00\x00", refusal: "binary file"},
	})
}

// Lines without quotes take a short cut, which must agree with encoding/csv and strconv, across blocks too.
func TestPlainAndQuotedLinesAgree(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	plain, quoted := []string{"id,a,b,c,d"}, []string{"id,a,b,c,d"}
	var want []string
	for i := range 30_000 {
		cells, x := []string{"r" + strconv.Itoa(i)}, []float32{}
		for range 4 {
			cell := strconv.FormatFloat(rng.NormFloat64()*[]float64{1e-9, 1, 5, 1e9}[rng.IntN(4)], "efg"[rng.IntN(3)], rng.IntN(19)-1, 64)
			v, _ := strconv.ParseFloat(cell, 32)
			cells, x = append(cells, cell), append(x, float32(v))
		}
		plain, quoted = append(plain, strings.Join(cells, ",")), append(quoted, `"`+strings.Join(cells, "\",\"")+"\n\"")
		want = append(want, fmt.Sprintf("%s/%v", cells[0], x))
	}
	unsigned := strings.NewReplacer("-0 ", "0 ", "-0]", "0]") // bytes have no negative zero
	for name, lines := range map[string][]string{"plain": plain, "quoted": quoted} {
		got := loadPath(t, write(t, name, strings.Join(lines, "\r\n")), Options{})
		if got.err != nil || unsigned.Replace(got.rows) != unsigned.Replace(strings.Join(want, " ")) {
			t.Errorf("%s lines are misread: %v, %q", name, got.err, got.bad)
		}
	}
}

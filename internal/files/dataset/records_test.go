package dataset

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// describe returns each row as label{name=value ...}note, with the names in order.
func describe(t *testing.T, path string, opt Options) (rows, info string) {
	t.Helper()
	set, err := Load(path, opt)
	if err != nil {
		return "", err.Error()
	}
	defer set.Close() //nolint:errcheck // only read from
	var all []string
	for i := range set.Len() {
		x := make([]float32, set.X(i).Len())
		set.X(i).CopyTo(x)
		var values []string
		for j, name := range set.Info.Columns {
			if x[j] == x[j] {
				values = append(values, fmt.Sprint(name, "=", x[j]))
			}
		}
		if set.Info.Columns == nil && len(x) > 0 {
			values = append(values, fmt.Sprint(x))
		}
		for _, f := range set.Fields(i) {
			if f.Value() != nil {
				values = append(values, fmt.Sprint(f.Name, "=", f.Value()))
			}
		}
		slices.Sort(values)
		all = append(all, fmt.Sprintf("%s{%s}%s", set.Label(i), strings.Join(values, " "), set.Note(i)))
	}
	return strings.Join(all, " "), set.Info.String()
}

func TestRecordsAreTheSameInEveryFormat(t *testing.T) {
	const want = "yes{age=39 job=clerk pay=1.5} no{job=cook pay=2} {age=50 pay=3}"
	for name, file := range map[string]string{
		"CSV":           "age,job,pay,label\n39,clerk,1.5,yes\n,cook,2,no\n50,,3,\n",
		"another order": "label,pay,job,age\nyes,1.5,clerk,39\nno,2,cook,NA\n,3,?,50\n",
		"a dump":        "age\tjob\tpay\tlabel\n39\tclerk\t$1.50\tyes\n\\N\tcook\t$2\tno\n50\t\\N\t$3\t\\N\n",
		"ARFF":          "% pay\n@relation r\n@attribute age integer\n@attribute 'job' {clerk,cook}\n@attribute pay real\n@attribute got {yes,no}\n@data\n39,'clerk',1.5,yes\n?,cook,2,no\n50,?,3,?\n",
		"JSON Lines":    `{"age":39,"job":"clerk","pay":1.5,"label":["yes"]}` + "\n" + `{"fields":{"job":"cook","pay":2},"label":"no"}` + "\n" + `{"age":50,"job":null,"pay":3,"label":[]}`,
		"a JSON array":  "[\n {\"age\": \"39\", \"job\": \"clerk\",\n \"pay\": 1.5, \"label\": \"yes\"},\n {\"age\": NaN, \"job\": \"cook\", \"pay\": 2, \"label\": \"no\"}, {\"age\": \"50\", \"pay\": 3}\n]",
		"indented JSON": "{\n \"age\": 39, \"job\": \"clerk\", \"pay\": 1.5, \"label\": \"yes\"\n}\n{\n \"job\": \"cook\", \"pay\": 2, \"label\": \"no\"\n}\n{\"age\": 50, \"pay\": 3}",
	} {
		if got, info := describe(t, write(t, "data", file), Options{}); got != want {
			t.Errorf("%s: got %s\n%s", name, got, info)
		}
	}
	if got, info := describe(t, "testdata/records/table.parquet", Options{}); got != want {
		t.Errorf("Parquet: got %s\n%s", got, info)
	}
}

func TestTextAndOtherKindsOfFile(t *testing.T) {
	counted := "No,size,when,kind_a,label\n"
	for i := range 30 {
		counted += fmt.Sprintf("%d,%d,2024-05-%02d,%t,%c\n", 7+i, i*i%7, 1+i, i%2 == 0, 'a'+i%2)
	}
	for _, c := range []struct {
		name, file string
		opt        Options
		rows, says string // the start of the rows, and part of the description or the error
	}{
		{name: "messages", file: "text,label\n\"\nlost, I think\",card\n# 2 is late,post\n", rows: "card{}lost, I think post{}# 2 is late", says: "the notes are learned from"},
		{name: "messages without a header", file: "ham\tSee you at \"noon\" then\nspam\t\"Win\" a prize, today\nham\tOn my way, see you\n", rows: `ham{}See you at "noon" then spam{}"Win" a prize, today`},
		{name: "a message a line", file: "it is late, again\nwhere is it\nno card\n", rows: "{}it is late, again {}where is it {}no card"},
		{name: "only categories", file: "cap;smell;class\nflat;none;e\nbell;foul;p\n", rows: "e{cap=flat smell=none}"},
		{name: "a note beside numbers", file: "text,n\nhello,1\n", rows: "{n=1}hello", says: "--learn-note"},
		{name: "a vector and fields", file: "x,shop,n\n[1 2],north,3\n", rows: "{[1 2] n=3 shop=north}"},
		{name: "only the vector", file: "x,shop\n[1 2],north\n", opt: Options{VectorsOnly: true}, rows: "{[1 2]}", says: `only vectors are taken here: "shop"`},
		{name: "a nested event", file: `{"user":{"age":3,"tags":["a","b"]},"_rev":"x"}`, rows: "{user.age=3 user.tags=a b}", says: `"_rev"`},
		{name: "codes", file: "zip,n\n02139,1\n", opt: Options{Categories: []string{"ZIP"}}, rows: "{n=1 zip=02139}"},
		{name: "the model's spelling", file: "Unit Price,JOB\n1,cook\n", opt: Options{Known: []string{"unit_price", "job"}}, rows: "{job=cook unit_price=1}"},
		{name: "a counter", file: counted, rows: "a{kind_a=1 size=0} b{kind_a=0 size=1}", says: `row counters, unless --use-columns names them: "No"`},
		{name: "a counter, as told", file: counted, opt: Options{UseColumns: []string{"no"}}, rows: "a{No=7 ", says: `as dates, unless --use-columns names them: "when"`},
		{name: "a copy of the label", file: counted, rows: "a{", says: `pass --skip-columns: "kind_a"`},
		{name: "a word for no label", file: "n,label\n1,NA\n2,a\n", opt: Options{Unlabelled: []string{"NA"}}, rows: "{n=1} a{n=2}"},
		{name: "a hint of one", file: "n,label\n1,NA\n2,a\n", rows: "NA{", says: "--unlabelled 'NA'"},
		{name: "nan among numbers", file: "n,label\n1,nan\n2,3\n", rows: "{n=1} 3{n=2}"},
		{name: "lists of labels", file: "n,label\n1,[]\n2,['a']\n3,\"[0,1]\"\n", rows: "{n=1} a{n=2} [0,1]{n=3}"},
		{name: "several labels", file: "n,label\n1,\"['a', 'b']\"\n", says: "several labels"},
		{name: "word vectors", file: "2 3\ncat 1.5 2 3\ndog 4.5 5 6.5\n", opt: Options{LabelColumn: "none"}, rows: "{#1=1.5 #2=2 #3=3}"},
		{name: "base64", file: `{"x":"AACAPw=="}`, rows: "{[1]}", says: "assumed to be f32"},
		{name: "a key that never comes", file: `{"x":[1]}`, opt: Options{LabelColumn: "queue"}, says: `no row has the key "queue"`},
		{name: "no key to skip", file: `{"x":[1]}`, opt: Options{SkipColumns: []string{"age"}}, says: `no key "age"`},
		{name: "no column to use", file: "n\n1\n", opt: Options{UseColumns: []string{"age"}}, says: `no column "age"`},
		{name: "no columns at all", file: npy("|u1", "1, 1", false, []uint8{1}), opt: Options{LabelColumn: "y"}, says: `no column "y"`},
		{name: "an array cut short", file: `[{"n":1},{"n":2}`, says: "cut short"},
		{name: "sparse ARFF", file: "@relation r\n@attribute a real\n@data\n{0 1}\n", says: "sparse ARFF"},
		{name: "text in NPZ", file: npzOf("text", npy("|S2", "2,", false, []byte("hiho")), "y", npy("<i8", "2,", false, []int64{4, 5})), rows: "4{}hi 5{}ho"},
		{name: "testdata/records/csr.npz", rows: "{[1 0 2]} {[0 3 0]}"},
		{name: "testdata/records/csc.npz", rows: "{[1 0 2]} {[0 3 0]}"},
		{name: "testdata/records/coo.npz", rows: "{[1 0 2]} {[0 3 0]}"},
		{name: "testdata/records/spark.parquet", rows: "a{[1 0 2]} {[0 3 0]}"},
	} {
		path := c.name
		if c.file != "" {
			path = write(t, "data", c.file)
		}
		if rows, info := describe(t, path, c.opt); !strings.HasPrefix(rows, c.rows) || (rows == "") != (c.rows == "") || !strings.Contains(info, c.says) {
			t.Errorf("%s: got %s\n%s", c.name, rows, info)
		}
	}
}

func TestAFolderIsOneDataSet(t *testing.T) {
	dir := t.TempDir()
	add := func(name, contents string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	add("1.csv", "a,b\n1,2\n")
	add("2.csv.gz", gzipped("b,a\n4,3\n"))
	add("_SUCCESS", "")
	if rows, info := describe(t, dir, Options{}); rows != "{a=1 b=2} {a=3 b=4}" {
		t.Errorf("got %s\n%s", rows, info)
	}
	add("3.csv", "a,c\n5,6\n")
	if _, info := describe(t, dir, Options{}); !strings.Contains(info, `3.csv has numbers in "a", "c"`) {
		t.Error(info)
	}
}

func TestLabelsFromLabellingTools(t *testing.T) {
	const points = "f\n1\n2\n"
	check(t, []reading{
		{name: "turned down", file: points, rows: "0/a[1] 1/[2]", says: `"accept"`,
			labels: `{"id":0,"label":"a","answer":"accept"}` + "\n" + `{"id":0,"label":"b","answer":"reject"}` + "\n" + `{"id":1,"label":"b","answer":"ignore"}`},
		{name: "counted from 1", file: points, labels: "task_id,id,label\n7,1,a\n8,2,b\n", refusal: "off by one"},
		{name: "row by row, as told", file: points, labels: "task_id,id,label\n1,1,a\n2,2,b\n", opt: Options{IDColumn: "none"}, rows: "0/a[1] 1/b[2]"},
	})
}

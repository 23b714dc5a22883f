package sheet

import (
	"encoding/csv"
	"strings"
	"testing"
)

func TestCells(t *testing.T) {
	for text, want := range map[string]string{
		"cat": "cat", "": "", "-1": "-1", "+2.5e3": "+2.5e3", "it's": "it's", "a=b": "a=b",
		"=1+1": "'=1+1", "-1+1": "'-1+1", "@home": "'@home", "  =1": "'  =1", "'=1": "''=1",
		"a,b": `"a,b"`, "a;=1": `"a;=1"`, "\t=1": "\"'\t=1\"", `"a"`: `"""a"""`, "a\nb": "\"a\nb\"",
	} {
		cell := string(AppendCell(nil, text))
		if cell != want {
			t.Errorf("%q is written as %q, want %q", text, cell, want)
		}
		record, err := csv.NewReader(strings.NewReader(cell + ",\n")).Read()
		if err != nil || Unguard(record[0]) != text {
			t.Errorf("%q is read back as %q, %v", text, record, err)
		}
	}
}

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wickml/wick/internal/replay/methods"
)

const pets = `id,label,x,y
a,cat,1,1
b,,1.2,0.5
c,dog,9,1
d,,9.1,1.6
e,cat,0.8,1.1
f,dog,8.8,0.9
`

func TestBatchWritesEveryRowInOrder(t *testing.T) {
	out, log, err := runStream(t, pets, "batch", "-", "--method", "nearest", "--predictions", "-", "--json", "--model", "any")
	if err != nil || !strings.Contains(log, `"labels":4,"error":null`) {
		t.Fatalf("%v\n%s", err, log)
	}
	for i, want := range []string{"id,label,confidence", "a,cat,", "b,cat,", "c,dog,", "d,dog,", "e,cat,", "f,dog,"} {
		if got := strings.Split(out, "\n")[i]; !strings.HasPrefix(got, want) {
			t.Errorf("line %d is %q, want %q", i, got, want)
		}
	}
}

func TestBatchListsABadRowAndFails(t *testing.T) {
	out, log, err := runStream(t, pets+"g,,1\n", "batch", "-", "--method", "gfhf", "--predictions", "-")
	if err == nil || !strings.Contains(log, "standard input:8: ") || strings.Count(out, "\n") != 7 {
		t.Errorf("error %v\n%s%s", err, log, out)
	}
}

func TestBatchKeepsItsInput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pets.csv")
	if err := os.WriteFile(path, []byte(pets), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{path}, {"-", "--labels", path}, {"-", "--anchor-file", path}, {"-", "--splits", path}} {
		_, _, err := runStream(t, pets, append([]string{"batch", "--predictions", path}, args...)...)
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), "overwrite") || string(after) != pets {
			t.Errorf("%q: error %v, and the file holds %q", args, err, after)
		}
	}
}

func TestCompareHoldsOutLabels(t *testing.T) {
	out, log, err := runStream(t, pets, "compare", "-", "--methods", "nearest,gfhf", "--label-count", "3", "--json")
	var results []methods.Result
	if err != nil || json.Unmarshal([]byte(out), &results) != nil || len(results) != 2 || len(results[0].Errors) != 5 || *results[0].Error != 0 {
		t.Errorf("error %v\n%s%s", err, log, out)
	}
}

func TestRerankPrintsCSV(t *testing.T) {
	out, log, err := runStream(t, pets, "rerank", "-", "--method", "lgc", "--top", "1", "--neighbors", "2")
	if lines := strings.Split(out, "\n"); err != nil || lines[0] != "id,score,was,label" || !strings.HasPrefix(lines[4], "c,0,3,dog") {
		t.Errorf("error %v\n%s%s", err, log, out)
	}
}

package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/internal/testkit/modeltest"
	"github.com/wickml/wick/stream"
)

// shell runs client subcommands against one model.
type shell struct {
	*testing.T
	modeltest.Model
	stdin string
}

func newShell(t *testing.T, points []stream.Point) shell {
	t.Parallel()
	s := shell{T: t, Model: modeltest.Start(t)}
	s.Learn(t, points)
	return s
}

func (s shell) try(line string) (string, error) {
	var out bytes.Buffer
	args := append([]string{"--nats", s.URL}, strings.Fields(line)...)
	err := app().Run(s.Context(), args, cli.IO{In: strings.NewReader(s.stdin), Out: &out, Err: &out})
	return out.String(), err
}

// prints checks that a command succeeds, and that each pattern matches within a line of its output.
func (s shell) prints(line string, patterns ...string) string {
	s.Helper()
	out, err := s.try(line)
	if err != nil {
		s.Fatalf("learner %s: %v", line, err)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(out) {
			s.Errorf("learner %s printed\n%s\nwithout %s", line, out, pattern)
		}
	}
	return out
}

func (s shell) fails(line, cause string) {
	s.Helper()
	if _, err := s.try(line); err == nil || !strings.Contains(err.Error(), cause) {
		s.Errorf("learner %s returned %v, want %q", line, err, cause)
	}
}

func TestAskingCommands(t *testing.T) {
	s := newShell(t, modeltest.Pets(3))
	s.prints("status", `^points +200 learned`, `^labels +6 in 2 classes`, `^cat +3 `, `^LIMIT `)
	s.prints("lookup a0", `^note +note of a0`, `^label +cat`, `^then +unknown`, `^now +cat \(`)
	s.prints("explain b50", `^answer: dog`, `^b\d +dog `)
	s.prints("explain --x=1,1.1", `^answer: cat`)
	s.prints("queries --limit 2", `\AID +GUESS .*\n[ab]\d+ .*note of .*\n[ab]\d+ .*\n\z`)
	s.prints("queries --limit 1 --csv", `\Aid,label,guess.*\n[ab]\d+,,`)
	s.prints("watch --all --count 206", `\Aunknown +a0 .*no labels yet`, `^answer +b99 +dog `)
	s.prints("watch --all --count 1 --csv", `\Akind,id,label,confidence,detail\nunknown,a0,,,no labels yet\n\z`)
	s.stdin = `{"x": [9, 1]}`
	s.prints("explain -", `^answer: dog`)
	for _, line := range []string{"status", "lookup a0", "explain a0", "queries", "suspects", "snapshots", "watch --all --count 2"} {
		if out := s.prints(line + " --json"); !json.Valid([]byte(out)) {
			t.Errorf("%s --json printed %s", line, out)
		}
	}
	s.fails("lookup nobody", `"nobody"`)
	s.fails("explain --x=1,2,3", "3 values")
	s.fails("explain --x=one", "--x must be numbers")
	s.fails("explain", "an id or --x")
	s.fails("status --model other", `no learner is running for the model "other"`)
}

func TestLifeOfALabel(t *testing.T) {
	s := newShell(t, modeltest.Pets(20))
	s.prints("label a50 dog --source desk", `^a50: applied`)
	s.prints("label a50 dog --source desk", `^a50: repeated`)
	s.prints("label c1 -- -1", `^c1: waiting`)
	s.prints("rebuild", `^snapshot 1 `)
	s.prints("suspects --limit 1", `^a50 +dog +cat +\S+ +true +desk +a\d+:cat`)
	s.prints("confirm a50", `^a50: confirmed`)
	if out := s.prints("suspects"); strings.Contains(out, "\na50 ") {
		t.Errorf("a confirmed label is still a suspect:\n%s", out)
	}
	s.prints("withdraw desk", `from desk: 1$`)
	s.prints("label a1 dog", `^a1: replaced`)
	s.prints("label a1 --retract --json", `"outcome":"retracted"`)
	s.prints("rename cat feline", `^cat is now feline`)
	s.prints("erase a0", `^a0: erased`)
	s.prints("status", `^labels +38 in 2 classes`, `^feline +18 `)
	s.fails("lookup a0", `"a0"`)
	s.fails("confirm a77", "a77")
	s.fails("rename cat dog", "cat")
	s.fails("label a1", "a class or --retract")
}

func TestSnapshotsAndRollback(t *testing.T) {
	s := newShell(t, modeltest.Pets(3))
	s.prints("rebuild", `^snapshot 1 is in use`)
	s.prints("label a50 cat")
	s.prints("rebuild --json", `"snapshot":2,"adopted":true`)
	s.prints("snapshots", `^2 +true .*\n1 +false .* 200 +6 +2 `)
	s.prints("rollback 1", `^snapshot 1 is in use`)
	s.prints("snapshots --csv", `^2,false,.*\n1,true,`)
	s.fails("rollback 9", "9")
}

func TestUsersTextStaysText(t *testing.T) {
	points := modeltest.Pets(1)
	points[0].Label, points[0].Note, points[1].Label = "=1+1", "a,\"b\"\n\x1b[2J", "-1"
	s := newShell(t, points)
	s.prints("lookup a0", `^note +a,"b"\\n\\x1b\[2J$`)
	rows, err := csv.NewReader(strings.NewReader(s.prints("export"))).ReadAll()
	if err != nil || len(rows) != 3 || rows[1][1] != "'=1+1" || rows[1][7] != points[0].Note || rows[2][1] != "-1" {
		t.Errorf("exported %q and %v", rows, err)
	}
	s.prints("export --json", `\A\{"id":"a0","label":"=1\+1".*\n\{"id":"b0".*\n\z`)
}

func TestSetPrecision(t *testing.T) {
	s := newShell(t, modeltest.Pets(3))
	s.prints("status", `^estimate +too few labels`)
	s.prints("set --precision 0.9", `is now 0.9`)
	s.prints("status", `^promise +90.0% right; answering nothing, for want of about \d+ more labels`)
	s.prints("explain --x=1,1.1", `too unsure`)
	s.prints("set --precision 0")
	s.prints("explain --x=1,1.1", `^answer: cat`)
	s.fails("set --precision 95", "below 1")
	s.fails("set", "--precision")
}

func TestFindingPointsAndReadingTheFeedToItsEnd(t *testing.T) {
	s := newShell(t, modeltest.Pets(3))
	if out := s.prints("points --class dog --csv", `^b99,,dog,dog,`, `^b0,dog,`); strings.Count(out, "\n") != 101 {
		t.Errorf("the dogs are\n%s", out)
	}
	seen := map[string]bool{}
	for p, err := range s.Find(t.Context(), stream.Filter{}, 7) {
		if err != nil || seen[p.ID] {
			t.Fatalf("%s: %v", p.ID, err)
		}
		seen[p.ID] = true
	}
	if out := s.prints("watch --to-end --csv", `^answer,b99,dog`); len(seen) != 200 || strings.Count(out, "\nanswer,")+strings.Count(out, "\nunknown,") != 200 {
		t.Errorf("the pages had %d points, and the feed is\n%s", len(seen), out)
	}
}

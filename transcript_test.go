package wick_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// transcriptTools are what a transcript has beside the commands. "start NAME FLAGS" runs a learner
// on the data folder NAME, in place of the last. "points FROM TO EVERY [SHIFT]" prints a table of
// ten clusters, in which row i is of class c(i mod 10), and one row in EVERY has its label.
const transcriptTools = `
start() {
	[ -z "$pid" ] || { kill $pid; wait $pid; }
	data=$1; shift
	learner --data "$data" --no-sync "$@" 2>>log &
	pid=$!
	until learner status >/dev/null 2>&1; do kill -0 $pid || exit; sleep 0.05; done
}
points() {
	awk -v from=$1 -v to=$2 -v every=$3 -v shift=${4:-0} 'BEGIN {
		print "id,a,b,label"
		for (i = from; i < to; i++)
			printf "t%d,%.5f,%.5f,%s\n", i, 10*(i%10) + sin(i+shift), cos(2.7*i+shift), (every && i%every == 0 ? "c" i%10 : "")
	}'
}
`

// A transcript is commands, each after "$ ", with parts of what they print below them, in order.
// A command must exit 0 unless "[exit 1]" is among those. Lines that start with # are comments.
func TestTranscripts(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the commands")
	}
	bin := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", bin, "./cmd/learner", "./cmd/ingest").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	paths, err := filepath.Glob("testdata/transcripts/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no transcripts: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { replayTranscript(t, bin, read(t, path)) })
	}
}

func replayTranscript(t *testing.T, bin, transcript string) {
	steps := strings.Split(regexp.MustCompile(`(?m)^(#.*)?\n`).ReplaceAllString(transcript, ""), "\n$ ")
	steps[0] = strings.TrimPrefix(steps[0], "$ ")
	script := prelude + transcriptTools
	for _, step := range steps {
		command, _, _ := strings.Cut(step, "\n")
		script += fmt.Sprintf("{ %s\n} >out 2>&1; status=$?; cat out; echo \"[exit $status]\"; printf '\\f'\n", command)
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "GOBIN="+bin, "BUS="+freeAddress(t), "PAGE="+freeAddress(t), "NATS_TIMEOUT=1m")
	all, err := cmd.Output()
	outputs := strings.Split(regexp.MustCompile(` +`).ReplaceAllString(string(all), " "), "\f")
	if len(outputs) != len(steps)+1 {
		t.Fatalf("%v\n%s", err, all)
	}
	for i, step := range steps {
		lines := strings.Split(strings.TrimSpace(step), "\n")
		if !strings.HasSuffix(lines[len(lines)-1], "[exit 1]") {
			lines = append(lines, "[exit 0]")
		}
		rest := outputs[i]
		for _, want := range lines[1:] {
			at := regexp.MustCompile(`(^|\W)` + regexp.QuoteMeta(strings.TrimSpace(want)) + `(\W|$)`).FindStringIndex(rest)
			if at == nil {
				t.Fatalf("$ %s\n%s\nlacks %q", lines[0], outputs[i], want)
			}
			rest = rest[at[1]-1:]
		}
	}
}

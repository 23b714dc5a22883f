package main

import (
	"bufio"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wickml/wick/internal/bus/service"
	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/internal/replay/eval"
	"github.com/wickml/wick/internal/testkit/natsdtest"
	"github.com/wickml/wick/internal/testkit/synth"
)

func TestMain(m *testing.M) {
	_, _ = os.Unsetenv("NATS_URL"), os.Unsetenv("NATS_CONTEXT") // or replay would use that server
	os.Exit(m.Run())
}

// runStream runs replay on the given standard input.
func runStream(t *testing.T, in string, args ...string) (out, log string, err error) {
	var stdout strings.Builder
	stderr, err := os.Create(filepath.Join(t.TempDir(), "log")) // the learner logs while replay prints
	if err != nil {
		t.Fatal(err)
	}
	err = app(args).Run(t.Context(), args, cli.IO{In: strings.NewReader(in), Out: &stdout, Err: stderr})
	logged, readErr := os.ReadFile(stderr.Name())
	if err := errors.Join(readErr, stderr.Close()); err != nil {
		t.Fatal(err)
	}
	return stdout.String(), string(logged), err
}

// streamReport also returns the predictions.
func streamReport(t *testing.T, in string, args ...string) (report eval.Report, predictions string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "answers.csv")
	out, log, err := runStream(t, in, append(args, "--json", "--predictions", path)...)
	if err == nil {
		err = json.Unmarshal([]byte(out), &report)
	}
	written, readErr := os.ReadFile(path)
	if err != nil || readErr != nil {
		t.Fatalf("%v, %v\n%s%s", err, readErr, log, out)
	}
	return report, string(written)
}

func moonsTable(n int) string {
	d, lines := synth.Moons(n, 0.05, 1), []string{"id,x,y,label"}
	for i, label := range d.Labels {
		lines = append(lines, fmt.Sprintf("m%d,%v,%v,%s", i, d.X.Row(i)[0], d.X.Row(i)[1], label))
	}
	return strings.Join(lines, "\n")
}

func TestReportSaysThatAPartlyLabelledFileWasThinned(t *testing.T) {
	table := moonsTable(400) + "\nblank,0,0,"
	for rate, want := range map[string]bool{"0.01": true, "1": false} {
		out, log, err := runStream(t, table, "-", "--offline", "--label-rate", rate)
		if err != nil || strings.Contains(out, "of the file's 400 labels; --label-rate 1") != want {
			t.Errorf("at rate %s: %v\n%s%s", rate, err, log, out)
		}
	}
}

func TestDigitsThroughNATSBeatTheNearestLabel(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under the race detector")
	}
	r, predictions := streamReport(t, "")
	if r.Points != 10_000 || r.Answers != r.Points || !r.InOrder || r.ErrorSecondHalf > 0.6*r.BaselineErrorSecondHalf {
		t.Errorf("report = %+v", r)
	}
	if rows, err := csv.NewReader(strings.NewReader(predictions)).ReadAll(); err != nil || len(rows) != 10_001 || rows[1][1] != "" {
		t.Errorf("%d rows of predictions, starting %q: %v", len(rows), rows[:2], err)
	}
}

func TestOfflineRepeatsExactly(t *testing.T) {
	moons := moonsTable(3000)
	_, first := streamReport(t, moons, "-", "--offline")
	_, second := streamReport(t, moons, "-", "--offline")
	_, other := streamReport(t, moons, "-", "--offline", "--seed", "2")
	if first != second || first == other {
		t.Error("the answers do not follow from the seed alone")
	}
}

// If the true classes leaked, changing them would change the answers.
func TestHiddenLabelsChangeNoAnswer(t *testing.T) {
	moons := moonsTable(1500)
	swapped := strings.NewReplacer(",0\n", ",1\n", ",1\n", ",0\n").Replace(moons)
	for _, path := range []string{"--offline", "--no-sync"} {
		r, first := streamReport(t, moons, "-", path, "--label-rate", "0")
		if _, second := streamReport(t, swapped, "-", path, "--label-rate", "0"); first != second || r.Error != 1 || r.Coverage != 0 {
			t.Errorf("%s: answers without labels: %+v", path, r)
		}
	}
}

func TestEveryScenarioOnBothPaths(t *testing.T) {
	moons, far := moonsTable(2000), filepath.Join(t.TempDir(), "far.csv")
	if err := os.WriteFile(far, []byte("x,y\n500,500\n-900,40\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"--offline", "--no-sync"} {
		for flags, holds := range map[string]func(eval.Report) bool{
			"--label-rate 0.02 --label-delay 100": func(r eval.Report) bool { return r.Labels > 20 && r.ErrorSecondHalf < 0.1 },
			"--label-rate 0.1 --label-noise 0.1":  func(r eval.Report) bool { return r.Noise.Flipped > 5 && r.Noise.Flagged > 0 },
			"--ask 12":                            func(r eval.Report) bool { return r.Labels == 12 && r.ErrorSecondHalf < 0.2 },
			"--drift new-class --label-rate 0.05": func(r eval.Report) bool { return r.NewClass.Class == "1" && len(r.NewClass.Recall) > 10 },
			"--repeat 2 --batch-size 7":           func(r eval.Report) bool { return r.Points == 4000 },
			"--strangers " + far:                  func(r eval.Report) bool { return r.Strangers.Abstained == 1 },
		} {
			if r, _ := streamReport(t, moons, append(strings.SplitN(flags, " ", 4), "-", path)...); !holds(r) || !r.InOrder {
				body, _ := json.Marshal(r)
				t.Errorf("%s %s: %s", path, flags, body)
			}
		}
	}
}

func TestBadAndRejectedRowsShowInTheExitStatus(t *testing.T) {
	for _, path := range []string{"--offline", "--no-sync"} {
		out, log, err := runStream(t, "id,x,y,label\na,1,2,cat\nb,3,four,cat\na,5,6,dog\nc,7,8,\n", "-", path, "--no-shuffle", "--predictions", "-")
		if err == nil || !strings.Contains(err.Error(), "1 bad row") || !strings.Contains(err.Error(), `"a": conflict`) || !strings.Contains(log, "standard input:3: ") {
			t.Errorf("%s: %v\n%s", path, err, log)
		}
		if want := "id,label,confidence\na,,0.0000\na,,0.0000\nc,,0.0000\n"; out != want {
			t.Errorf("%s: predictions:\n%s", path, out)
		}
	}
}

func TestOnTheUsersServer(t *testing.T) {
	server, moons := natsdtest.Start(t), moonsTable(500)
	running, err := service.Start(context.Background(), natsdtest.Connect(t, server), service.Options{QuickStop: true})
	if err != nil || running.WaitReady() != nil {
		t.Fatal(err)
	}
	defer running.Close() //nolint:errcheck // the test is over
	for _, c := range []struct{ flags, says string }{
		{"--summary=buffer", "has its own settings"},
		{"--model=default", "the running model"},
		{"--model=default", "has learned from 500 points"},
		{"--model=fresh", "a new model"},
	} {
		if out, log, err := runStream(t, moons, "-", "--nats", server.URL(), c.flags); !strings.Contains(log+fmt.Sprint(err), c.says) || (err == nil) != strings.HasSuffix(c.says, "model") {
			t.Errorf("%s: %v\n%s%s", c.flags, err, log, out)
		}
	}
}

func TestServeKeepsThePageOpen(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	log, logged := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		args := []string{"-", "--serve", "--http", "127.0.0.1:0", "--rate", "1e6"}
		ended <- app(args).Run(ctx, args, cli.IO{In: strings.NewReader(moonsTable(300)), Out: io.Discard, Err: logged})
		_ = logged.Close()
	}()
	asked := false
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if m := regexp.MustCompile(`stays at (\S+)`).FindStringSubmatch(lines.Text()); m != nil {
			reply, err := http.Get(m[1] + "/api/status")
			if err != nil {
				t.Fatal(err)
			}
			var status struct{ Points int }
			if err := errors.Join(json.NewDecoder(reply.Body).Decode(&status), reply.Body.Close()); err != nil || status.Points != 300 {
				t.Errorf("status = %+v, %v", status, err)
			}
			asked = true
			interrupt()
		}
	}
	if err := <-ended; err != nil || !asked {
		t.Errorf("the page did not stay: %v", err)
	}
}

func TestMistakenFlags(t *testing.T) {
	for flags, want := range map[string]string{
		"--offline --nats nats://127.0.0.1:1": "does not go with", "--label-rate 5": "fraction", "--labels y.csv": "needs a file",
		"--drift=sideways": "permute or new-class", "main.go --predictions main.go": "overwrite", "--model Big": "model name",
	} {
		if _, _, err := runStream(t, "", strings.Fields(flags)...); !errors.As(err, new(cli.UsageError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", flags, err)
		}
	}
	if _, _, err := runStream(t, "a,b\n1,2\n", "-"); err == nil || !strings.Contains(err.Error(), "no row has a label") {
		t.Errorf("a file without labels: %v", err)
	}
}

package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"
)

type program struct {
	Bus Bus `embed:""`
	run func(context.Context, *Bus) error
}

func (p *program) Run(ctx context.Context) error { return p.run(ctx, &p.Bus) }

func newApp(run func(context.Context, *Bus) error) App {
	return App{Name: "tool", Description: "Examples:\n\n\ttool --model m", Grammar: &program{run: run}}
}

func execute(t *testing.T, run func(context.Context, *Bus) error, args ...string) (string, error) {
	var out bytes.Buffer
	err := newApp(run).Run(t.Context(), args, IO{Out: &out, Err: &out})
	return out.String(), err
}

const stubbornVariable = "WICK_TEST_STUBBORN"

func TestMain(m *testing.M) {
	if os.Getenv(stubbornVariable) != "" {
		newApp(func(ctx context.Context, _ *Bus) error {
			fmt.Println("started")
			<-ctx.Done()
			fmt.Println("stopping")
			time.Sleep(time.Hour)
			return nil
		}).Main()
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "NATS_") {
			_ = os.Unsetenv(name)
		}
	}
	os.Exit(m.Run())
}

func TestHelpAndVersionRunNothing(t *testing.T) {
	for flag, want := range map[string]string{"--help": "    tool --model m\n", "--version": "tool "} {
		out, err := execute(t, func(context.Context, *Bus) error { return errors.New("it ran") }, flag)
		if err != nil || !strings.Contains(out, want) {
			t.Errorf("%s printed %q and returned %v", flag, out, err)
		}
	}
}

func TestUsageErrors(t *testing.T) {
	for _, arg := range []string{"--model=a.b", "--unknown", "stray"} {
		if _, err := execute(t, nil, arg); !errors.As(err, new(UsageError)) {
			t.Errorf("%s returned %v", arg, err)
		}
	}
}

func TestSecondSignalEndsAStubbornCommand(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no interrupt can be sent")
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), stubbornVariable+"=1")
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	lines := bufio.NewScanner(stdout)
	for _, want := range []string{"started", "stopping"} {
		if lines.Scan(); lines.Text() != want {
			t.Fatalf("got %q, want %q", lines.Text(), want)
		}
		must(t, cmd.Process.Signal(os.Interrupt))
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("it ended with %v", cmd.ProcessState)
	}
}

func TestTableKeepsTextAsText(t *testing.T) {
	for csv, want := range map[bool]string{
		true:  "id,label\n'=1+1,-1\n\"a\tb\x1b[2J\u202e\",\n",
		false: "ID                 LABEL\n=1+1               -1\n" + `a\tb\x1b[2J\u202e  -` + "\n",
	} {
		var out bytes.Buffer
		table := NewTable(&out, csv, "id", "label")
		table.Row("=1+1", "-1")
		table.Row("a\tb\x1b[2J\u202e", "")
		if must(t, table.Flush()); out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

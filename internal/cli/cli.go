// Package cli holds what wick's commands share: parsing, help, signals and the
// flags for the bus and the learner.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
)

// IO is a command's standard streams.
type IO struct {
	In       io.Reader
	Out, Err io.Writer
}

// App describes a command.
type App struct {
	Name string

	// Description opens --help. Indent its examples, so that they keep their
	// lines. A subcommand gives its own by a method Help() string.
	Description string

	// Grammar points to a kong struct. Its Run methods may take a
	// context.Context, an IO, and pointers to the structs that hold them.
	Grammar any
}

// UsageError is a mistake in the command line.
type UsageError struct{ error }

// Usagef returns an error that makes the command exit with status 2.
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// Run parses the arguments and runs the command that they choose.
func (a App) Run(ctx context.Context, args []string, std IO) error {
	var common struct {
		Version kong.VersionFlag `help:"Print the version and exit."`
	}
	answered := false // by --help or --version
	out := &gate{Writer: std.Out, shut: &answered}
	parser, err := kong.New(a.Grammar,
		kong.Name(a.Name),
		kong.Description(a.Description),
		kong.Embed(&common),
		kong.Vars{"version": a.Name + " " + version()},
		kong.Writers(out, std.Err),
		kong.Exit(func(int) { answered = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, WrapUpperBound: 110}),
		kong.BindFor(ctx),
		kong.Bind(std),
	)
	if err != nil {
		return err
	}
	chosen, err := parser.Parse(args)
	switch {
	case answered:
		return nil
	case err != nil:
		return Usagef("%s (see %s --help)", redact(err.Error()), a.Name)
	}
	return chosen.Run()
}

// gate drops what the parser prints after the point where it would have exited.
type gate struct {
	io.Writer
	shut *bool
}

func (g *gate) Write(p []byte) (int, error) {
	if *g.shut {
		return len(p), nil
	}
	return g.Writer.Write(p)
}

// Main runs the command on the process's arguments, and exits: with 0 on
// success, 2 for a usage error and 1 for any other. The first interrupt or
// termination signal cancels the command's context; a second ends the process.
func (a App) Main() {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel(errInterrupted)
		<-signals
		fmt.Fprintf(os.Stderr, "%s: interrupted again; not waiting\n", a.Name)
		os.Exit(130)
	}()

	err := a.Run(ctx, os.Args[1:], IO{In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
	if err == nil {
		os.Exit(0)
	}
	for line := range strings.SplitSeq(a.Name+": "+err.Error(), "\n") {
		fmt.Fprintln(os.Stderr, Printable(line))
	}
	if errors.As(err, new(UsageError)) {
		os.Exit(2)
	}
	os.Exit(1)
}

type interruption struct{}

func (interruption) Error() string { return "interrupted" }
func (interruption) Unwrap() error { return context.Canceled }

var errInterrupted error = interruption{}

// release is set by the linker in a release archive: see tools/release.sh.
var release string

// version returns the release's version, or else the module's, as the Go tool
// recorded it in the binary.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

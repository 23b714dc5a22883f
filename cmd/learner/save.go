package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/wickml/wick/internal/bus/service"
	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/online/modelfile"
	"github.com/wickml/wick/stream"
)

type saveCommand struct {
	File string `arg:"" help:"The file to write, or - for standard output."`
}

func (saveCommand) Help() string {
	return `The file has the model's points, labels and settings, but not its feed or its earlier snapshots. An older file is replaced only by a whole one.

	learner save --model tickets tickets.wick`
}

func (c *saveCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	client, closeClient, err := root.Bus.Client()
	if err != nil {
		return err
	}
	defer closeClient()
	var saved stream.Saved
	save := func(w io.Writer) (err error) {
		saved, err = client.Save(ctx, w)
		return err
	}
	if c.File == "-" {
		err, std.Out = save(std.Out), std.Err
	} else {
		err = writeWhole(c.File, save)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(std.Out, "Saved %s, with %s.\n", client.Model(), contents(int(saved.Points), saved.Labels))
	if saved.Lag > 0 {
		fmt.Fprintf(std.Err, "It lacks the last %s, which the model has yet to learn.\n", dataset.Count(int(saved.Lag), "input message"))
	}
	return nil
}

func contents(points, labels int) string {
	return dataset.Count(points, "point") + " and " + dataset.Count(labels, "label")
}

// writeWhole replaces the file at path only once the new one is on the disk.
func writeWhole(path string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if stat, err := os.Stat(path); err == nil && !stat.Mode().IsRegular() {
		return cli.Usagef("%s is not a regular file; - is standard output", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".part")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name()) //nolint:errcheck // it has gone if all went well
	if err := cmp.Or(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

type restoreCommand struct {
	File    string `arg:"" help:"What learner save wrote, or - for standard input."`
	Replace bool   `help:"Discard the points and labels of the model that has that name."`
	Data    string `placeholder:"DIR" help:"Restore into this data folder, whose learner is not running."`
}

func (restoreCommand) Help() string {
	return `The model keeps its name unless --model gives another. Learners may be running, and take it up at once.

	learner restore tickets.wick --nats nats://other:4222
	learner restore tickets.wick --model tickets-v2
	learner restore monday.wick --replace`
}

func (c *restoreCommand) Run(ctx context.Context, root *commands, std cli.IO, line *kong.Context) (err error) {
	var file *modelfile.Model
	if c.File == "-" {
		file, err = modelfile.Read(std.In)
	} else {
		file, err = modelfile.Load(c.File)
	}
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(line.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == "model" }) {
		root.Bus.Model = cmp.Or(stream.Model(file.Name), root.Bus.Model)
	}
	status := file.Learner.Status()
	done := "Restored " + contents(status.Points, status.Labels+status.Resting) + " as"
	restore := func(connect connector, embedded bool) error {
		nc, err := connect()
		if err != nil {
			return err
		}
		defer nc.Close()
		err = service.Restore(ctx, nc, service.Options{Model: string(root.Bus.Model), Store: store.Options{Domain: root.Bus.Domain}}, file, c.Replace)
		if errors.Is(err, service.ErrNotEmpty) {
			return fmt.Errorf("%s: %w; give another name with --model, or discard it with --replace", root.Bus.Model, err)
		} else if err != nil {
			return err
		}
		if embedded {
			_, err = fmt.Fprintf(std.Out, "%s %s.\n", done, root.Bus.Model)
			return err
		}
		client, err := stream.NewClientInDomain(nc, root.Bus.Model, root.Bus.Domain)
		if err != nil {
			return err
		}
		return awaitHost(ctx, client, std, done)
	}
	if c.Data == "" {
		return restore(root.Bus.Connect, false)
	}
	return (&serverFlags{Data: c.Data, private: true}).withServer(&root.Bus, nil, restore)
}

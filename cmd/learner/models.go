package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/internal/bus/service"
	"github.com/wickml/wick/internal/bus/sleep"
	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/stream"
)

// hostPatience is how long a command waits for a host to answer for a model.
const hostPatience = 3 * time.Second

type modelsCommand struct {
	List   listModelsCommand  `cmd:"" default:"withargs" help:"List the models. This is the default."`
	Create createModelCommand `cmd:"" help:"Make a model, which the running learners then host."`
	Host   hostModelCommand   `cmd:"" help:"Have the learners host a model that had a process of its own."`
	Delete deleteModelCommand `cmd:"" help:"Delete a model with all its points and labels."`
}

func (modelsCommand) Help() string {
	return `One learner hosts many models, and several learners on a server share them.

	learner models
	learner models create tickets --precision 0.95
	learner models delete tickets`
}

// withCatalog calls use with the server's models, and a client of the one that --model names.
func withCatalog(root *commands, use func(store.Catalog, *stream.Client) error) error {
	nc, err := root.Bus.Connect()
	if err != nil {
		return err
	}
	defer nc.Close()
	client, err := stream.NewClientInDomain(nc, root.Bus.Model, root.Bus.Domain)
	if err != nil {
		return err
	}
	return use(store.Catalog{Conn: nc, Domain: root.Bus.Domain}, client)
}

type listModelsCommand struct{ listFlags }

// modelRow is a line of the list. A model that does not answer has no counts.
type modelRow struct {
	Model   stream.Model `json:"model"`
	State   string       `json:"state"`
	Hosted  bool         `json:"hosted"`
	Bytes   uint64       `json:"bytes"`
	Points  uint64       `json:"points"`
	Labels  int          `json:"labels"`
	Classes int          `json:"classes"`
	Problem string       `json:"problem,omitempty"`
}

func (c *listModelsCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	return withCatalog(root, func(catalog store.Catalog, client *stream.Client) error {
		entries, err := catalog.List(ctx)
		if err != nil {
			return err
		}
		rows := make([]modelRow, len(entries))
		var asking sync.WaitGroup
		for i, e := range entries {
			asking.Go(func() { rows[i] = describeModel(ctx, client, e) })
		}
		if asking.Wait(); c.JSON {
			return printJSON(std.Out, map[string][]modelRow{"models": rows})
		}
		t := cli.NewTable(std.Out, c.CSV, "model", "state", "hosted", "points", "labels", "classes", "mib", "problem")
		for _, r := range rows {
			counts := make([]string, 3)
			if r.State == "running" {
				counts = []string{number(r.Points), number(r.Labels), number(r.Classes)}
			}
			t.Row(string(r.Model), r.State, fmt.Sprint(r.Hosted), counts[0], counts[1], counts[2], fmt.Sprintf("%.1f", float64(r.Bytes)/(1<<20)), r.Problem)
		}
		return t.Flush()
	})
}

func describeModel(ctx context.Context, client *stream.Client, e store.Entry) modelRow {
	row := modelRow{Model: e.Model, State: "stopped", Hosted: e.State == store.Hosted, Bytes: e.Bytes}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var status stream.Status
	client, err := client.For(e.Model)
	if err == nil {
		status, err = client.Status(ctx)
	}
	switch {
	case e.State == store.Deleting:
		row.State = string(e.State)
	case err == nil:
		row.State, row.Points, row.Labels, row.Classes, row.Problem = "running", status.Points, status.Labels, len(status.Classes), status.Problem
	case !errors.Is(err, stream.ErrNoModel):
		row.State, row.Problem = "unknown", err.Error()
	}
	return row
}

// modelArgument is for commands that take a model's name as their argument, or as --model.
type modelArgument struct {
	Name stream.Model `arg:"" optional:"" help:"The model's name: a-z, 0-9, _ and -."`
}

// withModel is withCatalog for the model that is named. It must be, so that a slip cannot mean the default one.
func (a modelArgument) withModel(root *commands, use func(store.Catalog, *stream.Client) error) error {
	switch flagged := root.Bus.Model != stream.DefaultModel; {
	case a.Name == "" && !flagged:
		return cli.Usagef("name the model")
	case a.Name != "" && flagged && a.Name != root.Bus.Model:
		return cli.Usagef("%s and --model %s are two models", a.Name, root.Bus.Model)
	case a.Name != "":
		root.Bus.Model = a.Name
	}
	return withCatalog(root, use)
}

func noSuchModel(err error, name stream.Model) error {
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return fmt.Errorf("there is no model %q", name)
	}
	return err
}

type createModelCommand struct {
	modelArgument
	modelFlags
}

func (c *createModelCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	opt, err := c.options()
	if err != nil {
		return err
	}
	return c.withModel(root, func(catalog store.Catalog, client *stream.Client) error {
		opt.Model, opt.Store.Domain = string(client.Model()), catalog.Domain
		creating, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		if err := service.Create(creating, catalog.Conn, opt); err != nil {
			return err
		}
		return awaitHost(ctx, client, std, "Created")
	})
}

type hostModelCommand struct{ modelArgument }

func (c *hostModelCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	return c.withModel(root, func(catalog store.Catalog, client *stream.Client) error {
		st, err := store.Open(ctx, catalog.Conn, client.Model(), catalog.Domain)
		if err == nil {
			err = st.Host(ctx)
		}
		if err != nil {
			return noSuchModel(err, client.Model())
		}
		return awaitHost(ctx, client, std, "Hosted")
	})
}

// awaitHost says what has been done to a model once it answers, so that the next command finds it.
func awaitHost(ctx context.Context, client *stream.Client, std cli.IO, done string) error {
	ctx, cancel := context.WithTimeout(ctx, hostPatience)
	defer cancel()
	note := " No learner answers for it yet; any that runs without --model will host it."
	for pause := time.Duration(0); sleep.For(ctx, pause) == nil; pause = 10 * time.Millisecond {
		if _, err := client.Status(ctx); err == nil {
			note = ""
			break
		}
	}
	_, err := fmt.Fprintf(std.Out, "%s %s.%s\n", done, client.Model(), note)
	return err
}

type deleteModelCommand struct {
	modelArgument
	Yes bool `short:"y" help:"Do not ask first."`
}

func (deleteModelCommand) Help() string {
	return `It cannot be undone; learner save keeps a copy. A learner that runs the model by name makes it anew, empty.`
}

func (c *deleteModelCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	return c.withModel(root, func(catalog store.Catalog, client *stream.Client) error {
		name := client.Model()
		state, err := catalog.State(ctx, name)
		if err != nil {
			return noSuchModel(err, name)
		}
		if !c.Yes {
			holds := "all its points and labels"
			if row := describeModel(ctx, client, store.Entry{Model: name, State: state}); row.State == "running" {
				holds = fmt.Sprintf("its %d points and %d labels", row.Points, row.Labels)
			}
			fmt.Fprintf(std.Err, "Delete %s, with %s, for good? [y/N] ", name, holds)
			typed := make(chan string, 1)
			go func() {
				line, _ := bufio.NewReader(std.In).ReadString('\n') // the end of the input is a no
				typed <- strings.ToLower(strings.TrimSpace(line))
			}()
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case answer := <-typed:
				if answer != "y" && answer != "yes" {
					return errors.New("nothing was deleted; answer y, or give --yes")
				}
			}
		}
		if err := catalog.Delete(ctx, name); err != nil {
			return err
		}
		_, err = fmt.Fprintf(std.Out, "Deleted %s.\n", name)
		return err
	})
}

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/wickml/wick/internal/bus/natsd"
	"github.com/wickml/wick/internal/bus/service"
	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/internal/replay/eval"
	"github.com/wickml/wick/internal/web"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
)

// throughNATS calls play with a learner on the user's server, or on a private one.
func (c *streamCommand) throughNATS(ctx context.Context, log io.Writer, play func(context.Context, eval.Learner) error) (err error) {
	bus, connectLearner := c.Bus, c.Bus.Connect
	if !bus.Given() {
		server, startErr := natsd.Start(natsd.Options{NoSync: c.NoSync})
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, server.Close()) }()
		bus, connectLearner = cli.Bus{Model: bus.Model, URL: cli.Secret(server.URL())}, server.Connect
	}
	client, closeClient, err := bus.Client()
	if err != nil {
		return err
	}
	defer closeClient()

	if _, err = client.LastInput(ctx); errors.Is(err, stream.ErrNoModel) {
		fmt.Fprintf(log, "Streaming through %s to a new model, %q.\n\n", bus.Server(), bus.Model)
		var stop func()
		if ctx, stop, err = c.startLearner(ctx, log, connectLearner, bus.Domain); err == nil {
			defer stop()
		}
	} else if err == nil {
		fmt.Fprintf(log, "Streaming through %s to the running model %q.\n\n", bus.Server(), bus.Model)
		err = c.checkRunning(ctx, client)
	}
	if err != nil {
		return err
	}
	learner, err := eval.NewBus(ctx, client, c.BatchSize)
	if err != nil {
		return err
	}
	defer learner.Close()
	if c.Serve {
		return c.serve(ctx, log, client, func() error { return play(ctx, learner) })
	}
	return play(ctx, learner)
}

// startLearner runs the service in this process. The context that it returns ends if the service does.
func (c *streamCommand) startLearner(ctx context.Context, log io.Writer, connect func(...nats.Option) (*nats.Conn, error), domain string) (context.Context, func(), error) {
	conn, err := connect()
	if err != nil {
		return nil, nil, err
	}
	svc, err := service.Start(ctx, conn, service.Options{
		Model: string(c.Bus.Model), Learner: c.config(), NoRebuilds: c.NoRebuild, QuickStop: !c.Bus.Given(),
		Store:  store.Options{Domain: domain},
		Logger: slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	if err != nil {
		conn.Close()
		return nil, nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	go func() { cancel(svc.Wait()) }()
	stop := func() {
		_ = svc.Close() // a failure has ended ctx, with its cause
		conn.Close()
	}
	if err := svc.WaitReady(); err != nil {
		stop()
		return nil, nil, err
	}
	return ctx, stop, nil
}

// checkRunning guards a model that is in use, and refuses flags that it would ignore.
func (c *streamCommand) checkRunning(ctx context.Context, client *stream.Client) error {
	if c.Learner != (online.Config{}) || c.NoRebuild {
		return cli.Usagef("model %q has its own settings; leave out the learner's flags, or name a new model with --model", client.Model())
	}
	status, err := client.Status(ctx)
	if err == nil && status.Points > 0 && !c.Force {
		return fmt.Errorf("model %q has learned from %d points, and would keep what it learns now; name a new model with --model, or pass --force", client.Model(), status.Points)
	}
	return err
}

// serve shows the page during play, and after it until ctx ends.
func (c *streamCommand) serve(ctx context.Context, log io.Writer, client *stream.Client, play func() error) error {
	listener, err := web.Listen(c.HTTP, "")
	if err != nil {
		return fmt.Errorf("--http: %w", err)
	}
	server := &http.Server{Handler: web.Handler(client, web.Options{Image: c.Image}), ReadHeaderTimeout: 10 * time.Second}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	defer server.Close() //nolint:errcheck // nothing is left to do about it

	fmt.Fprintf(log, "The page is at http://%s\n\n", listener.Addr())
	if err := play(); err != nil && !errors.Is(err, context.Canceled) {
		return err
	} else if err == nil {
		fmt.Fprintf(log, "\nThe page stays at http://%s until you press Ctrl-C.\n", listener.Addr())
	}
	select {
	case err = <-served:
	case <-ctx.Done():
		if err = context.Cause(ctx); errors.Is(err, context.Canceled) {
			return nil
		}
	}
	return err
}

package main

import (
	"context"
	"time"

	"github.com/wickml/wick/internal/bus/service"
	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
)

// modelFlags set up a new model.
type modelFlags struct {
	Learner  online.Config `embed:"" group:"Learner"`
	Embedder string        `group:"Learner" placeholder:"NAME" help:"Refuse points that name another embedder."`
	Seed     uint64        `group:"Learner" placeholder:"N" help:"Seed of the learner's random choices."`

	InputMB  uint32        `group:"Storage" name:"input-mb" placeholder:"4096" help:"Cap on the input stream, in MiB, reserved whole if given. When it is full, publishers are refused."`
	OutputMB uint32        `group:"Storage" name:"output-mb" placeholder:"1024" help:"Cap on the stored feed, likewise. When it is full, the oldest records go."`
	Replicas uint8         `group:"Storage" placeholder:"N" help:"Copies of a new model's streams (default: 3 on a cluster, otherwise 1)."`
	Lease    time.Duration `group:"Storage" placeholder:"5s" help:"How long a new model's standby waits for a silent leader."`
}

func (f *modelFlags) options() (service.Options, error) {
	opt := service.Options{
		Learner: f.Learner, Embedder: f.Embedder,
		Store: store.Options{Replicas: int(f.Replicas), InputBytes: int64(f.InputMB) << 20, OutputBytes: int64(f.OutputMB) << 20, Lease: f.Lease},
	}
	if opt.Learner.Seed = f.Seed; f.Lease != 0 && f.Lease < 500*time.Millisecond {
		return opt, cli.Usagef("--lease must be at least 500ms")
	}
	return opt, nil
}

type runCommand struct {
	serverFlags
	modelFlags

	Feed            stream.Encoding `group:"Service" enum:"json,msgpack" default:"json" placeholder:"json|msgpack" help:"The feed's encoding (default: json)."`
	NoRebuild       bool            `group:"Service" help:"Run batch jobs only on request."`
	RebuildEvery    time.Duration   `group:"Service" placeholder:"10m" help:"The longest that new input waits for a batch job."`
	CheckpointEvery time.Duration   `group:"Service" placeholder:"1h" help:"The longest that new input waits for a checkpoint."`

	httpFlags
	logFlags
}

func (runCommand) Help() string {
	return `Without --nats it runs a NATS server of its own. With --nats, a second learner of the same model stands by.
It also hosts its share of the models that learner models create has made, unless it has both --nats and --model.
A stored model keeps its settings: a learner flag that differs from them is an error.

	learner --data ./wick-data
	learner --nats nats://bus:4222 --model tickets --width 768 --embedder e5-base`
}

func (c *runCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	if min(c.RebuildEvery, c.CheckpointEvery) < 0 {
		return cli.Usagef("--rebuild-every and --checkpoint-every must be positive")
	}
	opt, err := c.options()
	if err != nil {
		return err
	}
	opt.Model, opt.Feed, opt.Logger = string(root.Bus.Model), c.Feed, c.logger(std)
	opt.NoRebuilds, opt.RebuildEvery, opt.CheckpointEvery = c.NoRebuild, c.RebuildEvery, c.CheckpointEvery

	return c.withServer(&root.Bus, opt.Logger, func(connect connector, embedded bool) error {
		opt.Seize, opt.Guests = embedded, embedded || root.Bus.Model == stream.DefaultModel
		return c.serve(ctx, &root.Bus, connect, opt)
	})
}

type replicaCommand struct {
	httpFlags
	logFlags
}

func (replicaCommand) Help() string {
	return `It keeps a copy of the model and shares the predict requests. It writes nothing, and never takes over.

	learner replica --nats nats://bus:4222 --model tickets`
}

func (c *replicaCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	return c.serve(ctx, &root.Bus, root.Bus.Connect, service.Options{Model: string(root.Bus.Model), Replica: true, Logger: c.logger(std)})
}

type workerCommand struct{ logFlags }

func (workerCommand) Help() string {
	return `While a worker runs, the learner sends it the model's batch jobs. A job whose worker dies is run again.

	learner worker --nats nats://bus:4222 --model tickets`
}

func (c *workerCommand) Run(ctx context.Context, root *commands, std cli.IO) error {
	log := c.logger(std)
	nc, err := root.Bus.Connect(connectionOptions(log)...)
	if err != nil {
		return err
	}
	defer nc.Close()
	return service.Work(ctx, nc, service.Options{Model: string(root.Bus.Model), Store: store.Options{Domain: root.Bus.Domain}, Logger: log})
}

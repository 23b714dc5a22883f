// Package service runs a model on NATS.
//
// A model's state is decided by two logs: the input, and the commits of the
// output, which say how far the input has been answered and where the leader
// settled labels or adopted a snapshot. Every process begins as a follower: it
// loads a checkpoint and replays both logs. A replica never does more. A learner
// that wins the lease appends a commit of its own, which fences out the leader
// before it, and from then on writes the commits that it used to read.
package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
)

// Defaults of [Options].
const (
	defaultRebuildEvery    = 10 * time.Minute
	defaultCheckpointEvery = time.Hour
)

// Options configure a Service. The zero value leads the default model.
type Options struct {
	Model string

	// Learner and Embedder set up a new model. A stored model keeps its own
	// settings, and one given here that differs from them is an error; but its caps may change.
	Learner  online.Config
	Embedder string

	Feed  stream.Encoding
	Store store.Options

	// Replica follows the model and answers predict, but never leads.
	Replica bool
	// Seize takes the lease at once. It suits a learner that holds the server's
	// data folder, which shows that its predecessor is dead.
	Seize bool

	// Guests has a [Host] run its share of the hosted models too.
	Guests bool

	// NoRebuilds runs batch jobs only on request.
	NoRebuilds bool
	// RebuildEvery is the longest that new input waits for a batch job, and
	// CheckpointEvery for a checkpoint.
	RebuildEvery, CheckpointEvery time.Duration
	// QuickStop leaves out the checkpoint that shortens the next start.
	QuickStop bool

	// Bulk, if set, carries the logs and the stored objects, so that requests
	// do not wait behind them.
	Bulk   *nats.Conn
	Logger *slog.Logger

	guest bool // the model is a hosted one, which is never made here
	cpu   *cpu

	maxHold    time.Duration // the longest that a backlog waits for a job
	maxLag     time.Duration // the longest that a ready copy trails the log, or a ready leader stands still
	startGrace time.Duration // how long a server that may itself be starting can refuse a model
}

// Role is what a process is doing for its model.
type Role string

// The roles.
const (
	Starting Role = "starting" // loading, catching up, or waiting for a dead leader's lease
	Standby  Role = "standby"
	Leader   Role = "leader"
	Replica  Role = "replica"
	Stopped  Role = "stopped"
)

// env is what the parts of a service share. It never changes, so any goroutine may use it.
type env struct {
	opt     Options
	name    stream.Model
	id      string // of this process
	conn    *nats.Conn
	log     *slog.Logger
	metrics *metrics
	store   *store.Store // nil outside a session
}

// Service is a running learner, standby or replica. It is safe for concurrent use.
type Service struct {
	env
	seize   bool // Options.Seize, until a session has won the lease
	damages int  // sessions in a row that ended in damage

	view atomic.Pointer[view]

	stop      context.CancelCauseFunc
	ready     chan struct{}
	readyOnce sync.Once
	done      chan struct{}
	err       error
}

// view is what the service shows to requests and metrics.
type view struct {
	role  Role
	store *store.Store
	model *model // nil until it has caught up
}

// Start runs the service in the background until ctx ends or Close is called.
// The connections stay the caller's to close, afterwards.
func Start(ctx context.Context, nc *nats.Conn, opt Options) (*Service, error) {
	if _, _, err := opt.identify(); err != nil {
		return nil, err
	}
	if _, err := online.New(opt.Learner); err != nil {
		return nil, err
	}
	return start(ctx, nc, opt), nil
}

// start is Start, for options that are known to be good.
func start(ctx context.Context, nc *nats.Conn, opt Options) *Service {
	name, log, _ := opt.identify()
	opt.cpu = cmp.Or(opt.cpu, newCPU())
	opt.Bulk = cmp.Or(opt.Bulk, nc)
	opt.RebuildEvery = cmp.Or(opt.RebuildEvery, defaultRebuildEvery)
	opt.CheckpointEvery = cmp.Or(opt.CheckpointEvery, defaultCheckpointEvery)
	opt.maxHold = cmp.Or(opt.maxHold, 3*time.Second)
	opt.maxLag = cmp.Or(opt.maxLag, 10*time.Second)
	s := &Service{env: env{opt: opt, name: name, id: rand.Text(), conn: nc, log: log}, seize: opt.Seize, ready: make(chan struct{}), done: make(chan struct{})}
	s.metrics = newMetrics(s)
	s.show(view{role: Starting})

	ctx, s.stop = context.WithCancelCause(ctx)
	go func() {
		defer close(s.done)
		s.err = guard(func() error { return persist(ctx, s.env, s.ready, s.runOrRecover) })
		s.show(view{role: Stopped})
	}()
	return s
}

func (o *Options) settings() settings { return settings{o.Embedder, o.Learner} }

func (o *Options) identify() (stream.Model, *slog.Logger, error) {
	name := cmp.Or(stream.Model(o.Model), stream.DefaultModel)
	return name, cmp.Or(o.Logger, slog.New(slog.DiscardHandler)).With("model", string(name)), name.Validate()
}

func (s *Service) show(v view) {
	was := s.view.Swap(&v)
	if was == nil || was.role == v.role {
		return
	}
	if v.model == nil {
		s.log.Info(string(v.role))
		return
	}
	s.log.Info(string(v.role), "seq", v.model.progress().Seq)
	s.readyOnce.Do(func() { close(s.ready) })
}

// Role returns what the process is doing now.
func (s *Service) Role() Role { return s.view.Load().role }

// Problem returns nil if the process has caught up and is making progress, and
// otherwise says why not.
func (s *Service) Problem() (problem error) {
	if !s.conn.IsConnected() || !s.opt.Bulk.IsConnected() {
		return errors.New("the NATS server is out of reach")
	}
	v := s.view.Load()
	if v.role == Stopped {
		return cmp.Or(s.Wait(), errors.New("it has stopped"))
	}
	if v.store != nil {
		problem = v.store.Health.Problem()
	}
	if problem == nil && v.model == nil {
		return errors.New("it has not caught up")
	}
	return problem
}

// Serving reports whether there is no [Service.Problem].
func (s *Service) Serving() bool { return s.Problem() == nil }

// WaitReady waits until the service first leads, stands by or replicates, or
// returns the reason why it never will.
func (s *Service) WaitReady() error {
	select {
	case <-s.ready:
		return nil
	case <-s.done:
		return cmp.Or(s.err, context.Canceled)
	}
}

// Wait waits for the service to end, and returns nil if it was asked to.
func (s *Service) Wait() error {
	<-s.done
	return s.err
}

// Close stops the service and waits for it.
func (s *Service) Close() error {
	s.stop(nil)
	return s.Wait()
}

// Collector returns the service's metrics.
func (s *Service) Collector() prometheus.Collector { return s.metrics }

// Package store is all that a model keeps in JetStream: the input log, the
// output log that records what has been learned from it, checkpoints and
// snapshots, the lease and the workers' queue. It knows nothing of learning.
//
// docs/formats.md describes the layout.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/stream"
)

// Defaults of [Options].
const (
	defaultInputBytes  = 4 << 30
	defaultOutputBytes = 1 << 30
	defaultLease       = 5 * time.Second
)

// MinBytes is the smallest size of either log.
const MinBytes = 16 << 20

const (
	// callTimeout is how long to wait for one reply before asking again.
	callTimeout = 2 * time.Second
	retryPause  = 100 * time.Millisecond
)

var (
	// ErrDamaged means that stored data is missing or is not what was written.
	// Trying again will not help.
	ErrDamaged = errors.New("stored data is damaged")
	// ErrLater means that a later release wrote the data, which is left as it is.
	ErrLater = codec.ErrLater
	// ErrUnusable means that the server or a stream is set up in a way that
	// cannot keep a model safely.
	ErrUnusable = errors.New("unusable JetStream setup")
)

// Options apply to streams as they are created. Sizes that are given also
// resize existing streams.
type Options struct {
	// Replicas is the number of copies. Zero means 3 on a cluster, otherwise 1.
	Replicas int
	// InputBytes and OutputBytes cap the logs. Zero means the default, or as
	// large a part of it as the server has room for.
	InputBytes, OutputBytes int64
	// Lease is how long a silent leader keeps its place.
	Lease time.Duration
}

// Store is one model's storage.
type Store struct {
	Model         stream.Model
	Input, Output *Log
	Objects       *Objects

	js       jetstream.JetStream
	replicas int
	leases   jetstream.KeyValue
	leaseTTL time.Duration
}

// Create opens a model's storage, making whatever part of it does not exist.
func Create(ctx context.Context, nc *nats.Conn, model stream.Model, opt Options) (*Store, error) {
	js, err := jetstream.New(nc, jetstream.WithDefaultTimeout(callTimeout))
	if err != nil {
		return nil, err
	}
	// The output log comes first: the input log's existence tells publishers that
	// the model is there.
	out, err := ensureLog(ctx, js, outputConfig(model, opt.Replicas), opt.OutputBytes)
	if err != nil {
		return nil, err
	}
	replicas := out.Replicas
	if opt.Replicas != 0 && opt.Replicas != replicas {
		return nil, fmt.Errorf("%w: %d replicas were asked for, but %s has %d", ErrUnusable, opt.Replicas, out.Name, replicas)
	}
	if err := ensureObjects(ctx, js, model, replicas); err != nil {
		return nil, err
	}
	// The whole bucket expires, because renewing a key would clear a TTL of its own.
	_, err = js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: leaseBucket(model), TTL: cmp.Or(opt.Lease, defaultLease), Replicas: replicas})
	if err != nil && !errors.Is(err, jetstream.ErrBucketExists) {
		return nil, err
	}
	if _, err := ensureLog(ctx, js, inputConfig(model, replicas), opt.InputBytes); err != nil {
		return nil, err
	}
	return Open(ctx, nc, model)
}

// Open opens the storage of an existing model, and changes nothing.
func Open(ctx context.Context, nc *nats.Conn, model stream.Model) (*Store, error) {
	js, err := jetstream.New(nc, jetstream.WithDefaultTimeout(callTimeout))
	if err != nil {
		return nil, err
	}
	s := &Store{js: js, Model: model}
	if s.Input, err = openLog(ctx, js, inputConfig(model, 0)); err != nil {
		return nil, err
	}
	if s.Output, err = openLog(ctx, js, outputConfig(model, 0)); err != nil {
		return nil, err
	}
	s.replicas = s.Output.config.Replicas
	if s.Objects, err = openObjects(ctx, js, model); err != nil {
		return nil, err
	}
	if s.leases, err = js.KeyValue(ctx, leaseBucket(model)); err != nil {
		return nil, err
	}
	status, err := s.leases.Status(ctx)
	if err != nil {
		return nil, err
	}
	if s.leaseTTL = status.TTL(); s.leaseTTL == 0 {
		return nil, fmt.Errorf("%w: bucket %s has no TTL", ErrUnusable, leaseBucket(model))
	}
	return s, nil
}

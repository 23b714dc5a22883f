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

	"github.com/wickml/wick/internal/bus/natsx"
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
	// Domain is the JetStream domain. If empty, it is the server's own.
	Domain string
	// Replicas is the number of copies. Zero means 3 on a cluster, otherwise 1.
	Replicas int
	// InputBytes and OutputBytes cap the logs. Zero means the default, which
	// is reserved as it is needed and as far as the server has room.
	InputBytes, OutputBytes int64
	// Lease is how long a silent leader keeps its place.
	Lease time.Duration
}

// Store is one model's storage.
type Store struct {
	Model         stream.Model
	Input, Output *Log
	Objects       *Objects
	Health        *Health

	js       jetstream.JetStream
	leases   jetstream.KeyValue
	leaseTTL time.Duration
	filling  chan struct{} // signals that a log has had many bytes
}

func newStore(nc *nats.Conn, model stream.Model, domain string) (*Store, error) {
	js, err := natsx.JetStream(nc, domain, jetstream.WithDefaultTimeout(callTimeout))
	return &Store{Model: model, Health: new(Health), js: js, filling: make(chan struct{}, 1)}, err
}

// Create opens a model's storage, making whatever part of it does not exist.
func Create(ctx context.Context, nc *nats.Conn, model stream.Model, opt Options) (*Store, error) {
	s, err := newStore(nc, model, opt.Domain)
	if err == nil {
		err = s.create(ctx, opt)
	}
	if err == nil {
		err = s.open(ctx)
	}
	return s, explain(err)
}

func (s *Store) create(ctx context.Context, opt Options) error {
	if small := min(cmp.Or(opt.InputBytes, MinBytes), cmp.Or(opt.OutputBytes, MinBytes)); small < MinBytes {
		return fmt.Errorf("%w: a log needs at least %d bytes, not %d", ErrUnusable, MinBytes, small)
	}
	account, err := s.js.AccountInfo(ctx)
	if err != nil {
		return err
	}
	if state, err := s.state(ctx); state == Deleting {
		return errDeleting
	} else if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	objectStream := "OBJ_" + objectBucket(s.Model)
	// The input log comes last: its existence tells everyone that the rest is ready.
	parts := []struct {
		name string
		make func(layout) error
	}{
		{s.Model.OutputStream(), func(l layout) error {
			_, err := s.js.CreateStream(ctx, outputConfig(s.Model, l))
			return err
		}},
		{objectStream, func(l layout) error {
			_, err := s.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: objectBucket(s.Model), Replicas: l.replicas, MaxBytes: l.objects})
			return err
		}},
		// The whole bucket expires, because renewing a key would clear a TTL of its own.
		{leaseStream(s.Model), func(l layout) error {
			_, err := s.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{
				Bucket: leaseBucket(s.Model), TTL: cmp.Or(opt.Lease, defaultLease), Replicas: l.replicas, MaxBytes: smallBytes,
			})
			return err
		}},
		{s.Model.InputStream(), func(l layout) error {
			_, err := s.js.CreateStream(ctx, inputConfig(s.Model, l))
			return err
		}},
	}
	var l layout
	add := func(part func(layout) error, replicas int) (err error) {
		if l.replicas != replicas {
			if l, err = s.fit(ctx, account, replicas, opt); err != nil {
				return err
			}
		}
		return part(l)
	}
	for i, part := range parts {
		existing, err := s.js.Stream(ctx, part.name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			err = add(part.make, cmp.Or(opt.Replicas, 3))
			if opt.Replicas == 0 && hasCode(err, codeNotClustered, codeNoTier) {
				err = add(part.make, 1)
			}
			if i == 0 && err == nil {
				if err = checkReplicas(l.replicas, 0, account); err != nil {
					err = errors.Join(err, s.remove(ctx, part.name))
				}
				opt.Replicas = l.replicas
			}
		} else if i == 0 && err == nil {
			replicas := existing.CachedInfo().Config.Replicas
			err = checkReplicas(replicas, opt.Replicas, account)
			opt.Replicas = replicas
		}
		if part.name == objectStream && err == nil {
			err = s.update(ctx, objectStream, noDirectReads)
		}
		if err != nil {
			return fmt.Errorf("stream %s: %w", part.name, err)
		}
	}
	return cmp.Or(s.update(ctx, s.Model.OutputStream(), resize(opt.OutputBytes)), s.update(ctx, s.Model.InputStream(), resize(opt.InputBytes)))
}

// Open opens the storage of an existing model in a JetStream domain, which may be "".
// It changes nothing.
func Open(ctx context.Context, nc *nats.Conn, model stream.Model, domain string) (*Store, error) {
	s, err := newStore(nc, model, domain)
	if err == nil {
		err = s.open(ctx)
	}
	return s, explain(err)
}

func (s *Store) open(ctx context.Context) (err error) {
	if s.Input, err = s.openLog(ctx, inputConfig(s.Model, layout{})); err != nil {
		return err
	}
	if s.Output, err = s.openLog(ctx, outputConfig(s.Model, layout{})); err != nil {
		return err
	}
	if s.Objects, err = openObjects(ctx, s.js, s.Model); err != nil {
		return err
	}
	if s.leases, err = s.js.KeyValue(ctx, leaseBucket(s.Model)); err != nil {
		return err
	}
	status, err := s.leases.Status(ctx)
	if err != nil {
		return err
	}
	if s.leaseTTL = status.TTL(); s.leaseTTL == 0 {
		return fmt.Errorf("%w: bucket %s has no TTL", ErrUnusable, leaseBucket(s.Model))
	}
	return nil
}

// EndInput appends an empty message to the input, so that a reader has one to reach, and returns its place.
func (s *Store) EndInput(ctx context.Context) (uint64, error) {
	ack, err := s.js.Publish(ctx, s.Model.Subject(stream.TopicLabels), []byte("[]"))
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

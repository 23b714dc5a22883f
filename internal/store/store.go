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
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/stream"
)

// Defaults of [Options].
const (
	DefaultInputBytes  = 4 << 30
	DefaultOutputBytes = 1 << 30
	DefaultLease       = 5 * time.Second
)

// MinBytes is the smallest size of either log.
const MinBytes = 16 << 20

const (
	// callTimeout is how long to wait for one reply before asking again.
	callTimeout = 2 * time.Second
	retryPause  = 100 * time.Millisecond
)

// Codes of the JetStream API that nats.go has no name for.
const (
	codeStorageExceeded jetstream.ErrorCode = 10047
	codeNotClustered    jetstream.ErrorCode = 10074
)

var (
	// ErrDamaged means that stored data is missing or is not what was written.
	// Trying again will not help.
	ErrDamaged = errors.New("stored data is damaged")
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
	Input, Output *Log
	Objects       *Objects

	js       jetstream.JetStream
	model    stream.Model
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
	_, err = js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: leaseBucket(model), TTL: cmp.Or(opt.Lease, DefaultLease), Replicas: replicas})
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
	s := &Store{js: js, model: model}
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

func leaseBucket(m stream.Model) string   { return "WICK_" + string(m) + "_LEASE" }
func commitSubject(m stream.Model) string { return m.Subject("commits") }

func inputConfig(m stream.Model, replicas int) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:       m.InputStream(),
		Subjects:   m.InputSubjects(),
		Replicas:   replicas,
		MaxBytes:   DefaultInputBytes,
		Discard:    jetstream.DiscardNew,
		DenyDelete: true,
	}
}

// outputConfig republishes, so that plain subscribers see only what was stored:
// a deposed leader's refused commit still reaches whoever listens on its subject.
func outputConfig(m stream.Model, replicas int) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:       m.OutputStream(),
		Subjects:   []string{commitSubject(m)},
		Replicas:   replicas,
		MaxBytes:   DefaultOutputBytes,
		Discard:    jetstream.DiscardOld,
		DenyDelete: true,
		RePublish:  &jetstream.RePublish{Source: commitSubject(m), Destination: m.Subject(stream.TopicPredictions)},
	}
}

// ensureLog creates the stream if it is not there, and gives it size unless that is 0.
func ensureLog(ctx context.Context, js jetstream.JetStream, want jetstream.StreamConfig, size int64) (jetstream.StreamConfig, error) {
	if size != 0 && size < MinBytes {
		return want, fmt.Errorf("%w: %s needs at least %d bytes, not %d", ErrUnusable, want.Name, MinBytes, size)
	}
	s, err := js.Stream(ctx, want.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		s, err = createLog(ctx, js, want, size)
	}
	if err == nil && size != 0 && size != s.CachedInfo().Config.MaxBytes {
		// The server meets a lower cap by dropping the oldest messages, read or not.
		info := s.CachedInfo()
		if size < int64(info.State.Bytes) {
			return want, fmt.Errorf("%w: %s holds %d bytes, more than the %d asked for", ErrUnusable, want.Name, info.State.Bytes, size)
		}
		info.Config.MaxBytes = size
		s, err = js.UpdateStream(ctx, info.Config)
	}
	switch {
	case hasCode(err, codeStorageExceeded, codeNotClustered, jetstream.JSErrCodeJetStreamNotEnabled, jetstream.JSErrCodeJetStreamNotEnabledForAccount):
		return want, fmt.Errorf("%w: stream %s: %w", ErrUnusable, want.Name, err)
	case err != nil:
		return want, fmt.Errorf("stream %s: %w", want.Name, err)
	}
	return s.CachedInfo().Config, nil
}

func createLog(ctx context.Context, js jetstream.JetStream, want jetstream.StreamConfig, size int64) (jetstream.Stream, error) {
	config := want
	config.Replicas, config.MaxBytes = cmp.Or(want.Replicas, 3), cmp.Or(size, want.MaxBytes)
	for {
		s, err := js.CreateStream(ctx, config)
		switch {
		case hasCode(err, codeNotClustered) && want.Replicas == 0:
			config.Replicas = 1
		case hasCode(err, codeStorageExceeded) && size == 0 && config.MaxBytes > MinBytes:
			config.MaxBytes /= 4
		default:
			return s, err
		}
	}
}

// checkConfig refuses a stream that could drop, forge or misplace a message.
func checkConfig(got, want jetstream.StreamConfig) error {
	republishes := want.RePublish == nil || got.RePublish != nil && *got.RePublish == *want.RePublish
	for _, rule := range []struct {
		kept bool
		text string
	}{
		{slices.Equal(slices.Sorted(slices.Values(got.Subjects)), slices.Sorted(slices.Values(want.Subjects))), fmt.Sprint("have the subjects ", want.Subjects)},
		{got.Storage == jetstream.FileStorage, "use file storage"},
		{got.PersistMode != jetstream.AsyncPersistMode, "not persist asynchronously"},
		{got.Retention == jetstream.LimitsPolicy, "have limits retention"},
		{got.Discard == want.Discard, "have the policy " + want.Discard.String()},
		{got.MaxBytes >= MinBytes, fmt.Sprint("have a maximum size of at least ", MinBytes, " bytes")},
		{got.MaxAge == 0 && !got.AllowMsgTTL, "not expire messages"},
		{got.MaxMsgs <= 0 && got.MaxMsgsPerSubject <= 0, "not limit the number of messages"},
		{!got.AllowRollup, "not allow rollups"},
		{!got.AllowDirect, "not allow direct reads"},
		{republishes, "republish to the feed's subject"},
	} {
		if !rule.kept {
			return fmt.Errorf("%w: stream %s must %s", ErrUnusable, got.Name, rule.text)
		}
	}
	return nil
}

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, api.ErrorCode)
}

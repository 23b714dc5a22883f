package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/stream"
)

// Codes of the JetStream API that nats.go has no name for.
const (
	codeStorageExceeded jetstream.ErrorCode = 10047
	codeNotClustered    jetstream.ErrorCode = 10074
)

func leaseBucket(m stream.Model) string   { return "WICK_" + string(m) + "_LEASE" }
func commitSubject(m stream.Model) string { return m.Subject("commits") }

func inputConfig(m stream.Model, replicas int) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:       m.InputStream(),
		Subjects:   m.InputSubjects(),
		Replicas:   replicas,
		MaxBytes:   defaultInputBytes,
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
		MaxBytes:   defaultOutputBytes,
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

package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/internal/bus/natsx"
	"github.com/wickml/wick/stream"
)

func leaseBucket(m stream.Model) string   { return "WICK_" + string(m) + "_LEASE" }
func leaseStream(m stream.Model) string   { return "KV_" + leaseBucket(m) }
func commitSubject(m stream.Model) string { return m.Subject("commits") }

func inputConfig(m stream.Model, l layout) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:       m.InputStream(),
		Subjects:   m.InputSubjects(),
		Replicas:   l.replicas,
		MaxBytes:   l.input.reserved,
		Metadata:   l.input.metadata(),
		Discard:    jetstream.DiscardNew,
		DenyDelete: true,
	}
}

// outputConfig republishes, so that plain subscribers see only what was stored:
// a deposed leader's refused commit still reaches whoever listens on its subject.
func outputConfig(m stream.Model, l layout) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:       m.OutputStream(),
		Subjects:   []string{commitSubject(m)},
		Replicas:   l.replicas,
		MaxBytes:   l.output.reserved,
		Metadata:   l.output.metadata(),
		Discard:    jetstream.DiscardOld,
		DenyDelete: true,
		RePublish:  &jetstream.RePublish{Source: commitSubject(m), Destination: m.Subject(stream.TopicPredictions)},
	}
}

// update stores a stream's configuration if change says that it has changed it.
func (s *Store) update(ctx context.Context, name string, change func(*jetstream.StreamInfo) (bool, error)) error {
	existing, err := s.js.Stream(ctx, name)
	if err != nil {
		return err
	}
	changed, err := change(existing.CachedInfo())
	if changed {
		_, err = s.js.UpdateStream(ctx, existing.CachedInfo().Config)
	}
	return err
}

// noDirectReads is a change for the objects' stream. A direct read may reach a lagging
// server, which would call a new object missing. A handle that was opened before the
// change goes on trying them, so it must come before the model can be opened.
func noDirectReads(info *jetstream.StreamInfo) (bool, error) {
	was := info.Config.AllowDirect
	info.Config.AllowDirect = false
	return was, nil
}

// resize is the change that gives a log a fixed size, unless that is 0.
func resize(size int64) func(*jetstream.StreamInfo) (bool, error) {
	return func(info *jetstream.StreamInfo) (bool, error) {
		if size == 0 || size == info.Config.MaxBytes && info.Config.Metadata[capKey] == "" {
			return false, nil
		}
		// The server meets a lower cap by dropping the oldest messages, read or not.
		if size < int64(info.State.Bytes) {
			return false, fmt.Errorf("%w: %s holds %d bytes, more than the %d asked for", ErrUnusable, info.Config.Name, info.State.Bytes, size)
		}
		info.Config.MaxBytes = size
		delete(info.Config.Metadata, capKey)
		return true, nil
	}
}

func checkReplicas(replicas, asked int, account *jetstream.AccountInfo) error {
	switch {
	case asked != 0 && asked != replicas:
		return fmt.Errorf("%w: %d replicas were asked for, but it has %d", ErrUnusable, asked, replicas)
	case replicas > 1 && account.API.Level < safeClusterLevel:
		return fmt.Errorf("%w: this nats-server's version is before 2.12, and can acknowledge a message that a full replicated stream did not store; "+
			"upgrade the servers, or give a new model --replicas 1", ErrUnusable)
	}
	return nil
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
		{got.Discard == jetstream.DiscardOld || got.Duplicates >= natsx.RetryWindow, fmt.Sprint("have a duplicate_window of at least ", natsx.RetryWindow, ", for which clients retry")},
		{!got.NoAck && !got.Sealed, "take and acknowledge messages"},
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

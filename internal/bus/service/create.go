package service

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/stream"
)

// Create makes a hosted model. Of the options it uses Model, Learner, Embedder and Store.
func Create(ctx context.Context, nc *nats.Conn, opt Options) error {
	name, _, err := opt.identify()
	if err != nil {
		return err
	}
	settings, err := settingsToCommit(nil, opt.settings())
	if err != nil {
		return err
	}
	exists := fmt.Errorf("the model %q exists already", name)
	// Storage with no commit is what an interrupted try has left.
	if st, err := store.Open(ctx, nc, name, opt.Store.Domain); err == nil && st.Output.LastState().LastSeq > 0 {
		return exists
	} else if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	st, err := store.Create(ctx, nc, name, opt.Store)
	if err != nil {
		return err
	}
	_, err = st.NewWriter(0).Append(ctx, store.Commit{Leader: rand.Text(), Settings: settings}, stream.AppendFeed(nil, stream.JSON, new(stream.Feed)))
	if errors.Is(err, store.ErrDeposed) {
		return exists
	} else if err != nil {
		return err
	}
	return st.Host(ctx)
}

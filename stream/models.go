package stream

import (
	"context"
	"slices"
	"strings"

	"github.com/wickml/wick/internal/bus/natsx"
)

// For returns a client of another model on the same connection.
func (c *Client) For(model Model) (*Client, error) {
	if err := model.Validate(); err != nil {
		return nil, err
	}
	return &Client{conn: c.conn, js: c.js, model: model, gatherers: c.gatherers}, nil
}

// Models lists the models that the server stores, in order of name.
func (c *Client) Models(ctx context.Context) ([]Model, error) {
	ctx, cancel := withDefaultTimeout(ctx, requestTimeout)
	defer cancel()
	return natsx.Permitted(ctx, c.conn, ".STREAM.NAMES", func(ctx context.Context) (models []Model, _ error) {
		names := c.js.StreamNames(ctx)
		for name := range names.Name() {
			if m := Model(strings.TrimSuffix(strings.TrimPrefix(name, "WICK_"), "_IN")); m.InputStream() == name && m.Validate() == nil {
				models = append(models, m)
			}
		}
		slices.Sort(models)
		return models, names.Err()
	})
}

package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/internal/bus/sleep"
	"github.com/wickml/wick/stream"
)

// CallHeader is on a message of points whose callers wait for the answers. Its value is the message's id.
const CallHeader = "Wick-Call"

// appendPatience is how long AppendPoints keeps trying.
const appendPatience = 4 * time.Second

// ErrNotStored means that the server has refused a message.
var ErrNotStored = errors.New("nothing was stored")

// AppendPoints stores a message of points once, and returns its place. After any
// error but [ErrNotStored] it may be stored.
func (s *Store) AppendPoints(ctx context.Context, id string, body []byte) (uint64, error) {
	msg := &nats.Msg{Subject: s.Model.Subject(stream.TopicPoints), Header: nats.Header{jetstream.MsgIDHeader: {id}, CallHeader: {id}}, Data: body}
	for began, unsure := time.Now(), false; ; {
		try, cancel := context.WithTimeout(ctx, callTimeout)
		ack, err := s.js.PublishMsg(try, msg, jetstream.WithRetryAttempts(0))
		if cancel(); err == nil {
			return ack.Sequence, nil
		}
		if unsure = unsure || !errors.As(err, new(*jetstream.APIError)) && !errors.Is(err, jetstream.ErrNoStreamResponse); !unsure {
			return 0, fmt.Errorf("%w: %w", ErrNotStored, err)
		}
		if time.Since(began) > appendPatience || sleep.For(ctx, retryPause) != nil {
			return 0, err
		}
	}
}

package ingest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/wickml/wick/internal/bus/marks"
	"github.com/wickml/wick/internal/bus/sleep"
	"github.com/wickml/wick/stream"
)

// errNoAnswer means that the model's learner is down, or stuck.
var errNoAnswer = errors.New("the learner is not answering")

// marks returns those with a prefix, once the learner has read its input up to seq. It waits through
// a restart or a failover, and for as long as the learner is getting on.
func (in *Ingester) marks(ctx context.Context, prefix string, seq uint64) ([]marks.Mark, error) {
	request, err := stream.Marshal(stream.MsgPack, stream.Request{ID: prefix})
	if err != nil {
		return nil, err
	}
	var reached uint64
	moved := time.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		var reply marks.Reply
		attempt, cancel := context.WithTimeout(ctx, 5*time.Second)
		body, err := in.Client.Request(attempt, marks.Topic, request)
		if cancel(); err == nil {
			err = stream.Unmarshal(body, &reply)
		}
		switch {
		case err == nil && reply.Seq >= seq:
			return reply.Marks, nil
		case errors.Is(err, nats.ErrPermissionViolation):
			return nil, err
		case reply.Seq > reached:
			reached, moved = reply.Seq, time.Now()
		case time.Since(moved) > in.Patience && ctx.Err() == nil:
			return nil, errors.Join(fmt.Errorf("%w after %v", errNoAnswer, in.Patience), err)
		}
		if err := sleep.For(ctx, pause); err != nil {
			return nil, err
		}
	}
}

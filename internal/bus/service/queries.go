package service

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wickml/wick/stream"
)

const (
	// holdLasts is how long a point is kept from others once a source has been given it.
	holdLasts = 10 * time.Minute
	mostHolds = 1 << 17

	// An offer is renewed only after offerFresh, so that asking again and again stores nothing.
	offerFresh    = time.Hour
	offerBatch    = 1000 // ids, which then fit in a message
	offerPatience = 2 * time.Second
)

// querier answers queries, on one goroutine. Its holds end with the leader's term.
type querier struct {
	env
	model *model
	holds map[string]hold // by id
}

type hold struct {
	source string
	until  time.Time
}

func (s *querier) queries(ctx context.Context, q request) ([]byte, error) {
	args, err := stream.DecodeRequest(q.body)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	maps.DeleteFunc(s.holds, func(_ string, h hold) bool { return now.After(h.until) })
	var list []stream.Query
	s.model.readLong(func() {
		list = orEmpty(s.model.learner.QueriesExcept(args.Limit, func(id string) bool {
			h, held := s.holds[id]
			return held && h.source != args.Source
		}))
	})
	sent := list
	body, err := fit(q, len(list), func(n int) stream.QueriesReply {
		sent = list[:n]
		return stream.QueriesReply{Queries: sent}
	})
	source := strings.Clone(args.Source)
	for _, query := range sent {
		if source != "" && len(s.holds) < mostHolds {
			s.holds[query.ID] = hold{source, now.Add(holdLasts)}
		}
	}
	if err := s.offer(ctx, sent, now); err != nil {
		s.log.Warn("cannot store that points were offered, so they can be labelled by id only while they are in the window", "error", err)
	}
	return body, err
}

// offer tells every copy of the model, through its input, to keep the points labellable.
func (s *querier) offer(ctx context.Context, queries []stream.Query, now time.Time) error {
	var ids []string
	s.model.read(func() {
		for _, q := range queries {
			if at, ok := s.model.learner.Offered(q.ID); !ok || now.Sub(at) > offerFresh {
				ids = append(ids, q.ID)
			}
		}
	})
	ctx, cancel := context.WithTimeout(ctx, offerPatience)
	defer cancel()
	js, err := jetstream.New(s.conn)
	for batch := range slices.Chunk(ids, offerBatch) {
		if body, _ := stream.Marshal(stream.MsgPack, stream.Control{Op: stream.OpOffer, IDs: batch}); err == nil { // text always encodes
			_, err = js.Publish(ctx, s.name.Subject(stream.TopicControl), body)
		}
	}
	return err
}

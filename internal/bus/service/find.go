package service

import (
	"context"
	"errors"
	"strconv"

	"github.com/wickml/wick/stream"
)

func (m *model) find(_ context.Context, q request) ([]byte, error) {
	args, err := stream.DecodeFindRequest(q.body)
	if err != nil {
		return nil, err
	}
	from := 0
	if args.After != "" {
		if from, err = strconv.Atoi(args.After); err != nil || from <= 0 {
			return nil, errors.New("after must be the next of an earlier page")
		}
	}
	var reply []byte
	m.readLong(func() {
		found, next := m.learner.Find(args.Filter, from, args.Limit)
		reply, err = fit(q, len(found), func(n int) stream.FindReply {
			page := stream.FindReply{Points: orEmpty(found[:n])}
			if n < len(found) {
				next = m.learner.Place(found[n].ID)
			}
			if next > 0 {
				page.Next = strconv.Itoa(next)
			}
			return page
		})
	})
	return reply, err
}

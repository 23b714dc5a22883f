package service

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/wickml/wick/stream"
)

// findPatience is how long find looks before it gives a short page.
const findPatience = 200 * time.Millisecond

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
	// The model may learn between the steps.
	var found []stream.Found
	var places []int
	for began, more := time.Now(), true; more; more = from > 0 && len(found) < args.Limit && time.Since(began) < findPatience {
		m.readLong(func() {
			var step []stream.Found
			step, from = m.learner.Find(args.Filter, from, args.Limit-len(found))
			for _, point := range step {
				found, places = append(found, point), append(places, m.learner.Place(point.ID))
			}
		})
	}
	return fit(q, len(found), func(n int) stream.FindReply {
		page := stream.FindReply{Points: orEmpty(found[:n])}
		if n < len(found) {
			from = places[n]
		}
		if from > 0 {
			page.Next = strconv.Itoa(from)
		}
		return page
	})
}

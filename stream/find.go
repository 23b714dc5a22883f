package stream

import (
	"bytes"
	"context"
	"errors"
	"iter"

	"github.com/wickml/wick/report"
)

// These are described in package report.
//
//nolint:revive // their comments are there
type (
	Filter = report.Filter
	Found  = report.Found
)

// FindRequest asks for a page of the recent points that pass a filter.
type FindRequest struct {
	Filter
	Limit int    `json:"limit,omitempty"`
	After string `json:"after,omitempty"` // the Next of the page before
}

// FindReply is a page of points, the newest first. Any page may be short, or empty.
type FindReply struct {
	Points []Found `json:"points"`
	Next   string  `json:"next,omitempty"` // empty on the last page
}

// DecodeFindRequest reads a request, which may be empty, and brings Limit into 1 to [MaxLimit].
func DecodeFindRequest(body []byte) (q FindRequest, err error) {
	if len(bytes.TrimSpace(body)) == 0 {
		return FindRequest{Limit: DefaultLimit}, nil
	}
	common, err := DecodeRequest(body)
	if err != nil {
		return q, err
	}
	err = decodeObject(body, func(r *reader, object token) {
		var m struct {
			Class  scalar `json:"class"`
			Answer scalar `json:"answer"`

			Unknown       bool    `json:"unknown"`
			MinConfidence float64 `json:"min_confidence"`
			MaxConfidence float64 `json:"max_confidence"`
			Nodes         []int32 `json:"nodes"`
		}
		r.library(object, &m)
		q.Filter = Filter{
			Class: m.Class.name(r, "class"), Answer: m.Answer.name(r, "answer"), Unknown: m.Unknown,
			MinConfidence: float32(m.MinConfidence), MaxConfidence: float32(m.MaxConfidence), Nodes: m.Nodes,
		}
	})
	if err == nil && !(min(q.MinConfidence, q.MaxConfidence) >= 0 && max(q.MinConfidence, q.MaxConfidence) <= 1) {
		err = errors.New("a confidence is from 0 to 1")
	}
	q.Limit, q.After = common.Limit, common.After
	return q, err
}

// Find yields the recent points that pass the filter, the newest first, fetching at most
// pageSize at a time. An error is the last thing that it yields.
func (c *Client) Find(ctx context.Context, filter Filter, pageSize int) iter.Seq2[Found, error] {
	return func(yield func(Found, error) bool) {
		for request := (FindRequest{Filter: filter, Limit: pageSize}); ; {
			var page FindReply
			body, err := Marshal(JSON, request)
			if err == nil {
				page, err = ask[FindReply](ctx, c, TopicFind, body)
			}
			if err != nil {
				yield(Found{}, err)
				return
			}
			for _, point := range page.Points {
				if !yield(point, nil) {
					return
				}
			}
			if request.After = page.Next; page.Next == "" {
				return
			}
		}
	}
}

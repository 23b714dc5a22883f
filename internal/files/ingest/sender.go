package ingest

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go"

	"github.com/wickml/wick/internal/bus/marks"
	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/stream"
)

// sender publishes the rows of one run, and marks each message with how far it takes the run.
type sender struct {
	*stream.Publisher
	points, labels int
	columns        []string // of the points

	// The publisher sends a batch either just before or just after it takes an item,
	// so a message ends at one of the last two.
	total        int
	now, earlier progress
	tooLarge     func(error)
}

func (in *Ingester) newSender(r *run) *sender {
	s := &sender{now: r.stored, tooLarge: in.bad.Add}
	if r.relabel {
		s.now.labels = 0
	}
	s.Publisher = in.Client.NewPublisher(stream.PublishOptions{BatchSize: in.BatchSize, Header: func(total int) nats.Header {
		at := s.now
		if total < s.total {
			at = s.earlier
		}
		return nats.Header{marks.Header: {r.key() + " " + at.String()}}
	}})
	return s
}

// point sends a row, which takes the run to the given place.
func (s *sender) point(ctx context.Context, id string, row *dataset.Row, to progress) error {
	s.total, s.earlier, s.now = s.total+1, s.now, to
	err := s.Point(ctx, stream.Point{ID: id, X: row.X, Label: row.Label, Source: row.Source, Note: row.Note, Embedder: row.Embedder, Fields: row.Fields, Columns: s.columns})
	if err == nil && row.Label != "" {
		s.labels++
	}
	return s.count(&s.points, err)
}

// label sends a row's label, if it has one.
func (s *sender) label(ctx context.Context, id string, row *dataset.Row) error {
	if row.Label == "" {
		return nil
	}
	s.total, s.earlier = s.total+1, s.now
	return s.count(&s.labels, s.Label(ctx, stream.Label{ID: id, Label: row.Label, Source: row.Source}))
}

func (s *sender) count(sent *int, err error) error {
	if errors.Is(err, stream.ErrTooLarge) {
		s.total--
		s.tooLarge(err)
		return nil
	}
	*sent++
	return err
}

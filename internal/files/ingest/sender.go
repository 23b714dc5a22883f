package ingest

import (
	"context"
	"errors"
	"path/filepath"
	"strconv"

	"github.com/cespare/xxhash/v2"
	"github.com/nats-io/nats.go"

	"github.com/wickml/wick/internal/bus/marks"
	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/stream"
)

// sender publishes the rows of one run, and marks each message with how far it takes the run.
type sender struct {
	*stream.Publisher
	points, labels int
	columns        []string       // of the points
	later          []stream.Label // they follow their points in messages of their own

	// The publisher sends a batch either just before or just after it takes an item,
	// so a message ends at one of the last two.
	total        int
	now, earlier progress
	tooLarge     func(error)
}

// origin names the file that the labels are from. A point has one file of its own, whatever that is called.
func (in *Ingester) origin() string {
	name := "points"
	if in.Files.Labels != "" {
		name = strconv.FormatUint(xxhash.Sum64String(filepath.Base(in.Files.Labels)), 36)
	}
	if in.Again {
		name += marks.Again
	}
	return name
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
		return nats.Header{marks.Header: {r.key() + " " + at.String()}, marks.FileHeader: {in.origin()}}
	}})
	return s
}

func asPoint(id string, row *dataset.Row, columns []string) stream.Point {
	return stream.Point{ID: id, X: row.X, Label: row.Label, Source: row.Source, Note: row.Note, Embedder: row.Embedder, Fields: row.Fields, Columns: columns}
}

// point sends a row, which takes the run to the given place.
func (s *sender) point(ctx context.Context, id string, row *dataset.Row, to progress) error {
	p := asPoint(id, row, s.columns)
	if row.Given != nil {
		p.Label, p.Source = "", ""
		s.labelLater(id, row)
	}
	s.total, s.earlier, s.now = s.total+1, s.now, to
	err := s.Point(ctx, p)
	if err == nil && p.Label != "" {
		s.labels++
	}
	return s.count(&s.points, err)
}

// labelLater notes the labels of a row of points, with its values, for [sender.sendLater].
func (s *sender) labelLater(id string, row *dataset.Row) {
	given := row.Given
	if given == nil && row.Label != "" {
		given = []dataset.Row{*row}
	}
	for i := range given {
		l := asLabel(id, &given[i])
		l.X, l.Fields, l.Columns, l.Note, l.Embedder = row.X, row.Fields, s.columns, row.Note, row.Embedder
		s.later = append(s.later, l)
	}
}

func (s *sender) sendLater(ctx context.Context) (err error) {
	for i := 0; i < len(s.later) && err == nil; i++ {
		err = s.count(&s.labels, s.send(ctx, s.later[i]))
	}
	clear(s.later)
	s.later = s.later[:0]
	return err
}

func asLabel(id string, row *dataset.Row) stream.Label {
	l := stream.Label{ID: id, Label: row.Label, Source: row.Source}
	if e := row.Exported; e != nil {
		l.GivenAt, l.Confirmed = e.GivenAt, e.Confirmed
	}
	if row.Exported != nil && row.X.Len()+len(row.Fields) > 0 {
		l.X, l.Fields, l.Note = row.X, row.Fields, row.Note
	}
	return l
}

// label sends a row of a file of labels.
func (s *sender) label(ctx context.Context, id string, row *dataset.Row) error {
	l := asLabel(id, row)
	if e := row.Exported; e != nil && e.Columns != nil {
		s.columns = e.Columns
	}
	l.Columns = s.columns
	return s.count(&s.labels, s.send(ctx, l))
}

// skip says that a row came back blank.
func (s *sender) skip(ctx context.Context, id string) error {
	return s.count(new(int), s.send(ctx, stream.Label{ID: id, Blank: true}))
}

func (s *sender) send(ctx context.Context, l stream.Label) error {
	s.total, s.earlier = s.total+1, s.now
	return s.Label(ctx, l)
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

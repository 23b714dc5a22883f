package ingest

import (
	"context"
	"fmt"

	"github.com/wickml/wick/internal/bus/marks"
	"github.com/wickml/wick/internal/cli"
	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/internal/fingerprint"
	"github.com/wickml/wick/stream"
)

const printsBatch = 8192

// prints returns the model's print of each point's values, and of the point that it has under that id.
func (in *Ingester) prints(ctx context.Context, points []stream.Point) (given, held []fingerprint.Print, err error) {
	const replyBytes = 20 // for each point
	for len(points) > 0 {
		n := min(len(points), printsBatch, in.Client.MaxBody()/replyBytes)
		body := stream.AppendPoints(nil, stream.MsgPack, points[:n])
		for len(body) > in.Client.MaxBody() && n > 1 {
			n /= 2
			body = stream.AppendPoints(body[:0], stream.MsgPack, points[:n])
		}
		var reply marks.Prints
		if body, err = in.Client.Request(ctx, marks.PrintsTopic, body); err == nil {
			err = stream.Unmarshal(body, &reply)
		}
		if err != nil || len(reply.Given) != n || len(reply.Held) != n {
			return nil, nil, fmt.Errorf("nothing was sent, since the learner does not say which rows it has (%w); --again sends them regardless", err)
		}
		for i := range n {
			given, held = append(given, fingerprint.Print(reply.Given[i])), append(held, fingerprint.Print(reply.Held[i]))
		}
		points = points[n:]
	}
	return given, held, nil
}

// probedRows is how many rows of a file have their ids checked before any is sent.
const probedRows = 256

const conflictAdvice = "if these are other points, give them ids of their own with --id-prefix"

// probeIDs refuses a file whose first ids mostly stand for other points. If an earlier input began with
// the same row, it also refuses one whose ids the model has forgotten, for it would learn them twice.
func (in *Ingester) probeIDs(ctx context.Context, rows []dataset.Row, info dataset.Info, seenBefore bool) error {
	points := make([]stream.Point, min(len(rows), probedRows))
	for i := range points {
		points[i] = asPoint(in.prefix()+rows[i].ID, &rows[i], in.columns(info))
	}
	given, held, err := in.prints(ctx, points)
	var same int
	var conflicts []string
	for i := range given {
		if held[i].Matches(given[i]) {
			same++
		} else if held[i] != 0 && given[i] != 0 {
			conflicts = append(conflicts, points[i].ID)
		}
	}
	switch {
	case err != nil:
		return err
	case len(conflicts) > max(same, 1):
		return fmt.Errorf("%s: its ids, such as %s, stand for other points in the model, so nothing was sent; %s",
			info.Name, cli.Printable(dataset.Quote(conflicts[0])), conflictAdvice)
	case seenBefore && same+len(conflicts) == 0:
		return errCannotTell(info.Name)
	}
	return nil
}

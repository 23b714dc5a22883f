package service

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/wickml/wick/internal/bus/marks"
	"github.com/wickml/wick/internal/bus/store"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
)

// delivery returns how a message's points and labels came.
func delivery(msg store.Message) *online.Delivery {
	file, again := strings.CutSuffix(msg.Header.Get(marks.FileHeader), marks.Again)
	return &online.Delivery{Time: time.Unix(0, msg.Time), File: file, Again: again}
}

func (m *model) learnLabels(out *[]result, entries []entry) {
	defer m.frozen.Store(nil)
	for i := range entries {
		e := &entries[i]
		var a online.Answer
		similar := m.learner.Similar(e.label.Label)
		if l := e.label; l.Blank && l.Err == nil {
			m.blank(l.ID)
		} else if admit(&e.point, m.Settings.Embedder) {
			a.Outcome, e.point.Err = m.learner.Label(online.Label{
				ID: l.ID, Class: l.Label, Source: l.Source, If: l.If, Time: l.GivenAt, Confirmed: l.Confirmed,
				X: l.X, Fields: l.Fields, Columns: l.Columns, Note: l.Note, Via: e.via,
			})
		}
		a.Err = e.point.Err
		more := m.outcome(e, &a)
		if more != nil && more.label != nil {
			more.label.Similar = similar
		}
		m.pass(out, e, nil, more)
	}
}

// outcome reports a label's outcome, a rejection, both or neither.
func (m *model) outcome(e *entry, a *online.Answer) *extras {
	if a.Outcome == "" && a.Err == nil && a.Refusal == nil {
		return nil
	}
	more, counts, id := new(extras), &m.Marks.Open, e.point.ID
	switch label := (stream.LabelOutcome{Seq: e.seq, ID: id, Outcome: string(a.Outcome)}); {
	case a.Refusal != nil:
		label.Outcome, label.Error, more.label = stream.Refused, a.Refusal.Error(), &label
		m.Rejected++
		m.Marks.Refuse(id, a.Refusal, false)
	case a.Outcome == online.Unchanged:
		counts.Unchanged++
	case a.Outcome == online.Overruled:
		counts.Overruled++
	case a.Outcome != "":
		if more.label = &label; a.Outcome == online.Expired || a.Outcome == online.Resting {
			counts.Unapplied++
		}
	}
	if a.Err != nil {
		if m.Rejected++; errors.Is(a.Err, online.ErrConflict) {
			counts.Conflicts++
		}
		m.Marks.Refuse(id, a.Err, errors.Is(a.Err, online.ErrDuplicate))
		more.rejection = &stream.Rejection{Seq: e.seq, Index: e.index, ID: id, Error: a.Err.Error()}
	}
	return more
}

// blank skips a point that was offered, and came back without a label.
func (m *model) blank(id string) {
	if _, offered := m.learner.Offered(id); offered && m.learner.Skip(id, true) == nil {
		m.Marks.Open.Skipped++
	}
}

// export keeps a point's labels on one page.
func (m *model) export(q request, args stream.Request) ([]byte, error) {
	var points [][]online.Diagnosis
	more := false
	m.readLong(func() {
		labels, size := 0, 0
		for point := range m.learner.Export(args.After, args.Vectors) {
			if more = labels >= args.Limit || size > q.maxReply; more {
				break
			}
			points, labels = append(points, point), labels+len(point)
			for _, d := range point {
				size += 208 + len(d.ID) + len(d.Note) + 5*len(d.X) + 16*len(d.Fields)
			}
		}
	})
	return fit(q, len(points), func(n int) stream.ExportReply {
		reply := stream.ExportReply{Labels: orEmpty(slices.Concat(points[:n]...))}
		if more || n < len(points) {
			reply.Next = points[n-1][0].ID
		}
		return reply
	})
}

func (m *model) labellers(_ context.Context, q request) ([]byte, error) {
	var list []online.Labeller
	m.readLong(func() { list = m.learner.Labellers() })
	return fit(q, len(list), func(n int) stream.SourcesReply { return stream.SourcesReply{Sources: list[:n]} })
}

func (m *model) similar(q request, args stream.Request) ([]byte, error) {
	var reply stream.SimilarReply
	m.read(func() { reply.Similar = m.learner.Similar(args.Label) })
	return stream.Marshal(q.encoding, reply)
}

func (m *model) prints(_ context.Context, q request) ([]byte, error) {
	asked, err := new(stream.Decoder).Points(nil, q.body)
	if err != nil {
		return nil, err
	}
	points := convert(asked, func(p stream.Point) online.Point { return point(&p) })
	var reply marks.Prints
	m.readLong(func() { reply.Given, reply.Held = m.learner.Prints(points) })
	return stream.Marshal(q.encoding, reply)
}

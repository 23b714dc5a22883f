package online

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/learn/features"
	"github.com/wickml/wick/internal/math/packed"
)

// isBare reports whether a point is only a vector, to a model that takes it as it stands.
func (p *Point) isBare(s *features.Schema, learnNote bool) bool {
	return p.Fields == nil && p.Columns == nil && s.IsPlain() && (p.Note == "" || p.X.Len() > 0 && !learnNote)
}

func (p *Point) values() features.Point {
	return features.Point{X: p.X, Columns: p.Columns, Fields: p.Fields, Note: p.Note}
}

// admitRecord stores a point that must be matched to the model's features.
func (l *Learner) admitRecord(p Point, id arrival, a *Answer) error {
	m := &l.match
	if err := m.Set(&l.schema, p.values(), l.config.LearnNote); err != nil {
		return err
	}
	if m.NoteLearned {
		p.Note = field.Clip(p.Note, MaxNoteLength)
	}
	l.row = m.AppendRow(l.row[:0])
	if err := l.admit(&p, id, len(l.row)); err != nil {
		return err
	}
	copy(l.window.row(l.window.next-1), l.row)
	a.Warning = m.Warning()
	if l.schema.Add(m) && l.schema.Points > 1 {
		l.schedule.urgent = true
	}
	return nil
}

// vectorsOf returns the vectors that the model makes of some rows.
func (p *Predictor) vectorsOf(rows []packed.Row) packed.Source {
	if p.model == nil {
		return packed.Source{Len: len(rows)}
	}
	return p.model.Features.Rows(rows)
}

// PredictPoints is [Learner.Predict] for points of any kind. It reads only their values.
func (l *Learner) PredictPoints(dst []Answer, points []Point) []Answer {
	return l.view().PredictPoints(dst, points)
}

// features describes what the model knows by name.
func (l *Learner) features() []Feature {
	var e *features.Encoder
	if m := l.trainer.Model; m != nil {
		e = m.Features
	}
	return l.schema.Describe(e)
}

// noteOf returns what to show of a point: its note or, for a record without one, its fields.
func (l *Learner) noteOf(note string, row packed.Row) string {
	if note != "" || len(l.schema.Fields) == 0 {
		return note
	}
	x, fields := l.schema.Unpack(row)
	if x != nil && len(l.schema.Columns) <= shownColumns {
		for j, f := range slices.Backward(l.schema.Columns) {
			fields = slices.Insert(fields, 0, field.Number(f.Name, x[j]))
		}
	}
	var parts []string
	for _, f := range fields {
		if f.Kind != field.KindMissing {
			parts = append(parts, fmt.Sprintf("%s: %v", f.Name, f.Value()))
		}
	}
	return field.Clip(strings.Join(parts, ", "), MaxNoteLength)
}

const shownColumns = 32

package online

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/fingerprint"
	"github.com/wickml/wick/internal/learn/features"
	"github.com/wickml/wick/internal/math/packed"
)

// This file says which point an id stands for.

func checkID(id string) error {
	switch {
	case id == "":
		return errors.New("the id is empty")
	case len(id) > MaxIDLength:
		return tooLong("id", id, MaxIDLength)
	}
	return nil
}

// findPoint returns a copy of the id's point, from wherever it is still kept; or nil.
func (l *Learner) findPoint(id string) *keptPoint {
	if k := l.labels.byID[id]; k != nil {
		return new(k.point())
	}
	if p := l.ledger.shelved(id); p != nil {
		return new(*p)
	}
	if number, ok := l.window.find(id); ok {
		_, note, row := l.window.point(number)
		return &keptPoint{number: number, note: string(note), row: bytes.Clone(row), given: l.window.entry(number).given}
	}
	if gone := l.printOfGone(id); gone != 0 {
		if i := slices.Index(l.reservoir.ids, xxhash.Sum64String(id)); i >= 0 && gone.Matches(l.schema.Print(l.reservoir.rows[i])) {
			return l.recovered(id, "", l.reservoir.rows[i])
		}
	}
	return nil
}

// recovered returns a point that has left the window, given its values.
func (l *Learner) recovered(id, note string, row packed.Row) *keptPoint {
	number := l.labels.numberAmong(l.window.first, xxhash.Sum64String(id))
	return &keptPoint{number: number, note: note, row: row, given: given{class: noClass}}
}

// printOf returns the print of the id's point, or 0 if none is remembered.
func (l *Learner) printOf(id string) fingerprint.Print {
	if number, ok := l.window.find(id); ok {
		return l.schema.Print(l.window.row(number))
	}
	return l.printOfGone(id)
}

// printOfGone is printOf for an id that is not in the window.
func (l *Learner) printOfGone(id string) fingerprint.Print {
	return cmp.Or(l.printOfKept(id), l.window.past.print(xxhash.Sum64String(id)))
}

// printOfKept is printOfGone by the ledger alone.
func (l *Learner) printOfKept(id string) fingerprint.Print {
	if l.window.first == 0 {
		return 0
	}
	if a := l.ledger.byID[id]; a != nil && a.print != 0 {
		return a.print
	}
	if p := l.ledger.offered.points.get(id); p != nil {
		return l.schema.Print(p.row)
	}
	return 0
}

// rowOf returns a point's values as they would be stored, in new memory.
func (l *Learner) rowOf(p *Point, m *features.Match) (packed.Row, error) {
	if p.isBare(&l.schema, l.config.LearnNote) {
		if err := l.vectorRule().check(p.X); err != nil {
			return nil, err
		}
		return packed.New(p.X), nil
	}
	if err := m.Set(&l.schema, p.values(), l.config.LearnNote); err != nil {
		return nil, err
	}
	return m.AppendRow(nil), nil
}

// carriedBy returns the point whose values a label has, or nil.
func (l *Learner) carriedBy(in *Label) *Point {
	s := &l.schema
	onlyNotes := s.Width == 0 && len(s.Fields) == 1 && s.Fields[0].Name == field.Note
	if in.X.Len()+len(in.Fields) == 0 && (in.Note == "" || !onlyNotes) {
		return nil
	}
	return &Point{ID: in.ID, X: in.X, Fields: in.Fields, Columns: in.Columns, Note: in.Note, Via: in.Via}
}

// recognise returns p, whose id is taken, as a point to keep; or [ErrConflict] if the id is another's.
func (l *Learner) recognise(p *Point) (*keptPoint, error) {
	row, err := l.rowOf(p, &l.match)
	if err != nil {
		return nil, err
	}
	if !l.printOf(p.ID).Matches(l.schema.Print(row)) {
		return nil, ErrConflict
	}
	return l.recovered(p.ID, string([]byte(field.Clip(p.Note, MaxNoteLength))), row), nil
}

// mostErased bounds the erasures that are remembered.
const mostErased = 1 << 18

func erasedKey(id string) string { return strconv.FormatUint(xxhash.Sum64String(id), 36) }

// noteErased remembers by two hashes that a point was erased.
func (g *ledger) noteErased(id string, values fingerprint.Print) {
	if g.erased.put(erasedKey(id), values.Short()); g.erased.len() > mostErased {
		g.erased.take(g.erased.first.id)
	}
}

// leftOut reports whether p is a row of a file that would bring back an erased point.
func (l *Learner) leftOut(p *Point) bool {
	if l.ledger.erased.len() == 0 || !p.Via.once() {
		return false
	}
	erased := l.ledger.erased.get(erasedKey(p.ID))
	if erased == nil || l.hasPoint(p.ID) {
		return false
	}
	row, err := l.rowOf(p, &l.match)
	return err == nil && erased.Matches(l.schema.Print(row))
}

func (l *Learner) hasPoint(id string) bool {
	_, recent := l.window.find(id)
	return recent || l.printOfGone(id) != 0
}

// Prints returns for each point a hash of its values, and one of the values that its id stands for in
// the learner. Either is 0 if there are none. Of an old point only 21 bits are remembered.
func (l *Learner) Prints(points []Point) (given, held []uint64) {
	var m features.Match
	given, held = make([]uint64, len(points)), make([]uint64, len(points))
	for i := range points {
		if row, err := l.rowOf(&points[i], &m); err == nil {
			given[i] = uint64(l.schema.Print(row))
		}
		held[i] = uint64(l.printOf(points[i].ID))
		if erased := l.ledger.erased.get(erasedKey(points[i].ID)); erased != nil && held[i] == 0 {
			held[i] = uint64(*erased)
		}
	}
	return given, held
}

package online

import (
	"github.com/wickml/wick/internal/math/packed"
)

// Record is what the learner holds of one point.
type Record struct {
	ID, Note string
	Label    string  // "" if it has none
	X        Vector  // wide vectors of floats are kept to three digits
	Fields   []Field // all that is not in X, which is empty if it has a gap
	Then     Answer  // the class and confidence that it got on arrival
	Now      Answer
}

// Lookup finds a point that is recent or labelled.
func (l *Learner) Lookup(id string) (Record, bool) {
	r := Record{ID: id}
	var row packed.Row
	var then given
	k := l.labels.byID[id]
	if number, ok := l.window.find(id); ok {
		var note []byte
		_, note, row = l.window.point(number)
		r.Note, then = string(note), l.window.entry(number).given
	} else if k != nil {
		r.Note, then, row = k.note, k.given, k.Row
	} else {
		return Record{}, false
	}
	if k != nil {
		r.Label = l.classes.name(k.Class)
	}
	switch name := l.classes.name(then.class); {
	case then.withheld:
		r.Then.Reason = ReasonImprecise
	case name == "":
		r.Then.Reason = "no class was given"
	default:
		r.Then = Answer{Label: name, Confidence: then.confidence, Top: [3]Score{{Class: name, Value: then.confidence}}}
	}
	r.X.Floats, r.Fields = l.schema.Unpack(row)
	r.Now = l.timeless().answerRows(row)[0]
	return r, true
}

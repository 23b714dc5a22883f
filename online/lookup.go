package online

// Record is what the learner holds of one point.
type Record struct {
	ID, Note string
	Label    string  // "" if it has none
	Sources  []Vote  // each source's label, oldest first
	X        Vector  // wide vectors of floats are kept to three digits
	Fields   []Field // all that is not in X, which is empty if it has a gap
	Then     Answer  // the class and confidence that it got on arrival
	Now      Answer
}

// Lookup finds a point that is recent, labelled or offered.
func (l *Learner) Lookup(id string) (Record, bool) {
	p, a := l.findPoint(id), l.ledger.byID[id]
	if p == nil {
		return Record{}, false
	}
	r, row := Record{ID: id, Note: p.note, Label: a.class(), Sources: a.describe(), Then: l.recall(p.given)}, p.row
	r.X.Floats, r.Fields = l.schema.Unpack(row)
	r.Now = l.timeless().answerRows(row)[0]
	return r, true
}

package online

// A class's id is its column in the model. This file changes ids everywhere at once. A fit must follow.

// merge moves the labels of one class to another.
func (l *Learner) merge(old, into classID) {
	for _, k := range l.labels.all {
		if k.Class == old || k.Class == into {
			k.Doubt, k.Suggested = 0, k.Class
		}
	}
	l.labels.changes += l.classes.all[old].labels
	to := l.classes.identity()
	to[old] = into
	l.renumber(to)
	l.dropJob()
}

// spareColumns is how many free ids the table may have beyond as many as it uses.
const spareColumns = 16

// sweepClasses frees the ids of the classes that have lost their labels, and closes the gaps if they are many.
func (l *Learner) sweepClasses() {
	t := &l.classes
	live := 0
	for _, c := range t.all {
		live += min(c.labels, 1)
	}
	if live == len(t.all) {
		return
	}
	// An empty class stays while the job's sources have its column, or a covered label may bring it back.
	sparse, full := len(t.all) > 2*live+spareColumns, len(t.byName) >= l.config.MaxClasses
	to, next, freed, sampled := t.identity(), classID(0), false, false
	for id, c := range t.all {
		switch {
		case c.labels > 0 && sparse:
			to[id] = next
			next++
		case c.labels > 0:
		case sparse || c.name != "" && (full || !c.sampled && !l.ledger.hasClass(c.name)):
			to[id], freed, sampled = noClass, true, sampled || c.sampled
		}
	}
	if !freed {
		return
	}
	if l.renumber(to); sampled || sparse {
		l.dropJob()
	}
	if sparse && l.trainer.Model != nil {
		t.all = t.all[:next]
		l.trainer.Model.DropClasses()
	}
}

func (l *Learner) dropJob() {
	if l.schedule.urgent = true; l.trainer.Model != nil {
		l.trainer.Model.DropJob()
	}
}

// renumber gives each class the id that to has for it, which is noClass for one without labels that is to go.
func (l *Learner) renumber(to []classID) {
	become := func(id classID) classID {
		if id == noClass {
			return noClass
		}
		return to[id]
	}
	l.labels.compact()
	l.labels.renumber(become)
	l.classes.renumber(become)
	l.window.renumber(become)
	for _, s := range []*shelf{&l.ledger.resting, &l.ledger.offered} {
		for _, p := range s.points.all() {
			p.given.class = become(p.given.class)
		}
	}
	if l.trainer.Pool.Revise(l.labels.classOf(), become); l.trainer.Model != nil {
		l.trainer.Model.DropRaw()
	}
}

package online

import (
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/trainer"
	"github.com/wickml/wick/internal/math/packed"
)

// readVersion1 reads a state of format version 1, which had no sections, and in which the
// model knew a class by a column of its own. That column becomes the class's id.
func (l *Learner) readVersion1(c *codec.Coder) {
	config, d, s := &l.config, &l.drift, &l.schedule
	codec.Text(c, &config.Summary)
	codec.Text(c, &config.Update)
	codec.Text(c, &config.Metric)
	codec.Int(c, &config.Seed)
	c.Double(&config.Precision)
	c.Bool(&config.NoGraphTerm)
	c.Count(&config.Width, &config.Window, &config.MaxNodes, &config.MaxLabels, &config.MaxClasses, &config.MaxWaiting)
	config.MaxKept = defaultKept
	c.Count(&l.schema.Width, &s.blockEnd, &l.answered, &d.count, &d.left, &d.start, &d.classes)
	c.Check(l.schema.Width <= MaxWidth, "the width is out of range")

	columns, merged := l.classes.readVersion1(c)
	classes := len(l.classes.all)
	nodes := l.trainer.ReadVersion1(c, &trainer.Facts{Layout: l.schema.Layout, Classes: classes})
	l.window.code(c, l.schema.Layout, classes)
	l.reservoir.code(c, &l.window, l.schema.Layout)
	sources := l.labels.readVersion1(c, l.schema.Width, classes, nodes)
	l.ledger.readWaitingVersion1(c)
	l.trainer.ReadFitsVersion1(c, len(l.labels.all))
	codec.Int(c, &s.version)
	c.Count(&s.points, &s.changes, &s.labels, new(int), &s.residuals)
	c.Bool(&s.urgent)
	for range 3 + 2*100 { // a histogram of confidences, which the record replaces
		c.Float(new(float32))
	}
	if l.codeEvents(c); !c.Reading() {
		return
	}
	renumber := func(ids ...*classID) {
		for _, id := range ids {
			if *id != noClass && l.classes.all[columns[*id]].name == "" {
				*id = merged[*id]
			}
			if *id != noClass {
				*id = columns[*id]
			}
		}
	}
	for i := range l.classes.all {
		rival := &l.classes.all[i].watch.rival
		*rival = columns[*rival]
	}
	for number := l.window.first; number < l.window.next; number++ {
		renumber(&l.window.entry(number).given.class)
	}
	came := 0
	for turn, k := range l.labels.all {
		k.Class = columns[k.Class]
		renumber(&k.given.class, &k.baseline)
		if class := l.classes.name(k.Class); !k.dead && class != "" {
			for _, source := range sources[turn] {
				a := l.ledger.enter(&Label{ID: k.id, Class: class, Source: source, Confirmed: k.Confirmed}, false)
				a.print = l.schema.Print(k.Row)
				l.ledger.join(a, true)
			}
		}
		came = min(max(came, k.Number+1), l.window.next)
		k.Turn, k.Came, k.expected = turn, came, k.given
	}
}

// readVersion1 returns the column of each class and, for one without a name, the class that it was merged into.
func (t *classTable) readVersion1(c *codec.Coder) (columns, merged []classID) {
	var ids []classID
	codec.Slice(c, &ids, func(id *classID, c *codec.Coder) { codec.Int(c, id) })
	var byID []class
	codec.Slice(c, &byID, func(k *class, c *codec.Coder) {
		codec.Text(c, &k.name)
		merged = append(merged, noClass)
		codeClass(c, &merged[len(merged)-1], len(ids), true)
		c.Count(new(int))
		c.Float(new(float32))
		k.watch.code(c, len(ids))
		k.sampled = k.name != ""
	})
	c.Check(len(byID) == len(ids), "a column has no class")
	columns = slices.Repeat([]classID{noClass}, len(ids))
	for column, id := range ids {
		if c.Check(id >= 0 && int(id) < len(ids) && columns[id] == noClass, "a class is not in its column"); c.Reading() {
			t.all, columns[id] = append(t.all, byID[id]), classID(column)
		}
	}
	return columns, merged
}

// readVersion1 returns the sources that gave each label.
func (s *labelStore) readVersion1(c *codec.Coder, width, classes, nodes int) (sources [][]string) {
	c.Count(&s.learned, &s.changes, &s.retired, new(int), new(int))
	c.Bool(&s.removed)
	codec.Slice(c, &s.all, func(p **label, c *codec.Coder) {
		k := new(label)
		*p = k
		codeClass(c, &k.Class, classes, false)
		c.Count(&k.Serial, &k.Number)
		codec.Text(c, &k.id, &k.note)
		sources = append(sources, nil)
		codec.Texts(c, &sources[len(sources)-1])
		packed.Code(c, &k.Row, width)
		k.given.code(c, classes)
		codeClass(c, &k.baseline, classes, true)
		c.Bool(&k.correction, &k.dead, &k.Confirmed)
		c.Float(&k.Weight)
		k.Link.Code(c, nodes)
		k.Code(c, classes)
	})
	c.Check(s.learned <= len(s.all) && (nodes > 0 || len(s.all) == 0), "more labels are learned than exist")
	return sources
}

func (g *ledger) readWaitingVersion1(c *codec.Coder) {
	c.Count(&g.expired)
	codec.Slice(c, new([]Label), func(in *Label, c *codec.Coder) {
		var since int
		codec.Text(c, &in.ID, &in.Class, &in.Source)
		c.Count(&since)
		if c.Check(in.ID == "" || in.Class != "", "a waiting label has no class"); c.Reading() && in.ID != "" {
			g.waiting.put(g.enter(in, false).id, since)
		}
	})
}

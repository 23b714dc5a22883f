package online

import (
	"slices"
	"strings"

	"github.com/wickml/wick/internal/codec"
)

// classID is a class's place in the table, and its column in the model. A renaming keeps it.
type classID = int32

const noClass classID = -1

type class struct {
	name    string // "" if its id is free
	labels  int    // that teach
	sampled bool   // the last snapshot offered had it
	watch   watch
}

type classTable struct {
	all    []class
	byName map[string]classID
}

// name returns the name of a class, or "" for none.
func (t *classTable) name(id classID) string {
	if id == noClass {
		return ""
	}
	return t.all[id].name
}

func (t *classTable) hasRoom(name string, limit int) bool {
	_, known := t.byName[name]
	return known || len(t.byName) < limit
}

// intern returns the class of the given name. If that is new and there is room, it gets the lowest free id.
func (t *classTable) intern(name string, limit int) (classID, bool) {
	if id, known := t.byName[name]; known || len(t.byName) >= limit {
		return id, known
	}
	id := classID(slices.IndexFunc(t.all, func(c class) bool { return c.name == "" }))
	if id == noClass {
		id, t.all = classID(len(t.all)), append(t.all, class{})
	}
	t.rename(id, name)
	return id, true
}

func (t *classTable) rename(id classID, name string) {
	delete(t.byName, t.all[id].name)
	name = strings.Clone(name)
	t.all[id].name, t.byName[name] = name, id
}

// identity returns each class's own id.
func (t *classTable) identity() []classID {
	ids := make([]classID, len(t.all))
	for id := range ids {
		ids[id] = classID(id)
	}
	return ids
}

// renumber moves each class to its new id. One that moves to where another stays is merged into that.
func (t *classTable) renumber(become func(classID) classID) {
	next := make([]class, len(t.all))
	for id, c := range t.all {
		to := become(classID(id))
		if to == noClass {
			continue
		}
		if c.watch.rival = become(c.watch.rival); c.watch.rival == noClass {
			c.watch.rival, c.watch.evidence = to, 0
		}
		labels := next[to].labels + c.labels
		if to == classID(id) || become(to) != to {
			next[to] = c
		}
		next[to].labels = labels
	}
	for id, c := range next {
		if c.name == "" {
			next[id] = class{}
		}
	}
	t.all = next
	t.index()
}

// live returns the classes that have labels, in order of name.
func (t *classTable) live() []classID {
	var ids []classID
	for id, c := range t.all {
		if c.labels > 0 {
			ids = append(ids, classID(id))
		}
	}
	slices.SortFunc(ids, func(a, b classID) int { return strings.Compare(t.all[a].name, t.all[b].name) })
	return ids
}

// width returns the number of classes up to the last that has labels.
func (t *classTable) width() int {
	n := len(t.all)
	for n > 0 && t.all[n-1].labels == 0 {
		n--
	}
	return n
}

// markSampled notes the classes that a snapshot has.
func (t *classTable) markSampled(ids []classID) {
	for i := range t.all {
		t.all[i].sampled = false
	}
	for _, id := range ids {
		if id != noClass {
			t.all[id].sampled = true
		}
	}
}

// unsampled reports whether a class that the last snapshot lacks has a few labels.
func (t *classTable) unsampled() bool {
	return slices.ContainsFunc(t.all, func(c class) bool { return !c.sampled && c.labels >= leastForJob })
}

func (t *classTable) index() {
	t.byName = make(map[string]classID)
	for id, c := range t.all {
		if c.name != "" {
			t.byName[c.name] = classID(id)
		}
	}
}

func (t *classTable) code(c *codec.Coder) {
	n := len(t.all)
	c.Count(&n)
	codec.Slice(c, &t.all, func(k *class, c *codec.Coder) {
		codec.Text(c, &k.name)
		c.Bool(&k.sampled)
		k.watch.code(c, n)
	})
	c.Check(len(t.all) == n, "a class is missing")
}

func codeClass(c *codec.Coder, id *classID, classes int, optional bool) {
	codec.Int(c, id)
	c.Check(*id >= 0 && int(*id) < classes || optional && *id == noClass, "a class does not exist")
}

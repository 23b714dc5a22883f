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
	name    string  // "" once merged into another
	into    classID // that other
	labels  int
	sampled bool // the last snapshot offered had it
	watch   watch
}

type classTable struct {
	all    []class
	byName map[string]classID
}

// resolve returns the class that id has become through merges.
func (t *classTable) resolve(id classID) classID {
	if id != noClass && t.all[id].name == "" {
		return t.all[id].into
	}
	return id
}

// name returns the present name of a class, or "" for none.
func (t *classTable) name(id classID) string {
	if id = t.resolve(id); id == noClass {
		return ""
	}
	return t.all[id].name
}

// intern returns the class of the given name, and adds it if there is room.
func (t *classTable) intern(name string, limit int) (classID, bool) {
	if id, ok := t.byName[name]; ok {
		return id, true
	}
	name = strings.Clone(name)
	id := classID(len(t.all))
	if len(t.all) < limit {
		t.all = append(t.all, class{name: name})
	} else {
		// Merged and swept classes have no name, and their places can be used again.
		if id = classID(slices.IndexFunc(t.all, func(c class) bool { return c.name == "" })); id == noClass {
			return noClass, false
		}
		t.all[id] = class{name: name}
	}
	t.byName[name] = id
	return id, true
}

// retire takes a class's name away, and sends what refers to it to another, or to none.
func (t *classTable) retire(id, into classID) {
	delete(t.byName, t.all[id].name)
	for i := range t.all {
		if c := &t.all[i]; classID(i) == id || c.name == "" && c.into == id {
			*c = class{into: into}
		}
	}
}

// sweep retires the classes without labels, if the table is full.
func (t *classTable) sweep(limit int) {
	for id, c := range t.all {
		if len(t.byName) >= limit && c.name != "" && c.labels == 0 {
			t.retire(classID(id), noClass)
		}
	}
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
		codeClass(c, &k.into, n, true)
		c.Bool(&k.sampled)
		k.watch.code(c, n)
	})
	c.Check(len(t.all) == n, "a class is missing")
}

func codeClass(c *codec.Coder, id *classID, classes int, optional bool) {
	codec.Int(c, id)
	c.Check(*id >= 0 && int(*id) < classes || optional && *id == noClass, "a class does not exist")
}

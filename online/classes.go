package online

import (
	"slices"
	"strings"

	"github.com/wickml/wick/internal/codec"
)

// classID names a class for as long as the learner lives. The model knows classes
// by column instead, and columns are put in a new order by each snapshot.
type classID int32

const noClass classID = -1

type class struct {
	name   string  // "" once merged into another
	into   classID // that other
	column int32
	labels int

	strangers float32 // about how many of its last ten labels were on strange points
	watch     watch
}

type classTable struct {
	all     []class
	columns []classID
	byName  map[string]classID
}

func (t *classTable) inColumn(column int32) *class { return &t.all[t.columns[column]] }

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
		t.all, t.columns = append(t.all, class{name: name, column: int32(len(t.columns))}), append(t.columns, id)
	} else {
		// Merged and swept classes have no name, and their places can be used again.
		if id = classID(slices.IndexFunc(t.all, func(c class) bool { return c.name == "" })); id == noClass {
			return noClass, false
		}
		t.all[id] = class{name: name, column: t.all[id].column}
	}
	t.byName[name] = id
	return id, true
}

// retire takes a class's name away, and sends what refers to it to another, or to none.
func (t *classTable) retire(id, into classID) {
	delete(t.byName, t.all[id].name)
	for i := range t.all {
		if c := &t.all[i]; classID(i) == id || c.name == "" && c.into == id {
			*c = class{into: into, column: c.column}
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

// reorder gives the first columns to the given classes.
func (t *classTable) reorder(first []classID) {
	placed := make([]bool, len(t.all))
	t.columns = t.columns[:0]
	place := func(id classID) {
		if !placed[id] {
			placed[id], t.all[id].column = true, int32(len(t.columns))
			t.columns = append(t.columns, id)
		}
	}
	for _, id := range first {
		place(id)
	}
	for id := range t.all {
		place(classID(id))
	}
}

// width returns the number of columns up to the last class that has labels.
func (t *classTable) width() int {
	n := len(t.columns)
	for n > 0 && t.inColumn(int32(n-1)).labels == 0 {
		n--
	}
	return n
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
	codec.Slice(c, &t.columns, func(id *classID, c *codec.Coder) { codec.Int(c, id) })
	n, id := len(t.columns), classID(0)
	codec.Slice(c, &t.all, func(k *class, c *codec.Coder) {
		codec.Text(c, &k.name)
		k.into.code(c, n, true)
		codec.Int(c, &k.column)
		c.Float(&k.strangers)
		k.watch.code(c, n)
		c.Check(k.column >= 0 && int(k.column) < n && t.columns[k.column] == id, "a class is not in its column")
		id++
	})
	c.Check(len(t.all) == n, "a column has no class")
}

func (id *classID) code(c *codec.Coder, classes int, optional bool) {
	codec.Int(c, id)
	c.Check(*id >= 0 && int(*id) < classes || optional && *id == noClass, "a class does not exist")
}

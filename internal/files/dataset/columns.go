package dataset

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

// use is what becomes of a table's column.
type use uint8

const (
	useNot use = iota
	useFeature
	useVector
	useID
	useIndex
	useLabel
	useSource
	useNote
)

// text returns the field of row that a column fills, or nil.
func (u use) text(row *Row) *string {
	switch u {
	case useID:
		return &row.ID
	case useIndex:
		return &row.index
	case useLabel:
		return &row.Label
	case useSource:
		return &row.Source
	case useNote:
		return &row.Note
	}
	return nil
}

// columns describes a table: a CSV or Parquet file.
type columns struct {
	names    []string // where there is no header: "", or the role that has been guessed
	kinds    []kind
	nameless bool
	uses     []use
}

var (
	pandasIndex = regexp.MustCompile(`^(|(?i:unnamed:? ?0(\.\d+)?|index|level_0)|__index_level_\d+__)$`)
	idLike      = regexp.MustCompile(`(?i:(^|[ _.-])(id|idx|index|uuid))$|[a-z]I[dD]$`)
)

func (c *columns) title(j int) string {
	if c.nameless || c.names[j] == "" {
		return strconv.Itoa(j + 1)
	}
	return Quote(c.names[j])
}

// assign decides each column's use, and says so in r's Info.
func (r *Reader) assign(c *columns) error {
	found, skipped, err := r.tableRoles(c)
	if err != nil {
		return err
	}
	c.uses = make([]use, len(c.names))
	if (!c.nameless || c.names[0] == "index") && !skipped[0] && c.kinds[0] != kindBlank && len(c.names) > 1 && found.id < 0 {
		r.useIndex(c, &found)
	}
	for u, j := range map[use]int{useID: found.id, useLabel: found.label, useVector: found.vector, useSource: found.source, useNote: found.note} {
		if j < 0 {
			continue
		}
		c.uses[j] = u
		twin := slices.IndexFunc(c.names[j+1:], func(name string) bool { return name == c.names[j] })
		if twin >= 0 && c.names[j] != "" && !skipped[j+1+twin] {
			return fmt.Errorf("two columns are called %s; leave one out with --skip-columns %d", c.title(j), j+twin+2)
		}
	}
	if found.id >= 0 {
		r.info.IDs = "column " + c.title(found.id)
	}
	if found.label >= 0 {
		r.info.Labels = "column " + c.title(found.label)
	}
	if r.labelsOnly {
		return nil
	}
	if found.vector >= 0 {
		r.info.note("vectors: column %s", c.title(found.vector))
	}
	if found.note >= 0 {
		r.info.note("notes: column %s", c.title(found.note))
	}
	return r.useFeatures(c, skipped, found.vector >= 0)
}

// tableRoles finds the roles by name, where what the column holds allows it, and else by what it holds.
func (r *Reader) tableRoles(c *columns) (found roles, skipped []bool, err error) {
	skipped = make([]bool, len(c.names))
	for _, name := range r.opt.SkipColumns {
		if j := findGiven(c.names, name); j >= 0 {
			skipped[j] = !r.labelsOnly || r.alone
		} else if !r.labelsOnly {
			return found, nil, fmt.Errorf("there is no column %s to skip among %s", Quote(name), list(c.names))
		}
	}
	if found, err = r.findRoles(c.names, "column"); err != nil {
		return found, nil, err
	}
	x := findName(c.names, []string{"x"})
	if r.opt.LabelColumn == "" && found.label >= 0 && plainName(c.names[found.label]) == "y" &&
		c.kinds[found.label] == kindNumber && x >= 0 && c.kinds[x] == kindNumber {
		found.label = -1 // x and y are coordinates
	}
	if found.source >= 0 && c.kinds[found.source] != kindText && !r.labelsOnly {
		found.source = -1
	}
	if found.note >= 0 && c.kinds[found.note] != kindText && r.opt.NoteColumn == "" {
		found.note = -1
	}
	free := func(want func(j int) bool) (places []int) {
		for j := range c.names {
			if want(j) && !skipped[j] && j != found.id && j != found.label && j != found.note && j != found.source {
				places = append(places, j)
			}
		}
		return places
	}
	if r.labelsOnly {
		found.vector = -1
		return found, skipped, r.labelTableRoles(c, &found, free(func(j int) bool { return c.kinds[j] != kindBlank }))
	}
	if r.opt.VectorColumn != "" || found.vector >= 0 && c.kinds[found.vector] == kindVector {
		return found, skipped, nil
	}
	vectors, numbers := free(func(j int) bool { return c.kinds[j] == kindVector }), free(func(j int) bool { return c.kinds[j] == kindNumber })
	switch found.vector = -1; {
	case len(vectors) > 1:
		err = fmt.Errorf("columns %s and %s both hold vectors; choose with --vector-column", c.title(vectors[0]), c.title(vectors[1]))
	case len(vectors) == 1 && len(numbers) > 2:
		err = fmt.Errorf("column %s holds vectors, and %d others hold numbers; take it with --vector-column, or them with --skip-columns", c.title(vectors[0]), len(numbers))
	case len(vectors) == 1:
		found.vector = vectors[0]
	}
	return found, skipped, err
}

// labelTableRoles fills in the roles of a table of labels from the columns that are left.
func (r *Reader) labelTableRoles(c *columns, found *roles, free []int) error {
	if found.label < 0 && (len(free) == 1 || len(free) == 2 && found.id < 0) {
		found.label, free = free[len(free)-1], free[:len(free)-1]
	}
	if found.label < 0 {
		return errors.New("none of its columns is called label; name that column with --label-column")
	}
	free = slices.DeleteFunc(free, func(j int) bool { return !c.nameless && pandasIndex.MatchString(c.names[j]) })
	if i := slices.IndexFunc(free, func(j int) bool { return len(free) == 1 || idLike.MatchString(c.names[j]) }); found.id < 0 && i >= 0 {
		found.id = free[i]
	}
	return nil
}

// useIndex takes a pandas index of names for the ids. One of numbers is the same in every file, so it only serves to join labels.
func (r *Reader) useIndex(c *columns, found *roles) {
	j := slices.IndexFunc(c.names, func(name string) bool { return name == "__index_level_0__" })
	if j < 0 && pandasIndex.MatchString(c.names[0]) {
		j = 0
	}
	switch {
	case j < 0 || j == found.label || j == found.vector || j == found.note || c.kinds[j] == kindVector:
	case c.kinds[j] == kindText:
		found.id = j
	default:
		c.uses[j], r.indexed = useIndex, true
		r.info.note("column %s is a pandas index, and is left out", c.title(j))
	}
}

// useFeatures makes features of the columns of numbers that have no other use, unless there is a column of vectors.
func (r *Reader) useFeatures(c *columns, skipped []bool, hasVectors bool) error {
	var text, empty, others []string
	for j, name := range c.names {
		switch {
		case c.uses[j] != useNot || skipped[j] || c.kinds[j] == kindBlank && name == "":
		case c.kinds[j] == kindBlank:
			empty = append(empty, c.title(j))
		case c.kinds[j] == kindText:
			text = append(text, c.title(j))
		case hasVectors || c.kinds[j] == kindVector || givesAway(name):
			others = append(others, c.title(j))
		default:
			if c.uses[j] = useFeature; !c.nameless {
				r.info.Features = append(r.info.Features, plainName(name))
			}
		}
	}
	if len(text) > 0 {
		r.info.note("text columns left out: %s", join(text))
	}
	if len(empty) > 0 {
		r.info.note("columns left out for being empty at the start: %s", join(empty))
	}
	if len(others) > 0 {
		r.info.note("columns of numbers left out: %s", join(others))
	}
	switch {
	case hasVectors || slices.Contains(c.uses, useFeature):
		return nil
	case r.info.Labels != "" && len(text) == 0:
		return errors.New("it has labels but no points; pass it with --labels")
	}
	return fmt.Errorf("no column holds numbers or vectors; these hold text: %s", join(text))
}

// givesAway reports whether a column's name is that of an id or a label, which must not be learned from.
func givesAway(name string) bool {
	return idLike.MatchString(name) || name != "" && pandasIndex.MatchString(name) ||
		slices.Contains([]string{"label", "labels", "class", "target"}, plainName(name))
}

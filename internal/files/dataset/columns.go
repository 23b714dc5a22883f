package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/wickml/wick/field"
)

// use is what becomes of a table's column.
type use uint8

const (
	useNot     use = iota
	useFeature     // a value of X
	useField
	useVector
	useID
	useIndex
	useLabel
	useSource
	useNote
	useExported // and the rest, for each of exportColumns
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
	if u >= useExported {
		row.Exported = cmp.Or(row.Exported, new(Exported))
		return &row.Exported.cells[u-useExported]
	}
	return nil
}

// columns describes a table: a CSV or Parquet file.
type columns struct {
	names    []string // where there is no header: "", or the role that has been guessed
	kinds    []kind
	nameless bool
	uses     []use
	features []string // the name of each column that is a feature
	numbers  int      // that are in X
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
	if isExport, err := r.findExport(c.names); isExport || err != nil {
		c.useAsExport()
		return err
	}
	found, skipped, err := r.tableRoles(c)
	if err != nil {
		return err
	}
	c.uses = make([]use, len(c.names))
	if !c.nameless && !skipped[0] && c.kinds[0] != kindBlank && len(c.names) > 1 && found.id < 0 && r.opt.IDColumn != noColumn {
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
	for i, j := range []int{found.vector, found.note, found.source} {
		if j >= 0 {
			r.info.note("%s: column %s", []string{"vectors", "notes", "sources of labels"}[i], c.title(j))
		}
	}
	return r.useFeatures(c, skipped, found.vector >= 0 || r.labelsOnly)
}

// tableRoles finds the roles by name, where what the column holds allows it, and else by what it holds.
func (r *Reader) tableRoles(c *columns) (found roles, skipped []bool, err error) {
	skipped = make([]bool, len(c.names))
	for _, name := range r.opt.SkipColumns {
		if j := findGiven(c.names, name); j >= 0 {
			skipped[j] = !r.labelsOnly || r.alone
		}
	}
	for j, name := range c.names {
		if isGiven(r.opt.Categories, name) {
			c.kinds[j] = kindText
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
	if found.note >= 0 && c.kinds[found.note] >= kindNumber && r.opt.NoteColumn == "" {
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
	vectors := free(func(j int) bool { return c.kinds[j] == kindVector })
	switch found.vector = -1; {
	case len(vectors) > 1:
		err = fmt.Errorf("columns %s and %s both hold vectors; choose with --vector-column", c.title(vectors[0]), c.title(vectors[1]))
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
	if i := slices.IndexFunc(free, func(j int) bool { return len(free) == 1 || idLike.MatchString(c.names[j]) }); found.id < 0 && i >= 0 && r.opt.IDColumn != noColumn {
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

// useFeatures makes features of the columns that have no other use. Numbers are X, unless there are vectors.
func (r *Reader) useFeatures(c *columns, skipped []bool, hasVectors bool) error {
	var others []string
	c.features = slices.Clone(c.names)
	seen := map[string]int{}
	for _, numbers := range []bool{true, false} { // so that numbers have the same placeholders whatever else there is
		for j, name := range c.names {
			switch {
			case c.uses[j] != useNot || numbers != (c.kinds[j] == kindNumber) || c.kinds[j] == kindBlank && name == "":
				continue
			case skipped[j] || c.kinds[j] >= kindVector || r.labelsOnly && name != verdictField:
				others = append(others, c.title(j))
				continue
			case name == "":
				name = field.Placeholder(len(seen) + 1)
			}
			name = field.Clip(norm.NFC.String(strings.ToValidUTF8(name, "\ufffd")), field.MaxNameLength-8)
			if seen[name]++; seen[name] > 1 { // as pandas names them
				name += "." + strconv.Itoa(seen[name]-1)
			}
			if c.uses[j], c.features[j] = useField, name; numbers && !hasVectors {
				c.uses[j], c.numbers, r.info.Columns = useFeature, c.numbers+1, append(r.info.Columns, name)
			}
		}
	}
	if others != nil {
		r.info.note("columns left out: %s", join(others, mostColumnsShown))
	}
	if !hasVectors && !slices.Contains(c.uses, useField) && !slices.Contains(c.uses, useNote) && c.numbers == 0 && others == nil {
		return errors.New("it has labels but no points; pass it with --labels")
	}
	return nil
}

package dataset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// The names under which columns, keys and arrays are found, best first, as plainName spells them.
var (
	idNames     = []string{"id", "ids"}
	labelNames  = []string{"label", "labels", "class", "target", "category", "y"}
	vectorNames = []string{"x", "embedding", "vector", "values", "embeddings", "vectors", "features"}
	sourceNames = []string{"source", "annotator"}
	noteNames   = []string{"note", "text"}
)

// noColumn, given for a role, says that nothing has it.
const noColumn = "none"

// roles says which column, key or array holds what; -1 where none does.
type roles struct{ id, label, vector, source, note int }

// plainName drops what people spell in many ways: letter case, spaces and punctuation.
func plainName(name string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, name)
}

// findName returns the place in names of the first of wanted that is there, or -1.
func findName(names, wanted []string) int {
	for _, want := range wanted {
		if i := slices.IndexFunc(names, func(name string) bool { return plainName(name) == want }); i >= 0 {
			return i
		}
	}
	return -1
}

// findGiven returns the place of a name or number that the user gave, or -1.
func findGiven(names []string, given string) int {
	if i := slices.Index(names, given); i >= 0 && given != "" {
		return i
	}
	if n, err := strconv.Atoi(given); err == nil && n >= 1 && n <= len(names) {
		return n - 1
	}
	if plainName(given) == "" {
		return -1
	}
	return findName(names, []string{plainName(given)})
}

// isGiven reports whether a flag's list has a name.
func isGiven(given []string, name string) bool {
	return slices.ContainsFunc(given, func(g string) bool { return g == name || plainName(g) == plainName(name) && plainName(g) != "" })
}

// findRoles gives out the roles: first those named by the options, then the rest by their usual names.
// The options hold for the points and the labels file alike, so a name need only be in one of the two.
func (r *Reader) findRoles(names []string, noun string) (roles, error) {
	found := roles{-1, -1, -1, -1, -1}
	wants := []struct {
		place    *int
		given    string
		required bool
		usual    []string
	}{
		{&found.id, r.opt.IDColumn, !r.labelsOnly || r.alone, idNames},
		{&found.label, r.opt.LabelColumn, r.labelsOnly || r.opt.Labels == "", labelNames},
		{&found.vector, r.opt.VectorColumn, !r.labelsOnly, vectorNames},
		{&found.note, r.opt.NoteColumn, !r.labelsOnly, noteNames},
		{&found.source, "", false, sourceNames},
	}
	free := slices.Clone(names)
	for _, skip := range r.opt.SkipColumns {
		if i := findGiven(names, skip); i >= 0 {
			free[i] = ""
		} else if !r.labelsOnly && !slices.ContainsFunc(names, func(name string) bool { return noun == "key" && strings.HasPrefix(skip, name+".") }) {
			return found, fmt.Errorf("there is no %s %s to skip among %s", noun, Quote(skip), List(names))
		}
	}
	for _, name := range slices.Concat(r.opt.UseColumns, r.opt.Categories) {
		if i := findGiven(names, name); i >= 0 && !r.labelsOnly {
			free[i] = ""
		}
	}
	for _, want := range wants {
		// A column's number is only right for one file.
		if _, err := strconv.Atoi(want.given); want.given == "" || want.given == noColumn || err == nil && !want.required {
			continue
		}
		if *want.place = findGiven(names, want.given); *want.place >= 0 {
			free[*want.place] = ""
		} else if want.required {
			return found, fmt.Errorf("there is no %s %s among %s", noun, Quote(want.given), List(names))
		}
	}
	for _, want := range wants {
		if *want.place < 0 && want.given != noColumn {
			*want.place = findName(free, want.usual)
		}
	}
	return found, nil
}

// refuseColumnFlags refuses a flag that names a column, in a format that has none.
func (r *Reader) refuseColumnFlags() error {
	names := slices.Concat([]string{r.opt.VectorColumn, r.opt.NoteColumn}, r.opt.SkipColumns)
	if r.opt.Labels == "" {
		names = append(names, r.opt.IDColumn, r.opt.LabelColumn)
	}
	if i := slices.IndexFunc(names, func(name string) bool { return name != "" && name != noColumn }); i >= 0 && !r.labelsOnly {
		return fmt.Errorf("there is no column %s, since %s has none by name", Quote(names[i]), r.info.Format)
	}
	return nil
}

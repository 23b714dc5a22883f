package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/wickml/wick/internal/spelling"
)

// Info is what a reader understood of a file. The counts cover the rows read so far.
type Info struct {
	Name, Format string
	Rows, Bad    int
	Width        int
	Image        [2]int         // height and width, if the points are grey images
	IDs, Labels  string         // where they are, in words; "" if there are none
	Columns      []string       // the names of the values of X, if they are a table's numbers; NaN is then a missing one
	Gaps         bool           // some row lacks one of those
	Fields       []string       // the names of the other features
	Classes      map[string]int // rows of each class; nil under Options.Quantities
	Notes        []string       // whatever else was decided or left out
}

// String describes the file in a few lines.
func (in Info) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s, %s", in.Name, in.Format, Count(in.Rows, "row"))
	if in.Width > 0 {
		fmt.Fprintf(&b, " of width %d", in.Width)
	}
	if len(in.Fields) > 0 {
		fmt.Fprintf(&b, " with %s", Count(len(in.Fields), "field"))
	}
	if in.Bad > 0 {
		fmt.Fprintf(&b, ", and %s left out", Count(in.Bad, "bad row"))
	}
	fmt.Fprintf(&b, "\n  ids: %s\n  labels: %s", cmp.Or(in.IDs, "none, so rows are numbered from 0"), cmp.Or(in.Labels, "none"))
	if in.Labels != "" && in.Classes != nil {
		labelled := 0
		for _, n := range in.Classes {
			labelled += n
		}
		fmt.Fprintf(&b, "; %d in %s", labelled, Count(len(in.Classes), "class"))
	}
	classes := slices.SortedFunc(maps.Keys(in.Classes), compareClasses)
	if len(classes) > 0 {
		fmt.Fprintf(&b, ": %s", List(classes))
	}
	for _, note := range slices.Concat(in.Notes, classNotes(classes), LookAlikes(classes, nil)) {
		fmt.Fprintf(&b, "\n  %s", note)
	}
	return b.String()
}

func (in *Info) count(class string, rows int) {
	if in.Classes != nil {
		in.Classes[class] += rows
	}
}

func (in *Info) note(format string, args ...any) {
	in.Notes = append(in.Notes, fmt.Sprintf(format, args...))
}

// classNotes points out classes that may not be meant as such.
func classNotes(classes []string) (notes []string) {
	if slices.Contains(classes, "-1") {
		notes = append(notes, "-1 is a class here; if it marks unlabelled rows, pass --minus-one unlabelled")
	}
	for _, class := range classes {
		parts := strings.FieldsFunc(class, func(c rune) bool { return strings.ContainsRune("#|;,", c) })
		if isMissing(class) {
			notes = append(notes, fmt.Sprintf("%s is a class here; if it marks unlabelled rows, pass --unlabelled '%s'", Quote(class), class))
		} else if len(parts) > 1 && len(notes) < 4 && slices.Contains(classes, parts[0]) && slices.Contains(classes, strings.TrimSpace(parts[1])) {
			notes = append(notes, Quote(class)+" looks like several labels, but is a class of its own")
		}
	}
	return notes
}

// LookAlikes points out the first class that may be another spelling of one of the
// others or, if there are no others, of one before it.
func LookAlikes(classes, others []string) []string {
	plain := func(class string) string {
		return strings.ReplaceAll(strings.ToLower(strings.TrimRight(norm.NFKC.String(class), ".")), "_", " ")
	}
	seen := map[string]string{}
	for _, other := range others {
		seen[plain(other)] = other
	}
	for _, class := range classes {
		switch other, ok := seen[plain(class)]; {
		case others == nil && !ok:
			seen[plain(class)] = class
		case slices.Contains(others, class):
		case !ok:
			if other = spelling.Closest(class, others); other != "" {
				return []string{fmt.Sprintf("%s is a new class, and close to %s; learner rename merges them", Quote(class), Quote(other))}
			}
		case strings.EqualFold(other, class):
			return []string{fmt.Sprintf("%s and %s differ only in letter case and are two classes; --fold-case makes them one", Quote(other), Quote(class))}
		default:
			return []string{fmt.Sprintf("%s and %s look alike, but are two classes", Quote(other), Quote(class))}
		}
	}
	return nil
}

// compareClasses orders class names for display: numbers by value, then the rest by spelling.
func compareClasses(a, b string) int {
	x, errA := strconv.ParseFloat(a, 64)
	y, errB := strconv.ParseFloat(b, 64)
	switch {
	case errA == nil && errB == nil:
		return cmp.Or(cmp.Compare(x, y), cmp.Compare(a, b))
	case errA == nil:
		return -1
	case errB == nil:
		return 1
	}
	return cmp.Compare(a, b)
}

package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Info is what a reader understood of a file. The counts cover the rows read so far.
type Info struct {
	Name, Format string
	Rows, Bad    int
	Width        int
	Image        [2]int         // height and width, if the points are grey images
	IDs, Labels  string         // where they are, in words; "" if there are none
	Features     []string       // the names of a table's feature columns, if it has a header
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
		fmt.Fprintf(&b, ": %s", list(classes))
	}
	for _, note := range slices.Concat(in.Notes, classNotes(classes)) {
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
	seen := map[string]string{}
	for _, class := range classes {
		spelling := strings.ToLower(strings.TrimRight(norm.NFKC.String(class), "."))
		if other, ok := seen[spelling]; ok && strings.EqualFold(other, class) {
			return append(notes, fmt.Sprintf("%s and %s differ only in letter case and are two classes; --fold-case makes them one", Quote(other), Quote(class)))
		} else if ok {
			return append(notes, fmt.Sprintf("%s and %s look alike, but are two classes", Quote(other), Quote(class)))
		}
		seen[spelling] = class
	}
	return notes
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

package dataset

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/wickml/wick/field"
)

// className returns the class that a file's label stands for, or "" for none.
func (o *Options) className(label string) string {
	label = norm.NFC.String(strings.TrimSpace(strings.TrimRight(label, "\x00")))
	if strings.Contains(label, ".") { // a blank in a column of integers makes pandas write 1 as 1.0
		if v, err := strconv.ParseFloat(label, 64); err == nil && v == math.Trunc(v) && math.Abs(v) < 1<<53 {
			label = floatText(v, 64)
		}
	}
	if label == "-1" && o.MinusOne == "unlabelled" || label == `\N` || slices.Contains(o.Unlabelled, label) {
		return ""
	}
	if o.FoldCase {
		return strings.ToLower(label)
	}
	return label
}

var labelList = regexp.MustCompile(`^\[\s*(?:'([^']*)'|"([^"]*)"|(-?\d+))?\s*(,?\s*['"].*|(?:,?\s+\d+)+|(?:,\d+){2,})?\]$`)

// fromList returns the label in a list as Python or JSON prints one. Anything else is a label as it stands.
func fromList(label string) (string, error) {
	if !strings.HasPrefix(label, "[") {
		return label, nil
	}
	m := labelList.FindStringSubmatch(label)
	switch {
	case m == nil:
		return label, nil
	case m[4] != "":
		return "", fmt.Errorf("%s is several labels; a point takes one", Quote(label))
	}
	return m[1] + m[2] + m[3], nil
}

// checkText refuses ids and labels that could not be sent on unchanged.
func checkText(row *Row) error {
	for _, text := range []string{row.ID, row.Label, row.Source} {
		if !utf8.ValidString(text) || strings.ContainsRune(text, utf8.RuneError) {
			return fmt.Errorf("%s is not UTF-8; save the file as UTF-8", Quote(text))
		}
	}
	return nil
}

// markUnlabelled applies scikit-learn's convention to an array of numbers, which has no way to leave a
// label blank: -1 is unlabelled, unless the classes are -1 and 1.
func (r *Reader) markUnlabelled(t dtype, labels column) {
	others := slices.DeleteFunc(slices.Clone(labels.names), func(name string) bool { return name == "-1" || name == "" })
	if t.isText() || !auto(r.opt.MinusOne) || !slices.Contains(labels.names, "-1") || slices.Equal(others, []string{"1"}) {
		return
	}
	r.opt.MinusOne = "unlabelled"
	r.info.note("-1 marks unlabelled rows, as in scikit-learn; if it is a class, pass --minus-one class")
}

// MaxNote is the longest note that a learner takes without learning from it.
const MaxNote = 2048

// clipNote keeps a long text from having its point rejected.
func (r *Reader) clipNote(row *Row) string {
	note := strings.ToValidUTF8(strings.TrimSpace(row.Note), "\uFFFD")
	if r.opt.LongNotes || row.X.Len()+len(row.Fields) == 0 {
		return field.Clip(note, field.MaxStringLength)
	}
	return field.Clip(note, MaxNote)
}

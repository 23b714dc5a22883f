package dataset

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// className returns the class that a file's label stands for, or "" for none.
func (o *Options) className(label string) string {
	label = norm.NFC.String(strings.TrimSpace(label))
	if strings.Contains(label, ".") { // a blank in a column of integers makes pandas write 1 as 1.0
		if v, err := strconv.ParseFloat(label, 64); err == nil && v == math.Trunc(v) && math.Abs(v) < 1<<53 {
			label = floatText(v, 64)
		}
	}
	if label == "-1" && o.MinusOne == "unlabelled" {
		return ""
	}
	if o.FoldCase {
		return strings.ToLower(label)
	}
	return label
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

// labelFile is a file of labels that is being joined to a file of points.
type labelFile struct {
	info   Info
	rows   []Row
	places map[string]int // by id; of an id's labels the last one counts
	joined []bool
}

func loadLabels(opt Options) (*labelFile, error) {
	r, err := open(opt.Labels, &Reader{opt: opt, labelsOnly: true})
	if err != nil {
		return nil, err
	}
	defer r.Close() //nolint:errcheck // only read from
	f := &labelFile{places: map[string]int{}}
	for {
		rows, err := r.Read()
		if errors.Is(err, io.EOF) {
			f.info, f.joined = r.Info(), make([]bool, len(f.rows))
			return f, nil
		}
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			f.places[row.ID] = len(f.rows)
			f.rows = append(f.rows, row)
		}
	}
}

func (f *labelFile) byID() bool { return f.info.IDs != "" }

// join gives the row with the given number its label.
func (f *labelFile) join(row *Row, number int) {
	key := row.ID
	if !f.byID() {
		key = strconv.Itoa(number)
	}
	row.Label, row.Source = "", ""
	if i, ok := f.places[key]; ok {
		row.Label, row.Source, f.joined[i] = f.rows[i].Label, f.rows[i].Source, true
	}
}

// checkCount refuses to pair labels with points by position unless there are as many of each.
func (f *labelFile) checkCount(points int) error {
	if labels := f.info.Rows + f.info.Bad; !f.byID() && labels != points {
		return fmt.Errorf("there are %s, but %s has %s and no ids to join them by", Count(points, "point"), f.info.Name, Count(labels, "label"))
	}
	return nil
}

// Unjoined returns the labels of [Options.Labels] whose id no row read so far has had.
func (r *Reader) Unjoined() (labels []Row) {
	if f := r.labels; f != nil && f.byID() {
		for i, row := range f.rows {
			if row.Label != "" && !f.joined[i] && f.places[row.ID] == i {
				labels = append(labels, row)
			}
		}
	}
	return labels
}

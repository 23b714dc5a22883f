package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// className returns the class that a file's label stands for, or "" for none.
func (o *Options) className(label string) string {
	label = norm.NFC.String(strings.TrimSpace(strings.TrimRight(label, "\x00")))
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
	byID   bool           // not row by row
	places map[string]int // by id or row number; of an id's labels the last one counts
	joined []bool
	spare  int // blank rows at the end
}

// loadLabels reads the labels that go with points.
func loadLabels(points *Reader) (*labelFile, error) {
	r, err := open(points.opt.Labels, &Reader{opt: points.opt, labelsOnly: true})
	if err != nil {
		return nil, err
	}
	rows, err := r.readAll()
	if err = errors.Join(err, r.Close()); err != nil {
		return nil, err
	}
	f := &labelFile{info: r.Info(), rows: rows, byID: r.info.IDs != "", places: map[string]int{}, joined: make([]bool, len(rows))}
	// Two tables that pandas wrote are joined by their indexes, as pandas would.
	renumbered := slices.ContainsFunc(rows, func(row Row) bool { return row.index != row.ID })
	if r.indexed && renumbered && !points.indexed {
		return nil, fmt.Errorf("%s has a pandas index that the points lack; call that column id to join by it, or save with index=False to pair row by row", f.info.Name)
	}
	byIndex := r.indexed && points.indexed
	f.byID = f.byID || byIndex
	for i := range rows {
		if byIndex {
			rows[i].ID = rows[i].index
			if _, twice := f.places[rows[i].ID]; twice {
				return nil, fmt.Errorf("%s has %s twice in its pandas index; save with index=False to pair row by row", f.info.Name, Quote(rows[i].ID))
			}
		}
		if f.places[rows[i].ID], f.spare = i, f.spare+1; rows[i].Label != "" {
			f.spare = 0
		}
	}
	return f, nil
}

// join gives the row with the given number its label.
func (f *labelFile) join(row *Row, number int) {
	key := cmp.Or(row.index, row.ID)
	if !f.byID {
		key = strconv.Itoa(number)
	}
	row.Label, row.Source = "", ""
	if i, ok := f.places[key]; ok {
		row.Label, row.Source, f.joined[i] = f.rows[i].Label, f.rows[i].Source, true
	}
}

// checkCount refuses to pair labels with points by position unless there are as many of each.
func (f *labelFile) checkCount(points int) error {
	labels := f.info.Rows + f.info.Bad
	if f.byID || points <= labels && points >= labels-f.spare {
		return nil
	}
	err := fmt.Errorf("there are %s, but %s has %s and no ids to join them by", Count(points, "point"), f.info.Name, Count(labels, "label"))
	if labels == points+1 && f.rows[0].line > 0 {
		err = fmt.Errorf("%w; if %s is a header, call it label", err, Quote(f.rows[0].Label))
	}
	return err
}

// MayMispair reports whether labels are being paired with rows by position, before it is known that there are as many of each.
func (r *Reader) MayMispair() bool {
	_, counted := r.source.(*arrayRows)
	return r.labels != nil && !r.labels.byID && !counted && r.err == nil
}

// Unjoined returns the labels of [Options.Labels] whose id no row read so far has had.
func (r *Reader) Unjoined() (labels []Row) {
	if f := r.labels; f != nil && f.byID {
		for i, row := range f.rows {
			if row.Label != "" && !f.joined[i] && f.places[row.ID] == i {
				labels = append(labels, row)
			}
		}
	}
	return labels
}

package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// labelFile is a file of labels that is being joined to a file of points.
type labelFile struct {
	info   Info
	rows   []Row
	byID   bool           // not row by row
	places map[string]int // by id or row number; of an id's labels the last one counts
	before []int          // for each row, the last before it with its id, or -1
	joined []bool
	byRow  bool // its ids are row numbers, since the points have none
	spare  int  // blank rows at the end
}

// loadLabels reads opt.Labels, for points that may have a pandas index.
func loadLabels(opt Options, pointsIndexed bool) (*labelFile, error) {
	r, err := open(opt.Labels, &Reader{opt: opt, labelsOnly: true})
	if err != nil {
		return nil, err
	}
	var rows []Row
	err = r.each(func(row *Row) { rows = append(rows, *row) })
	if err = errors.Join(err, r.Close()); err != nil {
		return nil, err
	}
	f := &labelFile{info: r.Info(), rows: rows, byID: r.info.IDs != "", places: map[string]int{}, joined: make([]bool, len(rows))}
	f.before = slices.Repeat([]int{-1}, len(rows))
	// Two tables that pandas wrote are joined by their indexes, as pandas would.
	renumbered := slices.ContainsFunc(rows, func(row Row) bool { return row.index != row.ID })
	if r.indexed && renumbered && !pointsIndexed {
		return nil, fmt.Errorf("%s has a pandas index that the points lack; call that column id to join by it, or save with index=False to pair row by row", f.info.Name)
	}
	byIndex := r.indexed && pointsIndexed
	f.byID = f.byID || byIndex
	for i := range rows {
		if byIndex {
			rows[i].ID = rows[i].index
			if _, twice := f.places[rows[i].ID]; twice {
				return nil, fmt.Errorf("%s has %s twice in its pandas index; save with index=False to pair row by row", f.info.Name, Quote(rows[i].ID))
			}
		}
		if rows[i].rejected && f.byID { // it says nothing of the point's other labels
			continue
		}
		if before, ok := f.places[rows[i].ID]; ok {
			f.before[i] = before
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
		if f.before[i] >= 0 || f.rows[i].Exported != nil {
			row.Given = f.given(i)
		}
	}
}

// given returns the last label from each source among the rows with the id of the given one, which is the last.
func (f *labelFile) given(last int) (rows []Row) {
	sources := make(map[string]bool)
	for i := last; i >= 0; i = f.before[i] {
		if row := f.rows[i]; !sources[row.Source] && row.Label != "" {
			rows = append(rows, row)
		}
		sources[f.rows[i].Source] = true
	}
	slices.Reverse(rows)
	return rows
}

// checkCount refuses to pair labels with points by position unless there are as many of each.
func (f *labelFile) checkCount(points int) error {
	_, first := f.places["0"]
	if _, beyond := f.places[strconv.Itoa(points)]; f.byRow && beyond && !first {
		return fmt.Errorf("the ids of %s run to %d and have no 0, but the points have no ids and their rows are numbered from 0 to %d, so every label would be off by one; pass --id-column none to pair them row by row",
			f.info.Name, points, points-1)
	}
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

// MayMispair reports whether labels are being paired with rows by position, or a flag has
// matched nothing, so that only the rest of the file can show whether it is being read rightly.
func (r *Reader) MayMispair() bool {
	_, counted := r.source.(*arrayRows)
	return r.err == nil && (r.labels != nil && (!r.labels.byID || r.labels.byRow) && !counted || r.unmatched != nil && r.unmatched() != nil && !r.live)
}

// Unjoined returns the labels of [Options.Labels] whose id no row read so far has had.
func (r *Reader) Unjoined() (labels []Row) {
	if f := r.labels; f != nil && f.byID {
		for i, row := range f.rows {
			if last, ok := f.places[row.ID]; ok && last == i && !f.joined[i] {
				labels = append(labels, f.given(i)...)
			}
		}
	}
	return labels
}

func (r *Reader) useLabelFile(opt Options) (err error) {
	if r.labels, err = loadLabels(opt, r.indexed); err != nil {
		return err
	}
	if r.info.Labels != "" {
		r.info.note("its own labels (%s) are left out", r.info.Labels)
	}
	file := r.labels.info
	r.labels.byRow = file.IDs != "" && r.info.IDs == ""
	r.info.Labels = fmt.Sprintf("%s of %s, row by row", file.Labels, file.Name)
	if r.labels.byID {
		r.info.Labels = fmt.Sprintf("%s of %s, joined by its %s", file.Labels, file.Name, cmp.Or(file.IDs, "pandas index"))
	}
	if r.labels.byRow {
		r.info.Labels += " to the row numbers"
	}
	for _, note := range file.Notes {
		r.info.note("%s: %s", file.Name, note)
	}
	if array, ok := r.source.(*arrayRows); ok {
		return r.named(r.labels.checkCount(array.rows))
	}
	return nil
}

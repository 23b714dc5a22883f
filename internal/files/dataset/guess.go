package dataset

import (
	"fmt"
	"slices"
)

// guessRoles names the id and label columns of a table without a header, where the options do not.
func (r *Reader) guessRoles(c *columns, data head) error {
	if r.labelsOnly {
		if len(c.names) == 3 && r.opt.LabelColumn == "" {
			copy(c.names, []string{"id", "label", "source"})
		}
		return nil
	}
	var texts, numbers []int
	for j, k := range c.kinds {
		given := slices.ContainsFunc(append([]string{r.opt.IDColumn, r.opt.NoteColumn}, r.opt.SkipColumns...), func(name string) bool { return findGiven(c.names, name) == j })
		if given || r.opt.Labels == "" && findGiven(c.names, r.opt.LabelColumn) == j {
			continue
		}
		switch {
		case k == kindText && data.isProse(j) && !slices.Contains(c.names, "text") && !data[0].recurs(j, data[1:]) || len(c.names) == 1 && k == kindText:
			c.names[j] = "text"
		case k == kindText:
			texts = append(texts, j)
		case k == kindNumber:
			numbers = append(numbers, j)
		}
	}
	wantsLabel := r.opt.LabelColumn == "" || r.opt.Labels != "" && r.opt.LabelColumn != noColumn
	if r.opt.IDColumn == "" && len(texts) > 0 && texts[0] == 0 && data.allDiffer(0) && (len(data) >= 10 || len(texts) > 1 || !wantsLabel || r.opt.Labels != "") {
		c.names[0], texts = "id", texts[1:]
	}
	switch {
	case !wantsLabel:
	case len(texts) == 1:
		c.names[texts[0]] = "label"
	case r.opt.Labels != "":
	case len(texts) > 1:
		return fmt.Errorf("there is no header, and columns %d and %d both hold text; give the labels' column with --label-column", texts[0]+1, texts[1]+1)
	case len(numbers) > 1 || len(numbers) == 1 && (slices.Contains(c.kinds, kindVector) || slices.Contains(c.names, "text")):
		return r.guessNumberedLabel(c, data, numbers)
	}
	return nil
}

// guessNumberedLabel looks for class numbers in the first or last column of numbers, where all layouts put them.
func (r *Reader) guessNumberedLabel(c *columns, data head, numbers []int) error {
	ends := slices.Compact([]int{numbers[0], numbers[len(numbers)-1]})
	var fitting []int
	for _, j := range ends {
		values := data.integers(j)
		if values == nil || values[0] < -1 || len(data) >= 10 && len(values) == len(data) {
			continue
		}
		standsOut := !slices.ContainsFunc(numbers, func(other int) bool { return other != j && data.integers(other) != nil })
		few := len(values) > 1 && values[len(values)-1] < 100 && (len(data) < 20 || values[0] <= 1 && 2*len(values) <= len(data))
		if standsOut && values[len(values)-1] < 10_000 || few {
			fitting = append(fitting, j)
		}
	}
	switch len(fitting) {
	case 1:
		c.names[fitting[0]] = "label"
		r.info.note("column %d is taken for the labels; if it is not, pass --label-column with a number, or none", fitting[0]+1)
	case 2:
		return fmt.Errorf("there is no header, and the labels could be in column %d or %d; pass --label-column with one of those, or none", ends[0]+1, ends[1]+1)
	}
	return nil
}

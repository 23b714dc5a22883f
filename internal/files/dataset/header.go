package dataset

import (
	"fmt"
	"slices"
	"strings"
)

// titleLines is how far down a header is looked for.
const titleLines = 30

// findHeader returns the places in rows of the header, or -1, and of the first row of data.
func (r *Reader) findHeader(rows []headRow, width int) (header, start int, err error) {
	if r.opt.Header == "no" {
		return -1, 0, nil
	}
	if header = r.findNamedHeader(rows, width); header >= 0 {
		if !rows[header].heads(rows[header+1:], width) {
			return 0, 0, errHeaderWidth(rows[header], width)
		}
		return header, header + 1, nil
	}
	if r.labelsOnly {
		if r.opt.Header == "yes" || headsLabels(rows) {
			return 0, 1, nil
		}
		return -1, 0, nil
	}

	// The data starts where the rows have numbers as the later ones do.
	fit := fitting(rows, width)
	usual := max(fit[len(fit)-1].values(), fit[len(fit)/2].values())
	start = slices.IndexFunc(rows, func(row headRow) bool { return row.fits(width) && 2*row.values() >= usual })
	if usual == 0 || start == 0 && r.opt.Header == "yes" {
		return start, start + 1, nil
	}
	if numbered, err := isNumberedHeader(rows[start:], width); numbered || err != nil {
		return start, start + 1, err
	}
	filled := func(row headRow) int {
		return len(slices.DeleteFunc(slices.Clone(row.cells), func(cell string) bool { return cell == "" }))
	}
	header = -1
	for i, row := range rows[:start] {
		if row.heads(rows[start:], width) && 2*filled(row) >= width && 2*row.values() < usual && (header < 0 || filled(row) > filled(rows[header])) {
			header = i
		}
	}
	if header >= 0 {
		return header, header + 1, nil
	}
	// Rows of numbers above the table are bad rows, not titles.
	start = slices.IndexFunc(rows[:start+1], func(row headRow) bool { return row.values() > 0 && !strings.HasPrefix(row.text, "#") })
	if start > 0 && filled(rows[start-1]) > 2 && !strings.HasPrefix(rows[start-1].text, "#") {
		return 0, 0, errHeaderWidth(rows[start-1], width)
	}
	return -1, max(start, 0), nil
}

func errHeaderWidth(header headRow, width int) error {
	return fmt.Errorf("line %d names %s, but the rows have %s; cells that hold the separator, such as vectors or decimal commas, must be in quotes",
		header.number, Count(len(header.cells), "column"), Count(width, "cell"))
}

// heads reports whether a row has a name for each column below it. R has none for the first, its row names.
func (row headRow) heads(below []headRow, width int) bool {
	data := fitting(below, width)
	if len(row.cells) != width-1 || len(data) == 0 {
		return row.fits(width)
	}
	if len(fitting(data, width-1)) == len(data) { // the rows end in a separator
		return true
	}
	return allDiffer(data, 0) && (data[0].text[0] == '"' || kindOf(data[0].cells[0]) == kindText || countsUp(data))
}

// findNamedHeader returns the place of a row that has the name of an id, label or vector column, or -1.
func (r *Reader) findNamedHeader(rows []headRow, width int) int {
	for i, row := range rows[:min(len(rows), titleLines)] {
		below := rows[i+1:]
		switch {
		case !r.namesRole(row, below, i == 0):
		case len(below) > 1 && width > 2 && below[0].text != row.text && below[0].values() == 0 && r.namesRole(below[0], below[1:], false):
			// Of a header of two rows, the lower has the names.
		case row.fits(width) || len(below) > 0 && below[0].fits(width) && (len(row.cells) > 1 || row.heads(below, width)):
			return i
		}
	}
	return -1
}

// namesRole reports whether a row has a usual name of a column, and not as a value.
func (r *Reader) namesRole(row headRow, below []headRow, top bool) bool {
	for j, cell := range row.cells {
		name := plainName(cell)
		sure := name == "id" || name == "label" || kindOf(cell) == kindText && slices.Contains([]string{r.opt.IDColumn, r.opt.LabelColumn, r.opt.VectorColumn}, cell)
		// A word such as target may be a class, and x part of a title.
		likely := slices.Contains(slices.Concat(idNames, labelNames, vectorNames), name) && row.values() == 0 &&
			(r.labelsOnly && top || !r.labelsOnly && len(name) > 1)
		if (sure || likely) && !recurs(row, j, below) {
			return true
		}
	}
	return false
}

// recurs reports whether a row's cell j is found below it, other than in a copy of the row.
func recurs(row headRow, j int, below []headRow) bool {
	return slices.ContainsFunc(below, func(other headRow) bool {
		return j < len(other.cells) && other.cells[j] == row.cells[j] && (other.text != row.text || len(row.cells) == 1)
	})
}

// headsLabels recognises a header above ids and labels that has none of the usual names: its first cell is unlike the ids.
func headsLabels(rows []headRow) bool {
	hasDigit := func(row headRow) bool { return strings.ContainsAny(row.cells[0], "0123456789") }
	return len(rows) > 1 && len(rows[0].cells) > 1 && !hasDigit(rows[0]) &&
		(rows[0].cells[0] == "" || !slices.ContainsFunc(rows[1:], func(row headRow) bool { return !hasDigit(row) }))
}

// isNumberedHeader tells a header 0,1,2,... from a first row that happens to have those values.
func isNumberedHeader(rows []headRow, width int) (bool, error) {
	first, data := rows[0], fitting(rows[1:], width)
	n, ok := first.counts()
	if !ok || len(data) == 0 {
		return false, nil
	}
	fractions := false
	for j, cell := range first.cells[:width] {
		_, _, whole := integers(data, j)
		switch kindOf(cell) {
		case kindText:
			if recurs(first, j, data) {
				return false, nil
			}
		case kindNumber:
			fractions = fractions || !whole
		default:
			fractions = fractions || j == 0 && whole // above an index
		}
	}
	if n > 3 || fractions {
		return true, nil
	}
	return false, fmt.Errorf("line %d, %s, could be a header or a row; pass --header yes or --header no", first.number, Quote(first.text))
}

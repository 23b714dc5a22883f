package dataset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// titleLines is how far down a header is looked for.
const titleLines = 30

// findHeader returns the places in rows of the header, or -1, and of the first row of data.
//
// The data starts where the rows have numbers as the later ones do. The header is the row
// down to there that best names the columns; whatever lies above it is a title.
func (r *Reader) findHeader(rows head, width int) (header, start int, err error) {
	fit := rows.fitting(width)
	usual := max(fit[len(fit)-1].count(kindNumber), fit[len(fit)/2].count(kindNumber))
	start = slices.IndexFunc(rows, func(row line) bool { return row.fits(width) && 2*row.count(kindNumber) >= usual })
	if r.opt.Header == "no" {
		return -1, 0, nil
	}
	header, best := -1, 0
	for i, row := range rows[:min(len(rows), titleLines)] {
		score, below := 0, rows[i+1:].fitting(width)
		switch {
		case r.namesRole(row, below, i == 0) && (len(row.cells) > 1 || width <= 2 || i == start):
			score = 2*width + row.count(kindText)
		case row.heads(below, width) && (i < start && 2*row.count(kindText) >= width || i == start && usual == 0 && r.namesTexts(row, below)):
			score = row.count(kindText)
		}
		if score > best {
			header, best = i, score
		}
	}
	switch {
	case header >= 0 && !rows[header].heads(rows[header+1:].fitting(width), width):
		return 0, 0, errHeaderWidth(rows[header], width)
	case header >= 0:
		return header, header + 1, nil
	case r.opt.Header == "yes" || r.labelsOnly && headsLabels(rows):
		return start, start + 1, nil
	case r.labelsOnly || usual == 0:
		return -1, 0, nil
	}
	if numbered, err := isNumberedHeader(rows[start], rows[start+1:].fitting(width)); numbered || err != nil {
		return start, start + 1, err
	}
	// Rows of numbers above the table are bad rows, not titles.
	start = slices.IndexFunc(rows[:start+1], func(row line) bool { return row.count(kindNumber) > 0 && row.text[0] != '#' })
	if start > 0 && rows[start-1].count(kindText) > 2 && rows[start-1].text[0] != '#' {
		return 0, 0, errHeaderWidth(rows[start-1], width)
	}
	return -1, max(start, 0), nil
}

func errHeaderWidth(header line, width int) error {
	return fmt.Errorf("line %d names %s, but the rows have %s; cells that hold the separator, such as vectors or decimal commas, must be in quotes",
		header.number, Count(len(header.cells), "column"), Count(width, "cell"))
}

// heads reports whether a row has a name for each column of data. R has none for the first, its row names.
func (l line) heads(data head, width int) bool {
	if len(l.cells) != width-1 || len(data) == 0 {
		return l.fits(width)
	}
	return len(data.fitting(width-1)) == len(data) || // the rows end in a separator
		data.allDiffer(0) && (data[0].text[0] == '"' || data.countsUp())
}

// namesRole reports whether a row has a usual name of a column, and not as a value.
func (r *Reader) namesRole(row line, below head, top bool) bool {
	for j, cell := range row.cells {
		name := plainName(cell)
		sure := name == "id" || name == "label" || kindOf(cell) == kindText && slices.Contains([]string{r.opt.IDColumn, r.opt.LabelColumn, r.opt.VectorColumn, r.opt.NoteColumn}, cell)
		// A word such as target may be a class, and x part of a title.
		likely := slices.Contains(slices.Concat(idNames, labelNames, vectorNames, noteNames), name) && row.count(kindNumber) == 0 && (top || !r.labelsOnly && len(name) > 1 && len(below) > 0 && below[0].count(kindNumber) > 0)
		if (sure || likely) && !row.recurs(j, below) {
			return true
		}
	}
	return false
}

// namesTexts reports whether the first row of a table without numbers is names: no sentence, and no value that recurs.
func (r *Reader) namesTexts(row line, below head) bool {
	for j := range row.cells {
		if row.recurs(j, below) || (head{row}).isProse(j) && len(row.cells) <= 2 && len(below) > 0 && below.isProse(j) || len(row.cells) == 1 && strings.Contains(row.text, " ") {
			return false
		}
	}
	return !r.labelsOnly
}

// recurs reports whether a row's cell j is found below it, other than in a copy of the row.
func (l line) recurs(j int, below head) bool {
	return l.cells[j] != "" && slices.ContainsFunc(below, func(other line) bool {
		return j < len(other.cells) && other.cells[j] == l.cells[j] && (other.text != l.text || len(l.cells) == 1)
	})
}

// headsLabels recognises a header above ids and labels that has none of the usual names: its first cell is unlike the ids.
func headsLabels(rows head) bool {
	noDigit := func(row line) bool { return !strings.ContainsAny(row.cells[0], "0123456789") }
	return len(rows) > 1 && len(rows[0].cells) > 1 && noDigit(rows[0]) && (rows[0].cells[0] == "" || !slices.ContainsFunc(rows[1:], noDigit))
}

// isNumberedHeader tells the header 0,1,2,..., which pandas gives an array, from a row that happens to have those values.
func isNumberedHeader(first line, data head) (bool, error) {
	n, sure := 0, first.cells[0] == ""
	for j, cell := range first.cells {
		if cell == strconv.Itoa(n) && len(data) > 0 {
			n, sure = n+1, sure || data.integers(j) == nil
		} else if kindOf(cell) >= kindNumber || first.recurs(j, data) {
			return false, nil
		}
	}
	if n < 2 || n > 3 || sure {
		return n >= 2, nil
	}
	return false, fmt.Errorf("line %d, %s, could be a header or a row; pass --header yes or --header no", first.number, Quote(first.text))
}

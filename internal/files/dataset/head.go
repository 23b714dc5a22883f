package dataset

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
)

// headRow is one of the first records of a table, cut into cells.
type headRow struct {
	line
	cells []string
}

// readHead returns enough records to judge by.
func readHead(rows *records, live bool) (head []line, err error) {
	filled, size := 0, 0
	for filled < headLines && size < 4*maxLineBytes {
		rows.lines.waitFor(live, func() bool { return len(rows.lines.queue) > 0 }, func() bool { return filled > 1 })
		if len(rows.lines.queue) == 0 {
			if err = rows.lines.err; errors.Is(err, io.EOF) || len(head) > 1 {
				err = nil // it will come again, after the rows before it
			}
			break
		}
		next, err := rows.take(1)
		if err != nil {
			return nil, err
		}
		if head, size = append(head, next[0]), size+len(next[0].text)+32; strings.TrimSpace(next[0].text) != "" {
			filled++
		}
	}
	return head, err
}

// splitHead returns the rows that are not blank, and the most common number of cells.
func splitHead(head []line, separator byte) (rows []headRow, common int) {
	s, blank, counts := splitter{separator: separator}, table{separator: separator}, map[int]int{}
	for _, l := range head {
		text := l.text
		if header, ok := strings.CutPrefix(text, "# "); ok && len(rows) == 0 && strings.IndexByte(header, separator) >= 0 {
			text = header // as numpy.savetxt writes it; if it is a comment after all, it is above the table
		}
		if blank.isFiller(text) || strings.TrimSpace(text) == "" {
			continue
		}
		cells := slices.Clone(s.split(text))
		rows = append(rows, headRow{l, cells})
		if counts[len(cells)]++; counts[len(cells)] >= counts[common] {
			common = len(cells)
		}
	}
	return rows, common
}

// fits reports whether the row has the given number of cells, empty ones at its end aside.
func (row headRow) fits(width int) bool {
	return len(row.cells) >= width && !slices.ContainsFunc(row.cells[width:], func(cell string) bool { return cell != "" })
}

func fitting(rows []headRow, width int) []headRow {
	return slices.DeleteFunc(slices.Clone(rows), func(row headRow) bool { return !row.fits(width) })
}

// values counts the cells that hold numbers or vectors.
func (row headRow) values() (n int) {
	for _, cell := range row.cells {
		if kindOf(cell) >= kindNumber {
			n++
		}
	}
	return n
}

// columnKinds returns what most of each column's cells hold, blank ones aside.
func columnKinds(data []headRow, width int) []kind {
	kinds := make([]kind, width)
	for j := range kinds {
		var counts [kindVector + 1]int
		for _, row := range data {
			if k := kindOf(row.cells[j]); k != kindBlank || row.cells[j] == "" {
				counts[k]++
			} else if kinds[j] == kindBlank {
				kinds[j] = kindText // NA and its like, unless there are numbers too
			}
		}
		for k, most := kindText, 1; k <= kindVector; k++ {
			if counts[k] >= most {
				kinds[j], most = k, counts[k]
			}
		}
	}
	return kinds
}

// integers returns the distinct values of column j, if they are all whole numbers, and whether some cells are blank.
func integers(data []headRow, j int) (values []int, blanks, ok bool) {
	for _, row := range data {
		cell := row.cells[j]
		v, isNumber := parseCell(cell, strings.Contains(cell, ","))
		switch {
		case isMissing(cell):
			blanks = true
		case !isNumber:
		case v != float32(int32(v)):
			return nil, blanks, false
		default:
			values = append(values, int(v))
		}
	}
	slices.Sort(values)
	return slices.Compact(values), blanks, len(values) > 0
}

// counts reports whether the row's numbers are 0, 1, 2, ..., as pandas names the columns of an array, and how many there are.
func (row headRow) counts() (n int, ok bool) {
	for _, cell := range row.cells {
		if cell == strconv.Itoa(n) {
			n++
		} else if kindOf(cell) >= kindNumber {
			return n, false
		}
	}
	return n, n > 1
}

func allDiffer(data []headRow, j int) bool {
	seen := map[string]bool{}
	for _, row := range data {
		seen[row.cells[j]] = true
	}
	return len(seen) == len(data) && !seen[""]
}

// countsUp reports whether the first column numbers the rows.
func countsUp(data []headRow) bool {
	values, _, whole := integers(data, 0)
	return whole && len(values) == len(data) && values[len(values)-1]-values[0] == len(data)-1
}

package dataset

import (
	"slices"
	"strings"
)

// A head is the first records of a table that are not blank, each cut into cells.
type head []line

// readHead cuts the first lines at a separator, and leaves them in the queue. It also
// returns the most common number of cells.
func readHead(text *lines, separator byte) (rows head, common int) {
	rs, blank, counts := newRecords(text, separator), table{separator: separator}, map[int]int{}
	for rs.at < len(text.queue) && len(rows) < headLines {
		row := rs.next()
		if header, ok := strings.CutPrefix(row.text, "# "); ok && len(rows) == 0 && strings.IndexByte(header, separator) >= 0 {
			row.cells = line{text: header}.split(separator) // as numpy.savetxt writes it
		} else if blank.isFiller(&row) {
			continue
		}
		row.cells = row.split(separator)
		rows = append(rows, row)
		if counts[len(row.cells)]++; counts[len(row.cells)] >= counts[common] {
			common = len(row.cells)
		}
	}
	return rows, common
}

// fits reports whether the row has the given number of cells, empty ones at its end aside.
func (l line) fits(width int) bool {
	return len(l.cells) >= width && strings.Join(l.cells[width:], "") == ""
}

func (h head) fitting(width int) head {
	return slices.DeleteFunc(slices.Clone(h), func(row line) bool { return !row.fits(width) })
}

// count returns the number of cells whose kind is the given one or a later one.
func (l line) count(least kind) (n int) {
	for _, cell := range l.cells {
		if kindOf(cell) >= least {
			n++
		}
	}
	return n
}

// kind returns what column j holds. A few words among numbers are bad cells; more make it text.
func (h head) kind(j int) kind {
	var counts [kindVector + 1]int
	for _, row := range h {
		counts[kindOf(row.cells[j])]++
	}
	switch texts, numbers, vectors := counts[kindText], counts[kindNumber], counts[kindVector]; {
	case vectors > 0 && vectors >= max(texts, numbers):
		return kindVector
	case numbers > 0 && texts <= min(numbers, max(2, numbers/10)):
		return kindNumber
	case texts > 0:
		return kindText
	}
	return kindBlank
}

// integers returns the distinct numbers of column j in order, if they are all whole.
func (h head) integers(j int) (values []int) {
	for _, row := range h {
		if v, ok := parseCell(row.cells[j], strings.Contains(row.cells[j], ",")); ok && v == float32(int32(v)) {
			values = append(values, int(v))
		} else if ok && v == v {
			return nil
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// allDiffer reports whether column j could be ids.
func (h head) allDiffer(j int) bool {
	seen := map[string]bool{}
	for _, row := range h {
		seen[row.cells[j]] = true
	}
	return len(seen) == len(h) && !seen[""]
}

// isProse reports whether column j has three words a cell or more.
func (h head) isProse(j int) bool {
	words := 0
	for _, row := range h {
		words += len(strings.Fields(row.cells[j]))
	}
	return words >= 3*len(h)
}

// countsUp reports whether the first column numbers the rows.
func (h head) countsUp() bool {
	values := h.integers(0)
	return len(values) == len(h) && values[len(h)-1]-values[0] == len(h)-1
}

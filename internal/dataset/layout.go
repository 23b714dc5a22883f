package dataset

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// headRow is one of the first records of a table, cut into cells.
type headRow struct {
	line
	cells []string
}

// openVector matches the first cell of a vector that the separator has cut up.
var openVector = regexp.MustCompile(`^\[\s*[-+.\deE]+$`)

// findLayout judges a table by its first rows, and leaves rows at the first one that is data.
func (r *Reader) findLayout(rows *records, live bool) (*table, error) {
	head, err := readHead(rows, live)
	if err != nil {
		return nil, err
	}
	t := new(table)
	split, width := r.findSeparator(t, head, rows.separators)
	if len(split) == 0 {
		return nil, errNoRows
	}
	if width > maxWidth+16 {
		return nil, fmt.Errorf("it has %d columns; the most is %d", width, maxWidth)
	}
	r.info.Format = map[byte]string{',': "CSV", '\t': "TSV", ' ': "columns parted by spaces"}[t.separator]
	if r.info.Format == "" {
		r.info.Format = fmt.Sprintf("CSV with %c", t.separator)
	}
	header, start, err := r.findHeader(split, width)
	if err != nil {
		return nil, err
	}
	data := fitting(split[start:], width)
	if len(data) == 0 {
		return nil, errNoRows
	}
	if !slices.ContainsFunc(data, func(row headRow) bool { return !slices.ContainsFunc(row.cells, openVector.MatchString) }) {
		return nil, fmt.Errorf("line %d: a vector that holds the separator must be in quotes", data[0].number)
	}
	t.kinds, t.names = columnKinds(data, width), make([]string, width)
	firstLine, above := split[start].number, start
	if header < 0 {
		t.nameless = true
		r.info.note("there is no header")
		err = r.guessRoles(&t.columns, data)
	} else {
		t.header, firstLine, above = split[header].text, split[header].number+1, header
		t.setNames(split[header].cells, data)
	}
	if above > 0 {
		r.info.note("left out above the table: %s, starting %s", Count(above, "line"), Quote(split[0].text))
	}
	if err == nil {
		err = r.assign(&t.columns)
	}
	if err == nil {
		err = r.findDecimalMark(t, data)
	}
	if t.keepBlanks = r.labelsOnly && width == 1; t.keepBlanks && header < 0 {
		firstLine = 0
	}
	rows.head = slices.DeleteFunc(head, func(l line) bool { return l.number < firstLine })
	return t, err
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

// findSeparator takes the first separator that cuts most rows into the same number of cells, some of them
// numbers. One that suits the very first row too is preferred. It returns the rows that are not blank.
func (r *Reader) findSeparator(t *table, head []line, separators string) (split []headRow, width int) {
	best := -1
	for _, separator := range []byte(separators) {
		rows, common := splitHead(head, separator)
		fit, score := fitting(rows, common), 0
		if common > 1 && 2*len(fit) >= len(rows) && (r.labelsOnly && (2*len(fit) > len(rows)) || slices.ContainsFunc(fit, func(row headRow) bool { return row.values() > 0 })) {
			score = 2
			// Spaces are in titles, text and vectors alike, so they come last whatever the first row says.
			if separator != ' ' && rows[0].fits(common) {
				score = 3
			}
		} else if separator == ',' {
			score = 1
		}
		if score > best {
			best, t.separator, split, width = score, separator, rows, common
		}
	}
	return split, width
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

// setNames takes the names from a header. R leaves out the name of the first column, its row names.
func (c *columns) setNames(header []string, data []headRow) {
	last := len(c.names) - 1
	if len(header) == last && slices.ContainsFunc(data, func(row headRow) bool { return row.cells[last] != "" }) {
		header = append([]string{""}, header...)
	}
	copy(c.names, header)
}

// groupOrDecimal matches a number whose one mark could be either.
var groupOrDecimal = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)

// findDecimalMark goes by the marks in the features.
func (r *Reader) findDecimalMark(t *table, data []headRow) error {
	if t.decimalComma = r.opt.Decimal == "comma"; !auto(r.opt.Decimal) {
		return nil
	}
	var commas, points, whole int // that can only be so
	var doubtful, doubtfulLine = "", 0
	for _, row := range data {
		for j, u := range t.uses {
			cell := row.cells[j]
			hasComma, hasPoint := strings.Contains(cell, ","), strings.Contains(cell, ".")
			switch {
			case u != useFeature || hasComma && hasPoint || (hasComma || hasPoint) && kindOf(cell) != kindNumber:
			case !hasComma && !hasPoint:
				whole++
			case (hasComma || t.separator == ';') && groupOrDecimal.MatchString(cell):
				doubtful, doubtfulLine = cell, row.number
			case hasComma:
				commas++
			default:
				points++
			}
		}
	}
	if commas+points == 0 && (strings.Contains(doubtful, ",") || doubtful != "" && whole > 0) {
		return fmt.Errorf("line %d: %s could have a decimal mark or a thousands separator; pass --decimal comma or --decimal point, or save the file without thousands separators", doubtfulLine, Quote(doubtful))
	}
	if t.decimalComma = commas > points; t.decimalComma {
		r.info.note("the decimal mark is a comma")
	}
	return nil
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

package dataset

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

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

package dataset

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var formatNames = map[byte]string{',': "CSV", '\t': "TSV", ' ': "columns parted by spaces", noSeparator: "lines of text"}

// findLayout judges a table by its first rows, and leaves text at the first one that is data.
func (r *Reader) findLayout(text *lines, separators string) (*table, error) {
	if len(text.queue) > 1 && wordVectors(text.queue[0].text, text.queue[1].text) {
		r.info.note("line 1 is word2vec's count of rows and columns")
		text.queue, r.opt.Header, r.opt.IDColumn = text.queue[1:], "no", cmp.Or(r.opt.IDColumn, "1")
	}
	t := new(table)
	split, width := r.findSeparator(t, text, separators)
	if len(split) == 0 {
		return nil, errNoRows
	}
	if width > maxWidth+16 {
		return nil, fmt.Errorf("it has %d columns; the most is %d", width, maxWidth)
	}
	r.info.Format = cmp.Or(formatNames[t.separator], "CSV with "+string(t.separator))
	header, start, err := r.findHeader(split, width)
	if err != nil {
		return nil, err
	}
	data := split[start:].fitting(width)
	if len(data) == 0 {
		return nil, errNoRows
	}
	t.names = make([]string, width)
	for j := range width {
		t.kinds = append(t.kinds, data.kind(j))
	}
	firstLine, above := split[start].number, start
	if header < 0 {
		t.nameless = true
		r.info.note("there is no header")
		err = r.guessRoles(&t.columns, data)
	} else {
		t.header, firstLine, above = split[header].text, split[header].number+1+strings.Count(strings.Join(split[header].cells, ""), "\n"), header
		if names := split[header].cells; len(names) < width && len(data.fitting(width-1)) < len(data) {
			copy(t.names[1:], names) // R gives its row names no name
		} else {
			copy(t.names, names)
		}
	}
	if above > 0 {
		r.info.note("left out above the table: %s, starting %s", Count(above, "line"), Quote(split[0].text))
	}
	if err == nil {
		err = r.assign(&t.columns)
	}
	if t.keepBlanks = r.labelsOnly && width == 1; t.keepBlanks && header < 0 {
		firstLine = 0
	}
	text.queue = slices.DeleteFunc(text.queue, func(l line) bool { return l.number < firstLine })
	if err != nil {
		return nil, err
	}
	return t, r.findDecimalMark(t, data)
}

// wordVectors reports whether the first line counts the rows and columns, as word2vec's and fastText's do.
func wordVectors(first, second string) bool {
	counts, row := strings.Fields(first), strings.Fields(second)
	return len(counts) == 2 && kindOf(counts[0]) == kindNumber && counts[1] == strconv.Itoa(len(row)-1) && len(row) > 2
}

// noSeparator leaves each line whole.
const noSeparator = 0x1f

// findSeparator takes the first separator that cuts most rows into the same number of cells. Text is
// cut by chance, so without numbers or names it must cut nearly all. One that suits the very first
// row too is preferred.
func (r *Reader) findSeparator(t *table, text *lines, separators string) (split head, width int) {
	best := -1
	for _, separator := range []byte(separators) {
		rows, common := readHead(text, separator)
		fit, score := rows.fitting(common), 0
		numbers := slices.ContainsFunc(fit, func(row line) bool {
			return row.count(kindNumber) > 0 && (separator != ' ' || 2*row.count(kindNumber) >= common)
		})
		switch {
		case common > 1 && 2*len(fit) >= len(rows) && (numbers || r.labelsOnly && 2*len(fit) > len(rows) ||
			separator != ' ' && (10*len(fit) >= 9*len(rows) || r.namesRole(fit[0], fit[1:], true))):
			// Spaces are in titles, text and vectors alike, so they come last whatever the first row says.
			if score = 3; separator != ' ' && rows[0].fits(common) {
				score++
			}
		case separator == ',' && (r.labelsOnly || len(rows) == 0 || len(rows[0].cells) > 1 && r.namesRole(rows[0], nil, true) || common == 1 && numbers):
			score = 2
		case separator == noSeparator:
			score = 1
		}
		if score > best {
			best, t.separator, split, width = score, separator, rows, common
		}
	}
	return split, width
}

// groupOrDecimal matches a number whose one mark could be either.
var groupOrDecimal = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)

// findDecimalMark goes by the marks in the features.
func (r *Reader) findDecimalMark(t *table, data head) error {
	if t.decimalComma = r.opt.Decimal == "comma"; !auto(r.opt.Decimal) {
		return nil
	}
	var commas, points, whole int // that can only be so
	var doubtful, doubtfulLine = "", 0
	for _, row := range data {
		for j, u := range t.uses {
			cell := bare(row.cells[j])
			hasComma, hasPoint := strings.Contains(cell, ","), strings.Contains(cell, ".")
			switch {
			case u != useFeature && (u != useField || t.kinds[j] != kindNumber) || hasComma && hasPoint || (hasComma || hasPoint) && kindOf(cell) != kindNumber:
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

package dataset

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wickml/wick/internal/decimal"
	"github.com/wickml/wick/internal/sheet"
)

// table is the layout of a CSV file.
type table struct {
	columns
	separator    byte
	decimalComma bool
	header       string // its line, which comes again where files have been joined
	keepBlanks   bool   // a blank line is a row without a label
}

func (r *Reader) openTable(text *lines, live bool) (source, error) {
	separators, err := r.separators()
	if err != nil {
		return nil, err
	}
	rows := &records{lines: text, separators: separators}
	t, err := r.findLayout(rows, live)
	if err != nil {
		return nil, err
	}
	rows.separators = string(t.separator)
	return &textRows{take: rows.take, newParser: func(store *vectorStore) lineParser {
		return (&tableParser{table: t, store: store, splitter: splitter{separator: t.separator}}).parse
	}}, nil
}

// separators returns those to try, the least likely to be there by chance first.
func (r *Reader) separators() (string, error) {
	switch given := cmp.Or(map[string]string{"tab": "\t", `\t`: "\t", "space": " "}[r.opt.Separator], r.opt.Separator); {
	case given == "" && r.labelsOnly:
		return "\t;|,", nil
	case given == "":
		return "\t;|, ", nil
	case len(given) == 1 && given[0] < 0x80 && !strings.ContainsAny(given, "\"\r\n\x00.+-eE0123456789"):
		return given, nil
	}
	return "", fmt.Errorf("--separator is %s; it must be tab, space or one character that no number has", Quote(r.opt.Separator))
}

// records joins the lines that a quoted cell spans.
type records struct {
	lines      *lines
	separators string
	head       []line // joined already
}

// maxQuotedLines bounds the harm of a quote that is never closed.
const maxQuotedLines = 10_000

func (rs *records) take(n int) ([]line, error) {
	if n = min(n, cmp.Or(len(rs.head), n)); len(rs.head) > 0 {
		taken := rs.head[:n:n]
		rs.head = rs.head[n:]
		return taken, nil
	}
	var taken []line
	for len(taken) < n && (len(taken) == 0 || len(rs.lines.queue) > 0) {
		next, err := rs.lines.take(1)
		if err != nil {
			return nil, err
		}
		record := next[0]
		if open, _ := rs.scanQuotes(record.text, false); open {
			record.text = rs.continueQuoted(record.text)
		}
		taken = append(taken, record)
	}
	return taken, nil
}

// continueQuoted returns first with the lines up to its quote's end. If the quote does not end
// as a cell should, it was a slip, and the other lines stay rows of their own.
func (rs *records) continueQuoted(first string) string {
	l := rs.lines
	for n, size := 0, 0; n < maxQuotedLines && size < maxLineBytes; n++ {
		for n >= len(l.queue) {
			if !l.more(nil) {
				return first
			}
		}
		size += len(l.queue[n].text)
		if open, sound := rs.scanQuotes(l.queue[n].text, true); !sound {
			break
		} else if !open {
			parts := []string{first}
			for _, part := range l.queue[:n+1] {
				parts = append(parts, part.text)
			}
			l.queue = l.queue[n+1:]
			return strings.Join(parts, "\n")
		}
	}
	return first
}

// scanQuotes follows a line's quotes. It reports whether one is open at the end, and whether those that closed did so at a cell's end.
func (rs *records) scanQuotes(text string, open bool) (stillOpen, sound bool) {
	isEdge := func(c byte) bool { return strings.IndexByte(rs.separators, c) >= 0 && c != ' ' }
	for at := 0; ; at++ {
		i := strings.IndexByte(text[at:], '"')
		if i < 0 {
			return open, true
		}
		at += i
		if !open {
			before := strings.TrimRight(text[:at], " ")
			open = before == "" || isEdge(before[len(before)-1])
			continue
		}
		if strings.HasPrefix(text[at+1:], `"`) {
			at++
			continue
		}
		if after := strings.TrimLeft(text[at+1:], " "); after != "" && !isEdge(after[0]) {
			return false, false
		}
		open = false
	}
}

// splitter cuts records into cells.
type splitter struct {
	separator byte
	text      strings.Reader
	buffer    *bufio.Reader
	quoted    *csv.Reader
}

// split returns trimmed cells that are valid until the next call.
func (s *splitter) split(text string) (cells []string) {
	switch {
	case strings.Contains(text, `"`):
		if s.quoted == nil {
			s.buffer = bufio.NewReader(nil) // csv.Reader uses a bufio.Reader as it is, so it can be pointed at each record
			s.quoted = csv.NewReader(s.buffer)
			s.quoted.Comma, s.quoted.TrimLeadingSpace = rune(s.separator), s.separator != '\t'
			s.quoted.LazyQuotes, s.quoted.ReuseRecord, s.quoted.FieldsPerRecord = true, true, -1
		}
		s.text.Reset(strings.TrimRight(text, " "))
		s.buffer.Reset(&s.text)
		cells, _ = s.quoted.Read() // with lazy quotes, any text is a record
		if s.buffer.Buffered()+s.text.Len() > 0 {
			return []string{text} // its lines were joined for another separator's sake
		}
	case s.separator == ' ':
		return strings.Fields(text)
	default:
		cells = strings.Split(text, string(s.separator))
	}
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

type tableParser struct {
	*table
	splitter splitter
	store    *vectorStore
	x        []float32
}

func (p *tableParser) parse(text string, row *Row) bool {
	if text == p.header && text != "" {
		return false
	}
	if p.isFiller(text) {
		return p.keepBlanks && strings.Trim(text, " \t\",") == ""
	}
	p.x = p.x[:0]
	var cells int
	if p.separator == ' ' && strings.ContainsAny(text, "\"\t") || strings.Contains(text, `"`) {
		all := p.splitter.split(text)
		for j, cell := range all {
			p.take(j, cell, row)
		}
		cells = len(all)
	} else {
		cells = p.takePlain(text, row)
	}
	// Rows may differ in the separators at their ends, but a label that is cut off is not a blank one.
	if cells < len(p.uses) && slices.ContainsFunc(p.uses[cells:], func(u use) bool { return u != useNot }) || errors.Is(row.err, errExtraCell) {
		row.err = fmt.Errorf("the row has %s, not %d", Count(cells, "cell"), len(p.uses))
	}
	if row.Label == "" && len(text) > 5 && text[1] > '9' && totalRow.MatchString(text[:min(len(text), 16)]) && p.uses[0] != useNote {
		row.err = errors.New("this is a row of totals")
	}
	if row.err == nil && len(p.x) > 0 {
		row.X, row.err = p.store.keep(p.x)
	}
	return true
}

var totalRow = regexp.MustCompile(`^"?(Grand )?(Totals?|TOTALS?|Sum):?"?[,;\t|]`)

// isFiller reports whether a line is empty cells, or a comment. An id may start with #.
func (t *table) isFiller(text string) bool {
	if strings.TrimSpace(text) != "" && isRemark(text) {
		return strings.HasPrefix(text, "# ") || strings.HasPrefix(text, "```") || len(t.uses) != 1 && strings.IndexByte(text, t.separator) < 0
	}
	for i := range len(text) {
		if c := text[i]; c > ' ' && c != '"' && c != t.separator {
			return false
		}
	}
	return true
}

// takePlain takes the cells of a line without quotes, and counts them. It reads the usual numbers where they lie.
func (p *tableParser) takePlain(text string, row *Row) int {
	separator := p.separator
	for j, more := 0, true; ; j++ {
		if separator == ' ' {
			text = strings.TrimLeft(text, " ")
			more = more && text != ""
		}
		if !more {
			return j
		}
		if j < len(p.uses) && p.uses[j] == useFeature && !p.decimalComma {
			if len(text) > 1 && text[1] == separator && text[0]-'0' <= 9 {
				p.x, text = append(p.x, float32(text[0]-'0')), text[2:]
				continue
			}
			if v, n, exact := decimal.Parse(text); exact && n < len(text) && text[n] == separator {
				p.x, text = append(p.x, v), text[n+1:]
				continue
			}
		}
		cell := text
		if end := strings.IndexByte(text, separator); end >= 0 {
			cell, text = text[:end], text[end+1:]
		} else {
			more = false
		}
		p.take(j, strings.TrimSpace(cell), row)
	}
}

var errExtraCell = errors.New("a cell too many")

// take uses the cell of column j.
func (p *tableParser) take(j int, cell string, row *Row) {
	var err error
	switch {
	case j >= len(p.uses) || p.uses[j] == useNot && p.kinds[j] == kindBlank && p.names[j] == "":
		if cell != "" {
			row.err = errExtraCell
		}
	case p.uses[j] == useNot:
	case p.uses[j] == useFeature:
		v, ok := parseCell(cell, p.decimalComma)
		if p.x = append(p.x, v); !ok || v-v != 0 {
			err = p.notNumber(cell)
		}
	case p.uses[j] == useVector:
		if p.x, err = appendVector(p.x, cell); err == nil && len(p.x) > 0 && cutShort(cell) {
			err = errors.New("the vector lacks its closing bracket")
		}
	default:
		if p.decimalComma && p.uses[j] == useLabel && kindOf(cell) == kindNumber {
			cell = strings.Replace(cell, ",", ".", 1)
		}
		*p.uses[j].text(row) = sheet.Unguard(cell)
	}
	if err != nil && row.err == nil {
		row.err = fmt.Errorf("column %s: %w", p.title(j), err)
	}
}

func (t *table) notNumber(cell string) error {
	_, withOtherMark := parseCell(cell, !t.decimalComma)
	_, infinite := parseCell(cell, t.decimalComma)
	switch {
	case cell == "":
		return errors.New("the value is missing")
	case infinite:
		return fmt.Errorf("%s is not a finite number that float32 can hold", Quote(cell))
	case withOtherMark && t.decimalComma:
		return fmt.Errorf("%s has a point, but the file has decimal commas; save it without thousands separators", Quote(cell))
	case withOtherMark:
		return fmt.Errorf("%s has a comma; pass --decimal comma, or save the file without thousands separators", Quote(cell))
	case formattedNumber.MatchString(cell):
		return fmt.Errorf("%s is formatted for reading; save plain numbers, with a minus in front and no thousands separators", Quote(cell))
	}
	return fmt.Errorf("%s is not a number", Quote(cell))
}

package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wickml/wick/internal/files/sheet"
	"github.com/wickml/wick/internal/math/decimal"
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

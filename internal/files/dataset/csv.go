package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/files/sheet"
	"github.com/wickml/wick/internal/math/decimal"
)

// table is the layout of a CSV file.
type table struct {
	columns
	separator    byte
	decimalComma bool
	header       string // its line, which comes again where files have been joined
	arff         bool   // strings may be in single quotes, and % starts a comment
	keepBlanks   bool   // a blank line is a row without a label
}

func (r *Reader) openTable(text *lines, live bool) (source, error) {
	separators, err := r.separators()
	if err != nil {
		return nil, err
	}
	text.waitFor(live, func() bool { return len(text.queue) > headLines || text.size > 4*maxLineBytes }, func() bool { return len(text.queue) > 1 })
	t, err := r.findLayout(text, separators)
	if err != nil {
		return nil, err
	}
	return t.rows(text), nil
}

func (t *table) rows(text *lines) source {
	return &textRows{take: newRecords(text, t.separator).take, newParser: func(store *vectorStore) lineParser {
		store.gaps = t.numbers > 0
		return (&tableParser{table: t, store: store}).parse
	}}
}

// separators returns those to try, the least likely to be there by chance first.
func (r *Reader) separators() (string, error) {
	switch given := cmp.Or(map[string]string{"tab": "\t", `\t`: "\t", "space": " "}[r.opt.Separator], r.opt.Separator); {
	case given == "" && r.labelsOnly:
		return "\t;|,", nil
	case given == "":
		return "\t;|, " + string(rune(noSeparator)), nil
	case len(given) == 1 && given[0] < 0x80 && !strings.ContainsAny(given, "\"\r\n\x00.+-eE0123456789"):
		return given, nil
	}
	return "", fmt.Errorf("--separator is %s; it must be tab, space or one character that no number has", Quote(r.opt.Separator))
}

type tableParser struct {
	*table
	fields []field.Field
	store  *vectorStore
	x      []float32
}

func (p *tableParser) parse(l *line, row *Row) bool {
	text := l.text
	if text == p.header && text != "" || p.arff && strings.HasPrefix(text, "%") {
		return false
	}
	if p.isFiller(l) {
		return p.keepBlanks && strings.Trim(text, " \t\",") == ""
	}
	p.x, p.fields = p.x[:0], p.fields[:0]
	var cells int
	if l.cells != nil || p.separator == ' ' && strings.Contains(text, "\t") {
		all := l.split(p.separator)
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
	if row.Label == "" && len(text) > 5 && text[1] > '9' && totalRow.MatchString(text[:min(len(text), 16)]) && p.uses[0] != useNote && p.numbers > 0 {
		row.err = errors.New("this is a row of totals")
	}
	if row.Fields = p.store.keepFields(p.fields); row.err == nil && len(p.x) > 0 {
		row.X, row.err = p.store.keep(p.x)
	}
	return true
}

var totalRow = regexp.MustCompile(`^"?(Grand )?(Totals?|TOTALS?|Sum):?"?[,;\t|]`)

// isFiller reports whether a line is empty cells, or a comment. An id or a text may start with #.
func (t *table) isFiller(l *line) bool {
	text := l.text
	if strings.TrimSpace(text) != "" && isRemark(text) {
		if len(t.uses) > 0 && t.uses[0] == useNote && len(l.split(t.separator)) == len(t.uses) {
			return false
		}
		return strings.HasPrefix(text, "# ") || strings.HasPrefix(text, "```") || len(t.uses) != 1 && strings.IndexByte(text, t.separator) < 0
	}
	if l.cells != nil {
		return !slices.ContainsFunc(l.cells, func(cell string) bool { return cell != "" })
	}
	return !strings.ContainsFunc(text, func(c rune) bool { return c > ' ' && c != rune(t.separator) })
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
	if p.arff {
		cell = strings.Trim(cell, "'")
	}
	switch {
	case j >= len(p.uses) || p.uses[j] == useNot && p.kinds[j] == kindBlank && p.names[j] == "":
		if cell != "" {
			row.err = errExtraCell
		}
	case p.uses[j] == useNot:
	case p.uses[j] == useFeature:
		var v float32
		v, err = p.number(cell)
		p.x = append(p.x, v)
	case p.uses[j] == useField && (p.kinds[j] == kindNumber || p.kinds[j] == kindBlank && kindOf(cell) == kindNumber):
		var v float32
		v, err = p.number(cell)
		p.fields = append(p.fields, field.Number(p.features[j], v))
	case p.uses[j] == useField:
		if field.IsBlank(cell) {
			cell = ""
		} else if !utf8.ValidString(cell) {
			err = fmt.Errorf("%s is not UTF-8; save the file as UTF-8", Quote(cell))
		}
		p.fields = append(p.fields, field.String(p.features[j], sheet.Unguard(cell)))
	case p.uses[j] == useVector:
		if p.x, err = appendVector(p.x, cell); err == nil && len(p.x) > 0 && cutShort(cell) {
			err = errors.New("the vector lacks its closing bracket")
		}
	default:
		if p.uses[j] == useLabel && p.kinds[j] != kindText && strings.EqualFold(cell, "nan") {
			cell = ""
		} else if p.decimalComma && p.uses[j] == useLabel && kindOf(cell) == kindNumber {
			cell = strings.Replace(cell, ",", ".", 1)
		}
		*p.uses[j].text(row) = sheet.Unguard(cell)
	}
	if err != nil && row.err == nil {
		row.err = fmt.Errorf("column %s: %w", p.title(j), err)
	}
}

// number reads a cell of a column of numbers. A missing one is NaN.
func (t *table) number(cell string) (float32, error) {
	if isMissing(cell) {
		return float32(math.NaN()), nil
	}
	v, ok := parseCell(cell, t.decimalComma)
	if ok && v-v == 0 {
		return v, nil
	}
	cause := "is not a number; if the column holds categories, name it with --categories"
	if ok {
		cause = "is not a finite number that float32 can hold"
	} else if kindOf(cell) == kindNumber {
		cause = "is formatted for reading, or has another decimal mark than the file; save plain numbers, or pass --decimal"
	}
	return 0, fmt.Errorf("%s %s", Quote(cell), cause)
}

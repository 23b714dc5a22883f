package cli

import (
	"bufio"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/wickml/wick/internal/files/sheet"
)

// Printable escapes whatever in users' text a terminal would act on rather than show.
func Printable(text string) string {
	acts := func(r rune) bool {
		return unicode.IsControl(r) || r >= 0x2028 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || r == 0x061c
	}
	if !strings.ContainsFunc(text, acts) {
		return strings.ToValidUTF8(text, "\ufffd")
	}
	var out strings.Builder
	for _, r := range text {
		if acts(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Table writes rows of users' text, aligned for a terminal or as CSV for a
// spreadsheet. In both, text stays text.
type Table struct {
	out     *bufio.Writer
	aligned *tabwriter.Writer // nil for CSV
	line    []byte
}

// NewTable starts a table. With no columns it has no header.
func NewTable(w io.Writer, csv bool, columns ...string) *Table {
	t := &Table{out: bufio.NewWriter(w)}
	if !csv {
		t.aligned = tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)
		columns = strings.Fields(strings.ToUpper(strings.Join(columns, " ")))
	}
	if len(columns) > 0 {
		t.Row(columns...)
	}
	return t
}

// Row adds a row. Flush reports any error in writing it.
func (t *Table) Row(cells ...string) {
	var out io.Writer = t.out
	t.line = t.line[:0]
	for _, cell := range cells {
		switch {
		case t.aligned == nil:
			t.line = append(sheet.AppendCell(t.line, cell), ',')
		case cell == "":
			t.line, out = append(t.line, "-\t"...), t.aligned
		default:
			t.line, out = append(append(t.line, Printable(cell)...), '\t'), t.aligned
		}
	}
	t.line[len(t.line)-1] = '\n'
	_, _ = out.Write(t.line) // the buffer keeps its first error
}

// Flush ends the table.
func (t *Table) Flush() error {
	if t.aligned != nil {
		if err := t.aligned.Flush(); err != nil {
			return err
		}
	}
	return t.out.Flush()
}

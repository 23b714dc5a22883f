package dataset

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"strings"
)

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

package dataset

import (
	"bufio"
	"encoding/csv"
	"io"
	"strings"
)

// records reads a table's rows from its lines. A line with a quote goes to
// encoding/csv, which reads on to the end of its record.
type records struct {
	lines     *lines
	separator byte
	at        int // the next line of the queue

	quoted *csv.Reader
	buffer *bufio.Reader
	unread string // of the line being fed to it
	end    int    // the line at which the feeding stops
}

// maxQuotedLines bounds the harm of a quote that is never closed.
const maxQuotedLines = 10_000

func newRecords(text *lines, separator byte) *records {
	// csv.Reader uses a bufio.Reader as it is, so it can be pointed at each record.
	rs := &records{lines: text, separator: separator, buffer: bufio.NewReader(nil)}
	rs.quoted = csv.NewReader(rs.buffer)
	rs.quoted.Comma, rs.quoted.TrimLeadingSpace, rs.quoted.FieldsPerRecord = rune(separator), separator != '\t', -1
	return rs
}

// Read gives one line at a time, so that none beyond the record is waited for.
func (rs *records) Read(dst []byte) (int, error) {
	if rs.unread == "" {
		if rs.at == rs.end || !rs.lines.has(rs.at) {
			return 0, io.EOF
		}
		rs.unread, rs.at = strings.TrimRight(rs.lines.queue[rs.at].text, " ")+"\n", rs.at+1
	}
	n := copy(dst, rs.unread)
	rs.unread = rs.unread[n:]
	return n, nil
}

// next returns the record that starts at the next line, which must be in the queue.
func (rs *records) next() line {
	first, record := rs.at, rs.lines.queue[rs.at]
	read := func(most int, lazy bool) (err error) {
		rs.at, rs.end, rs.unread, rs.quoted.LazyQuotes = first, first+most, "", lazy
		rs.buffer.Reset(rs)
		record.cells, err = rs.quoted.Read()
		return err
	}
	// After a stray quote, the lines below stay rows of their own. Between tabs it is mere text.
	if !strings.Contains(record.text, `"`) || read(maxQuotedLines, false) != nil && (rs.separator == '\t' || read(1, true) != nil) {
		rs.at, record.cells = first+1, nil
	}
	for i, cell := range record.cells {
		record.cells[i] = strings.TrimSpace(cell)
	}
	return record
}

// take removes from 1 to n records from the queue.
func (rs *records) take(n int) (taken []line, err error) {
	if !rs.lines.has(rs.at) {
		return nil, rs.lines.err
	}
	taken = make([]line, 0, min(n, len(rs.lines.queue)))
	for len(taken) < n && rs.at < len(rs.lines.queue) {
		taken = append(taken, rs.next())
	}
	rs.lines.queue, rs.at = rs.lines.queue[rs.at:], 0
	return taken, nil
}

// split returns a record's trimmed cells.
func (l line) split(separator byte) []string {
	switch {
	case l.cells != nil:
		return l.cells
	case separator == ' ':
		return strings.Fields(l.text)
	}
	cells := strings.Split(l.text, string(separator))
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

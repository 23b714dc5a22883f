package dataset

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/wickml/wick/internal/math/vec"
)

const (
	maxLineBytes = 16 << 20
	// headLines is how much of a file its layout is judged by.
	headLines = 250
	// headPatience is how long a pipe may pause before its layout is judged by fewer lines.
	headPatience = time.Second
)

// line is a line of text without its ending, or several that a quoted cell spans.
type line struct {
	text   string
	number int      // counted from 1
	cells  []string // of a table's record, if it has been cut into them
}

// lines reads text ahead of its parser, a block at a time.
type lines struct {
	blocks      <-chan textBlock
	queue       []line
	count, size int   // of the lines so far
	err         error // comes after the queue
}

type textBlock struct {
	text string // whole lines
	err  error
}

func (rs *resources) readLines(in *input) *lines {
	blocks, closed := make(chan textBlock, 1), make(chan struct{})
	rs.add(func() error { close(closed); return nil })
	go func() {
		text := asLines(bufio.NewReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop))))
		var pending []byte
		for block := (textBlock{}); block.err == nil; {
			pending, block = readBlock(pending, text, in)
			select {
			case blocks <- block:
			case <-closed:
				return
			}
		}
	}()
	return &lines{blocks: blocks}
}

// readBlock adds to pending until it holds some whole lines, and cuts them off.
func readBlock(pending []byte, text io.Reader, in *input) ([]byte, textBlock) {
	for end := 0; ; {
		pending = slices.Grow(pending, 1<<16)
		n, err := text.Read(pending[len(pending):cap(pending)])
		from := max(len(pending)-1, 0)
		pending = pending[:len(pending)+n]
		endLines(pending[from:])
		if i := bytes.LastIndexByte(pending[from:], '\n'); i >= 0 {
			end = from + i + 1
		}
		switch {
		case err == io.EOF: //nolint:errorlint // readers return it bare
			end = len(pending)
		case len(pending)-end > maxLineBytes:
			err = fmt.Errorf("a line is longer than %d MiB", maxLineBytes>>20)
		case err == nil && (end == 0 || len(pending) < blockBytes && (!in.live || in.Buffered() > 0)):
			continue
		}
		block := textBlock{string(pending[:end]), err}
		return pending[:copy(pending, pending[end:])], block
	}
}

// endLines turns each carriage return that ends a line by itself into a line feed.
func endLines(text []byte) {
	for i := bytes.IndexByte(text, '\r'); i >= 0 && i+1 < len(text); i = bytes.IndexByte(text, '\r') {
		if text[i+1] != '\n' {
			text[i] = '\n'
		}
		text = text[i+1:]
	}
}

// more adds a block to the queue, unless the text has ended or patience has run out.
func (l *lines) more(patience <-chan time.Time) bool {
	if l.err != nil {
		return false
	}
	select {
	case block := <-l.blocks:
		for text := range strings.Lines(block.text) {
			l.count++
			l.queue = append(l.queue, line{text: strings.TrimRight(text, "\r\n"), number: l.count})
		}
		l.size, l.err = l.size+len(block.text), block.err
		return true
	case <-patience:
		return false
	}
}

// waitFor reads until enough returns true, the text ends, or a pipe pauses with enough to go on.
func (l *lines) waitFor(live bool, enough, bearable func() bool) {
	for !enough() {
		var patience <-chan time.Time
		if live && bearable() {
			patience = time.After(headPatience)
		}
		if !l.more(patience) {
			return
		}
	}
}

// has waits until the queue has line i, and reports whether the text is that long.
func (l *lines) has(i int) bool {
	for i >= len(l.queue) {
		if !l.more(nil) {
			return false
		}
	}
	return true
}

// take removes some lines from the queue: at most n, and at least one unless there is an error.
func (l *lines) take(n int) ([]line, error) {
	if !l.has(0) {
		return nil, l.err
	}
	n = min(n, len(l.queue))
	taken := l.queue[:n:n]
	l.queue = l.queue[n:]
	return taken, nil
}

// A lineParser fills in a row, or returns false for a line that is none. It is for one goroutine.
type lineParser func(l *line, row *Row) bool

// textRows reads a format that has a row to a line.
type textRows struct {
	take      func(n int) ([]line, error)
	newParser func(*vectorStore) lineParser
	width     int // if rows can take far more memory than their lines
}

func (s *textRows) read() ([]Row, error) {
	lines, err := s.take(min(blockRows, 4*blockBytes/max(s.width, 1)))
	if err != nil {
		return nil, err
	}
	rows := make([]Row, len(lines))
	vec.Parallel(len(lines), max((len(lines)+7)/8, 4), func(from, to int) {
		parse := s.newParser(&vectorStore{expected: to - from})
		for i := from; i < to; i++ {
			if row := &rows[i]; parse(&lines[i], row) {
				row.line = lines[i].number
				for _, text := range []*string{&row.ID, &row.Label, &row.Source, &row.Note, &row.Embedder, &row.index} {
					*text = strings.Clone(*text) // they point into the block, or into the parser's memory
				}
			}
		}
	})
	return slices.DeleteFunc(rows, func(row Row) bool { return row.line == 0 }), nil
}

package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
)

// spreadJSON matches the start of one array of rows, or of an indented object.
var spreadJSON = regexp.MustCompile(`^\s*(\[\s*[{\[]|\{[ \t\r]*\n)`)

// jsonValues gives each element of a JSON array, or each of a series of values, a line.
// It only counts brackets: each line is then parsed as a message is, NaN and all.
type jsonValues struct {
	io.Reader
	rowDepth, depth  int
	inString, escape bool
}

// asLines returns text, or JSON Lines if text is JSON in another layout.
func asLines(text *bufio.Reader) io.Reader {
	// It looks no further than it must, so that a short line on a pipe is not held up.
	var start []byte
	for n := 1; n <= 256 && len(start) == n-1 && len(bytes.TrimSpace(start)) < 2 && bytes.IndexByte(bytes.TrimLeft(start, " \t\r\n[{"), '\n') < 0; n++ {
		start, _ = text.Peek(n)
	}
	if !spreadJSON.Match(start) {
		return text
	}
	if bytes.TrimSpace(start)[0] == '[' {
		return &jsonValues{Reader: text, rowDepth: 1}
	}
	return &jsonValues{Reader: text}
}

func (v *jsonValues) Read(dst []byte) (int, error) {
	n, err := v.Reader.Read(dst)
	for i, c := range dst[:n] {
		switch {
		case v.inString:
			v.inString, v.escape = v.escape || c != '"', !v.escape && c == '\\'
		case c == '"':
			v.inString = true
		case c == '{' || c == '[':
			if v.depth++; v.depth <= v.rowDepth {
				dst[i] = ' '
			}
		case c == '}' || c == ']':
			if v.depth--; v.depth < v.rowDepth {
				dst[i] = '\n'
			}
		case c == ',' && v.depth == v.rowDepth:
			dst[i] = '\n'
		case (c == '\n' || c == '\r') && v.depth > 0:
			dst[i] = ' '
		}
	}
	if errors.Is(err, io.EOF) && v.depth > 0 {
		err = errCutShort
	}
	return n, err
}

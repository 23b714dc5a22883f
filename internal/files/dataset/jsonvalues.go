package dataset

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
)

// spreadJSON matches the start of one array of rows, or of an indented object.
var spreadJSON = regexp.MustCompile(`^\s*(\[\s*[{\[]|\{[ \t\r]*\n)`)

// jsonValues gives each element of a JSON array, or each of a series of values, a line.
type jsonValues struct {
	decoder *json.Decoder
	line    bytes.Buffer
	inArray bool
	count   int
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
	v := &jsonValues{decoder: json.NewDecoder(text), inArray: bytes.TrimSpace(start)[0] == '['}
	if v.inArray {
		_, _ = v.decoder.Token() // the bracket, which has been seen
	}
	return v
}

func (v *jsonValues) Read(dst []byte) (int, error) {
	if v.line.Len() == 0 {
		var value json.RawMessage
		if v.inArray && !v.decoder.More() {
			if _, err := v.decoder.Token(); err != nil {
				return 0, errCutShort
			}
			v.inArray = false
		}
		v.count++
		if err := v.decoder.Decode(&value); errors.Is(err, io.EOF) && !v.inArray {
			return 0, io.EOF
		} else if err != nil {
			return 0, fmt.Errorf("JSON value %d: %v", v.count, err) //nolint:errorlint // an EOF here is damage
		}
		_ = json.Compact(&v.line, value) // it has been checked
		v.line.WriteByte('\n')
	}
	return v.line.Read(dst)
}

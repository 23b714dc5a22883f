package dataset

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var libsvmStart = regexp.MustCompile(`^\s*(([^\s,;:#"]+|[\d,]+)\s+)?(qid:\d+\s+)?\d+:[-+.\w]+(\s+\d+:|\s*(#|$))`)

// looksLikeLIBSVM looks past rows of zeros, which are a label alone.
func looksLikeLIBSVM(head []line) bool {
	i := slices.IndexFunc(head, func(l line) bool {
		return !isRemark(l.text) && strings.ContainsAny(strings.TrimSpace(l.text), " \t:")
	})
	return i >= 0 && libsvmStart.MatchString(head[i].text)
}

// openLIBSVM reads lines such as "+1 3:0.5 7:2". The format states neither its width nor its first
// index, so the file is read twice, unless it is a pipe whose width is given.
func (r *Reader) openLIBSVM(text *lines, in *input) (source, error) {
	r.info.Format, r.info.Labels = "LIBSVM", "the first field"
	base, width := 1, cmp.Or(r.opt.Features, r.opt.ExpectedWidth)
	if r.opt.ZeroBased {
		base = 0
	}
	if err := r.refuseColumnFlags(); err != nil {
		return nil, err
	}
	origin := "as given"
	if !in.live || width == 0 {
		again, lowest, highest, err := r.scanLIBSVM(text, in)
		if err != nil {
			return nil, err
		}
		if text, base = again, min(base, lowest); width == 0 {
			width, origin = highest+1-base, "from the highest index; if it is more, pass --features"
		}
	}
	if width < 1 || width > maxWidth {
		return nil, fmt.Errorf("the width is %d; it must be 1 to %d, so reduce sparse data first, as with TruncatedSVD", width, maxWidth)
	}
	r.info.note("indexes start at %d, and the width is %d, %s", base, width, origin)
	return &textRows{take: text.take, width: width, newParser: func(store *vectorStore) lineParser {
		return func(l *line, row *Row) bool {
			if isRemark(l.text) {
				return false
			}
			x := store.scratch(width)
			if row.Label, row.err = parseLIBSVM(l.text, x, base); row.err == nil {
				row.X, row.err = store.keep(x)
			}
			return true
		}
	}}, nil
}

// splitLIBSVM returns a line's label, if it has one, and its pairs.
func splitLIBSVM(text string) (label, pairs string) {
	text, _, _ = strings.Cut(text, "#")
	if label, pairs = cutField(text); strings.Contains(label, ":") {
		label, pairs = "", text
	}
	if first, rest := cutField(pairs); strings.HasPrefix(first, "qid:") {
		pairs = rest
	}
	return label, pairs
}

// cutField cuts off the text up to the next space or tab.
func cutField(text string) (field, rest string) {
	from := 0
	for from < len(text) && text[from] <= ' ' {
		from++
	}
	to := from
	for to < len(text) && text[to] > ' ' {
		to++
	}
	return text[from:to], text[to:]
}

// cutIndex splits index:value. The index is -1 if there is none.
func cutIndex(pair string) (index int, value string) {
	for i := range min(len(pair), 10) {
		if pair[i] == ':' && i > 0 {
			return index, pair[i+1:]
		} else if pair[i]-'0' > 9 {
			break
		}
		index = 10*index + int(pair[i]-'0')
	}
	return -1, ""
}

func parseLIBSVM(text string, x []float32, base int) (label string, err error) {
	label, pairs := splitLIBSVM(text)
	if strings.Contains(label, ",") {
		return "", fmt.Errorf("%s is several labels; a point takes one", Quote(label))
	}
	if _, err := strconv.ParseUint(strings.TrimPrefix(label, "+"), 10, 64); err == nil {
		label = strings.TrimPrefix(label, "+")
	}
	clear(x)
	last := -1
	for pair, rest := cutField(pairs); pair != ""; pair, rest = cutField(rest) {
		index, value := cutIndex(pair)
		v, ok := parseNumber(value)
		switch {
		case !ok:
			return "", fmt.Errorf("%s is not index:value", Quote(pair))
		case index < base:
			return "", errors.New("there is an index 0; pass --zero-based")
		case index-base >= len(x):
			return "", fmt.Errorf("index %d is beyond the width, %d", index, len(x))
		case index <= last:
			return "", fmt.Errorf("index %d follows %d; they must rise", index, last)
		}
		x[index-base], last = v, index
	}
	return label, nil
}

// scanLIBSVM finds the range of the indexes, and returns the text from its start again.
func (r *Reader) scanLIBSVM(text *lines, in *input) (again *lines, lowest, highest int, err error) {
	spool, reopen := bufio.NewWriter(io.Discard), func() (*input, error) { return r.openInput(r.path) }
	if in.live {
		f, err := r.held.temporary()
		if err != nil {
			return nil, 0, 0, err
		}
		spool.Reset(f)
		reopen = func() (*input, error) { return newInput(io.NewSectionReader(f, 0, 1<<62), false), spool.Flush() }
	}
	lowest = 1
	for {
		block, err := text.take(blockRows)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, 0, 0, err
		}
		for _, l := range block {
			_, pairs := splitLIBSVM(l.text)
			pairs = strings.TrimSpace(pairs)
			if first, _ := cutIndex(pairs); first >= 0 { // indexes rise, so the ends are enough
				last, _ := cutIndex(pairs[strings.LastIndexAny(pairs, " \t")+1:])
				lowest, highest = min(lowest, first), max(highest, first, last)
			}
			if in.live {
				fmt.Fprintln(spool, l.text)
			}
		}
	}
	if in, err = reopen(); err != nil {
		return nil, 0, 0, err
	}
	return r.held.readLines(in), lowest, highest, nil
}

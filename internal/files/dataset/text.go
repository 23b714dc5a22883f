package dataset

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
)

// strangeFormats are what people pass by mistake, by how each starts.
var strangeFormats = []struct {
	start *regexp.Regexp
	cause string
}{
	{regexp.MustCompile(`(?i)^<(!doctype|html|head|body|\?xml)`), "this is a web page or XML, not data; did a download fail?"},
	{regexp.MustCompile(`^version https://git-lfs`), "this is a Git LFS pointer, not the data; run git lfs pull"},
	{regexp.MustCompile(`^(\[\s*(\{|$)|\{$)`), "there is JSON below some other lines; remove those"},
	{regexp.MustCompile(`^BZh\d1AY|^.?[\x00-\x08]|\x00.*\x00|[\x01-\x08].*[\x01-\x08]`), "this is a binary file of a kind that is not read; the formats are CSV, TSV, JSON, ARFF, LIBSVM, NPY, NPZ, Parquet and IDX, gzipped or not"},
}

func (r *Reader) openText(in *input) (source, error) {
	text := r.held.readLines(in)
	r.live = in.live
	// Only a table needs more than one line to show what it is.
	var first string
	text.waitFor(in.live, func() bool {
		i := slices.IndexFunc(text.queue, func(l line) bool { return !isRemark(l.text) })
		if i >= 0 {
			first = strings.TrimSpace(text.queue[i].text)
		}
		return i >= 0 || text.count > maxLineBytes/16
	}, func() bool { return false })
	if first == "" && text.err != nil && !errors.Is(text.err, io.EOF) {
		return nil, text.err
	}
	if first == "" && !slices.ContainsFunc(text.queue, func(l line) bool { return strings.TrimSpace(l.text) != "" }) {
		return nil, errNoRows
	}
	format := r.opt.Format
	if auto(format) || r.labelsOnly && !r.alone {
		for _, strange := range strangeFormats {
			if strange.start.MatchString(first[:min(len(first), 256)]) {
				return nil, errors.New(strange.cause)
			}
		}
		switch {
		case arffStart.MatchString(first) && slices.ContainsFunc(text.queue, func(l line) bool { return arffAttribute.MatchString(l.text) }):
			return r.openARFF(text)
		case jsonStart.MatchString(first):
			format = "jsonl"
		case !r.labelsOnly && looksLikeLIBSVM(text.queue):
			format = "libsvm"
		default:
			format = "csv"
		}
	}
	switch format {
	case "jsonl":
		return r.openJSONLines(text, in.live)
	case "libsvm":
		return r.openLIBSVM(text, in)
	}
	return r.openTable(text, in.live)
}

// isRemark reports whether a line is blank, a comment or a Markdown fence.
func isRemark(text string) bool {
	text = strings.TrimSpace(text)
	return text == "" || text[0] == '#' || strings.HasPrefix(text, "//") || strings.HasPrefix(text, "```")
}

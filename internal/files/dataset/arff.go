package dataset

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

var arffStart = regexp.MustCompile(`^[%@]`)

var arffAttribute = regexp.MustCompile(`(?i)^@attribute\s+('[^']*'|"[^"]*"|\S+)\s*(\S?)`)

// openARFF reads Weka's format: a CSV file below a list of its columns, of which the last is the class.
func (r *Reader) openARFF(text *lines) (source, error) {
	r.info.Format, r.opt.Unlabelled = "ARFF", append(slices.Clip(r.opt.Unlabelled), "?")
	t := &table{separator: ',', arff: true}
	for ; text.has(0) && !strings.HasPrefix(strings.ToLower(text.queue[0].text), "@data"); text.queue = text.queue[1:] {
		if m := arffAttribute.FindStringSubmatch(strings.TrimSpace(text.queue[0].text)); m != nil {
			k := kindText
			if strings.ContainsAny(m[2], "nNrRiI") { // numeric, real or integer
				k = kindNumber
			}
			t.names, t.kinds = append(t.names, strings.Trim(m[1], `'"`)), append(t.kinds, k)
		}
	}
	if len(t.names) == 0 || !text.has(1) {
		return nil, errNoRows
	}
	if text.queue = text.queue[1:]; slices.ContainsFunc(text.queue, func(l line) bool { return strings.HasPrefix(l.text, "{") }) {
		return nil, errors.New("this is sparse ARFF, which is not read; save it as dense ARFF, CSV or LIBSVM")
	}
	if last := len(t.names) - 1; r.opt.LabelColumn == "" && findName(t.names, labelNames) < 0 && t.kinds[last] == kindText {
		r.opt.LabelColumn = t.names[last]
	}
	return t.rows(text), r.assign(&t.columns)
}

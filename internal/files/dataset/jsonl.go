package dataset

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wickml/wick/stream"
)

// jsonStart matches an object, or a line that is a bare list of numbers.
var jsonStart = regexp.MustCompile(`^(\{\s*["'}]|\[[-+\d.eE\s]+,[-+\d.eE,\s]+\]$)`)

// openJSONLines reads each line as the wire reads a point, but for the names of its keys.
func (r *Reader) openJSONLines(text *lines, live bool) (source, error) {
	r.info.Format = "JSON Lines"
	text.waitFor(live, func() bool { return len(text.queue) >= headLines }, func() bool { return true })
	var keys []string
	lister := jsonParser{decoder: stream.Decoder{Rename: func(key string) string {
		if key != "" && len(keys) < 1000 && !slices.Contains(keys, key) {
			keys = append(keys, strings.Clone(key))
		}
		return ""
	}}}
	var problem error
	for _, l := range text.queue[:min(len(text.queue), headLines)] {
		if _, err := lister.decode(l.text); err != nil && problem == nil && !isRemark(l.text) {
			problem = fmt.Errorf("line %d: %w", l.number, err)
		}
	}
	if len(keys) == 0 && problem != nil {
		return nil, problem
	}
	fields, err := r.jsonFields(keys)
	if err != nil {
		return nil, err
	}
	labelsOnly := r.labelsOnly
	return &textRows{take: text.take, newParser: func(store *vectorStore) lineParser {
		p := &jsonParser{store: store, labelsOnly: labelsOnly}
		p.decoder.Rename = func(key string) string {
			if field, ok := fields[key]; ok {
				return field
			}
			return fields[plainName(key)]
		}
		return p.parse
	}}, nil
}

// jsonFields returns the field of a point that each key stands for, or "" for a key to leave out.
// It also has the plain names of keys that may yet come.
func (r *Reader) jsonFields(keys []string) (map[string]string, error) {
	names := slices.Clone(keys)
	for _, given := range []string{r.opt.LabelColumn, r.opt.NoteColumn} {
		if given != "" && findGiven(names, given) < 0 && !r.labelsOnly { // rows may leave these out for long
			names = append(names, given)
		}
	}
	found, err := r.findRoles(names, "key")
	if err != nil {
		return nil, err
	}
	fields := map[string]string{"dtype": "dtype", "embedder": "embedder"}
	for _, role := range []struct {
		place int
		field string
		usual []string
	}{{found.id, "id", idNames}, {found.label, "label", labelNames}, {found.vector, "x", vectorNames}, {found.source, "source", sourceNames}, {found.note, "note", noteNames}} {
		if role.field == "x" && r.labelsOnly {
			continue
		}
		if role.place >= 0 {
			role.usual = []string{names[role.place], plainName(names[role.place])}
		}
		for _, name := range role.usual {
			if !slices.Contains(r.opt.SkipColumns, name) {
				fields[name] = role.field
			}
		}
	}
	var unused []string
	for _, key := range keys {
		if fields[key] == "" {
			fields[key] = fields[plainName(key)]
		}
		if fields[key] == "" {
			unused = append(unused, key)
		}
	}
	if found.id >= 0 {
		r.info.IDs = "key " + Quote(names[found.id])
	}
	if found.label >= 0 {
		r.info.Labels = "key " + Quote(names[found.label])
	}
	switch {
	case r.labelsOnly && found.label < 0:
		return nil, fmt.Errorf("none of the keys %s is called label; name it with --label-column", list(keys))
	case r.labelsOnly:
		return fields, nil
	case found.vector < 0:
		return nil, fmt.Errorf("none of the keys %s is called x, embedding, vector or values; name the vector with --vector-column", list(keys))
	}
	r.info.note("vectors: key %s", Quote(names[found.vector]))
	if len(unused) > 0 {
		r.info.note("keys left out: %s", list(unused))
	}
	return fields, nil
}

type jsonParser struct {
	decoder    stream.Decoder
	store      *vectorStore
	labelsOnly bool
	body       []byte
	points     []stream.Point
}

// decode returns a point that is valid until the next call.
func (p *jsonParser) decode(text string) (*stream.Point, error) {
	text = strings.TrimSpace(text)
	switch {
	case strings.HasPrefix(text, "{"):
		p.body = append(p.body[:0], text...)
	case strings.HasPrefix(text, "["):
		p.body = append(append(append(p.body[:0], `{"x":`...), text...), '}')
	default:
		return nil, fmt.Errorf("%s is not a JSON object", Quote(text))
	}
	p.decoder.Reset()
	var err error
	if p.points, err = p.decoder.Points(p.points[:0], p.body); err != nil {
		return nil, err
	}
	return &p.points[0], nil
}

func (p *jsonParser) parse(text string, row *Row) bool {
	if isRemark(text) {
		return false
	}
	point, err := p.decode(text)
	if err != nil {
		row.err = err
		return true
	}
	*row = Row{ID: point.ID, Label: point.Label, Source: point.Source, Note: point.Note, Embedder: point.Embedder, err: point.Err}
	switch {
	case p.labelsOnly && errors.Is(row.err, stream.ErrNoVector):
		row.err = nil
	case row.err != nil:
	case point.X.Bytes != nil:
		row.X.Bytes = slices.Clone(point.X.Bytes)
	default:
		row.X, row.err = p.store.keep(point.X.Floats)
	}
	return true
}

package dataset

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/wickml/wick/stream"
)

// jsonStart matches an object, or a line that is a bare list of numbers.
var jsonStart = regexp.MustCompile(`^(\{\s*["'}]|\[[-+\d.eE\s]+,[-+\d.eE,\s]+\]$)`)

const jsonFormat = "JSON"

// asField is the name by which the wire's decoder takes a key as a field.
const asField = "fields."

// openJSONLines reads each line as the wire reads a point, but for the names of its keys.
func (r *Reader) openJSONLines(text *lines, live bool) (source, error) {
	r.info.Format = jsonFormat
	text.waitFor(live, func() bool { return len(text.queue) >= headLines }, func() bool { return true })
	var keys, vectors []string
	var problem error
	lister := jsonParser{decoder: stream.Decoder{Rename: func(key string) string {
		if key != "" && len(keys) < maxFields && !slices.Contains(keys, key) {
			keys = append(keys, strings.Clone(key))
		}
		return ""
	}}}
	holds := map[string]byte{} // the first byte of each key's first value
	for _, l := range text.queue[:min(len(text.queue), headLines)] {
		known := len(keys)
		if _, err := lister.decode(l.text); err != nil && problem == nil && !isRemark(l.text) {
			problem = fmt.Errorf("line %d: %w", l.number, err)
		}
		var values map[string]json.RawMessage
		if len(keys) > known && json.Unmarshal(lister.body, &values) == nil {
			for _, key := range keys[known:] {
				if holds[key] = append(values[key], 0)[0]; numberList.Match(values[key]) {
					vectors = append(vectors, key)
				}
			}
		}
	}
	if len(keys) == 0 && problem != nil {
		return nil, problem
	}
	if isExport, err := r.findExport(keys); isExport || err != nil {
		return &textRows{take: text.take, newParser: func(*vectorStore) lineParser { return parseExportLine }}, err
	}
	roles, err := r.jsonRoles(keys, vectors, holds)
	if err != nil {
		return nil, err
	}
	// Rows may leave out a label or a note for long, so a key that is asked for may yet come.
	var awaited sync.Map
	for _, given := range []string{r.opt.LabelColumn, r.opt.NoteColumn} {
		if role := roles[given]; given != noColumn && role != "" && findGiven(keys, given) < 0 && (role == "note" || r.opt.Labels == "") {
			awaited.Store(role, given)
			r.unmatched = func() (err error) {
				for _, key := range awaited.Range {
					err = fmt.Errorf("no row has the key %q; the first rows have %s", key, List(keys))
				}
				return err
			}
		}
	}
	labelsOnly, awaits := r.labelsOnly, r.unmatched != nil
	return &textRows{take: text.take, newParser: func(store *vectorStore) lineParser {
		p := &jsonParser{store: store, labelsOnly: labelsOnly}
		p.decoder.Rename = func(key string) string {
			role, ok := roles[key]
			if !ok {
				role = cmp.Or(roles[plainName(key)], asField)
			}
			if awaits {
				awaited.Delete(role)
			}
			return role
		}
		return p.parse
	}}, nil
}

// numberList matches the start of a vector.
var numberList = regexp.MustCompile(`^\[\s*-?\d[^,]*,`)

// jsonRoles returns the part of a point that each key stands for, or "" for a key to
// leave out. It also has the plain names of keys that may yet come.
func (r *Reader) jsonRoles(keys, vectors []string, holds map[string]byte) (map[string]string, error) {
	names := slices.Clone(keys)
	for _, given := range []string{r.opt.LabelColumn, r.opt.NoteColumn} {
		if given != "" && findGiven(names, given) < 0 && !r.labelsOnly {
			names = append(names, given)
		}
	}
	found, err := r.findRoles(names, "key")
	if err != nil {
		return nil, err
	}
	isNumber := func(place int) bool { return place >= 0 && strings.IndexByte("-0123456789", holds[names[place]]) >= 0 }
	if r.opt.VectorColumn == "" && isNumber(found.vector) { // x and y are coordinates
		if found.vector = -1; r.opt.LabelColumn == "" && isNumber(found.label) && plainName(names[found.label]) == "y" {
			found.label = -1
		}
	}
	if found.vector < 0 && r.opt.VectorColumn == "" && len(vectors) == 1 && !slices.Contains(r.opt.SkipColumns, vectors[0]) {
		found.vector = slices.Index(names, vectors[0])
	}
	roles := map[string]string{"dtype": "dtype", "embedder": "embedder"}
	if holds["fields"] == '{' || !slices.Contains(keys, "fields") {
		roles["fields"] = "fields"
	}
	for _, role := range []struct {
		place       int
		part, given string
		usual       []string
	}{
		{found.id, "id", r.opt.IDColumn, idNames}, {found.label, "label", r.opt.LabelColumn, labelNames}, {found.vector, "x", r.opt.VectorColumn, vectorNames},
		{found.source, "source", "", sourceNames}, {found.note, "note", r.opt.NoteColumn, noteNames},
	} {
		if role.place >= 0 {
			role.usual = []string{names[role.place], plainName(names[role.place]), cmp.Or(role.given, names[role.place])}
		}
		for _, name := range role.usual {
			if role.given != noColumn && (role.place >= 0 || findName(keys, []string{name}) < 0) {
				roles[name] = role.part
			}
		}
	}
	var unused []string
	for _, key := range keys {
		role := cmp.Or(roles[key], roles[plainName(key)], asField)
		if findName(r.opt.SkipColumns, []string{plainName(key)}) >= 0 && (!r.labelsOnly || r.alone) || role == asField && slices.Contains(vectors, key) ||
			r.labelsOnly && !slices.Contains([]string{"id", "label", "source"}, role) && key != verdictField {
			role, unused = "", append(unused, key)
		}
		roles[key] = role
	}
	if found.id >= 0 {
		r.info.IDs = "key " + Quote(names[found.id])
	}
	if found.label >= 0 {
		r.info.Labels = "key " + Quote(names[found.label])
	} else if r.labelsOnly {
		return nil, fmt.Errorf("none of the keys %s is called label; name it with --label-column", List(keys))
	}
	if found.vector >= 0 && !r.labelsOnly {
		if r.info.note("vectors: key %s", Quote(names[found.vector])); holds[names[found.vector]] == '"' && !slices.Contains(keys, "dtype") {
			r.info.note(`their base64 is assumed to be f32; if it is not, give each row a "dtype" such as "f16"`)
		}
	}
	if found.note >= 0 && !r.labelsOnly {
		r.info.note("notes: key %s", Quote(names[found.note]))
	}
	if unused != nil {
		r.info.note("keys left out: %s", listAll(unused))
	}
	return roles, nil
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
		p.body = unsafe.Slice(unsafe.StringData(text), len(text)) // so that its strings outlast the next line
	case strings.HasPrefix(text, "["):
		p.body = []byte(`{"x":` + text + "}")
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

func (p *jsonParser) parse(l *line, row *Row) bool {
	if isRemark(l.text) {
		return false
	}
	point, err := p.decode(l.text)
	if err != nil {
		row.err = err
		return true
	}
	*row = Row{ID: point.ID, Label: point.Label, Source: point.Source, Note: point.Note, Embedder: point.Embedder, err: point.Err}
	row.Fields = p.store.keepFields(point.Fields)
	switch {
	case p.labelsOnly && errors.Is(row.err, stream.ErrNoVector):
		row.err = nil
	case row.err != nil, point.X.Len() == 0:
	case point.X.Bytes != nil:
		row.X.Bytes = slices.Clone(point.X.Bytes)
	default:
		row.X, row.err = p.store.keep(point.X.Floats)
	}
	return true
}

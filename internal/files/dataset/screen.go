package dataset

import (
	"regexp"
	"slices"
	"strings"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/math/vec"
)

// screen leaves out the features that the first rows show to be no such thing, whatever
// the format, and says what is used.
type screen struct {
	columns []int // to drop from X, in order
	fields  map[string]*treatment
	usual   []*treatment // of the first row's fields, which most rows have in that order
	verdict bool         // a field says whether each label was accepted
}

// treatment is what becomes of a field.
type treatment struct {
	given, name string     // in the file, and from here on; the latter is "" if it is left out
	kind        field.Kind // to turn it into, if not KindMissing
}

// verdictField is where Prodigy says whether a label was accepted.
const verdictField = "answer"

var dateLike = regexp.MustCompile(`^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?)([T ]\d\d?:\d\d.{0,20})?$`)

// values is a feature's values in the first rows.
type values []field.Field

// gather returns the columns and then the fields of some rows, less the bad ones.
func gather(rows []Row, columns []string) (names []string, all []values, labels []string) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return row.err != nil || columns != nil && row.X.Len() != len(columns) })
	rows = rows[:min(len(rows), 1000, max(32, 1<<16/(1+len(columns))))]
	names, x, places := slices.Clone(columns), make([]float32, len(columns)), map[string]int{}
	for range columns {
		all = append(all, make(values, len(rows)))
	}
	for i, row := range rows {
		if labels = append(labels, row.Label); columns != nil {
			row.X.CopyTo(x)
		}
		for j, v := range x {
			all[j][i] = field.Number("", v)
		}
		for _, f := range row.Fields {
			if _, ok := places[f.Name]; !ok && len(places) < maxFields {
				places[f.Name], names, all = len(all), append(names, f.Name), append(all, make(values, len(rows)))
			}
			if j, ok := places[f.Name]; ok {
				all[j][i], all[j][i].Name = f, ""
			}
		}
	}
	return names, all, labels
}

// all reports whether there is a value, and every value passes the test.
func (vs values) all(test func(field.Field) bool) bool {
	present := func(f field.Field) bool {
		return f.Kind != field.KindMissing && (f.Kind != field.KindString || !field.IsBlank(f.String))
	}
	return slices.ContainsFunc(vs, present) && !slices.ContainsFunc(vs, func(f field.Field) bool { return present(f) && !test(f) })
}

func (vs values) areStrings() bool {
	return vs.all(func(f field.Field) bool { return f.Kind == field.KindString })
}

func (vs values) recur() bool {
	seen := map[field.Field]bool{}
	for _, f := range vs {
		if seen[f] && f.Kind != field.KindMissing {
			return true
		}
		seen[f] = true
	}
	return false
}

// countRows reports whether the values rise by 1, but for a few gaps, as bad rows leave.
func (vs values) countRows() bool {
	steps := 0
	for i := 1; i < len(vs); i++ {
		if step := vs[i].Number - vs[i-1].Number; step == 1 {
			steps++
		} else if step < 1 {
			return false
		}
	}
	return (len(vs) >= 20 || len(vs) >= 10 && vs[0].Number <= 1) && 10*(steps+1) >= 9*len(vs)
}

// givesAway reports whether the rows with some value are just those of some class.
func (vs values) givesAway(labels []string) bool {
	const least = 8 // rows with the value, and rows without
	type pair struct {
		value field.Field
		class string
	}
	byValue, byClass, both, n := map[field.Field]int{}, map[string]int{}, map[pair]int{}, 0
	for i, class := range labels {
		if class != "" {
			byValue[vs[i]]++
			byClass[class]++
			both[pair{vs[i], class}]++
			n++
		}
	}
	for p, count := range both {
		if count >= least && n-count >= least && count == byValue[p.value] && count == byClass[p.class] {
			return true
		}
	}
	return false
}

const asAsked = "as asked"

// whyNot returns why a feature is left out, or "". Its values may be unknown.
func (r *Reader) whyNot(name string, vs values, alone bool) string {
	switch plain := plainName(name); {
	case isGiven(r.opt.UseColumns, name) || isGiven(r.opt.Categories, name):
		return ""
	case slices.ContainsFunc(r.opt.SkipColumns, func(skip string) bool { return skip == name || strings.HasPrefix(name, skip+".") }):
		return asAsked
	case slices.Contains(r.opt.Known, name):
		return ""
	case labelLike.MatchString(plain):
		return "as named like labels"
	case pandasIndex.MatchString(name) || name[0] == '_' && r.info.Format == jsonFormat || idLike.MatchString(name) && (!vs.areStrings() || !vs.recur()):
		return "as named like ids"
	case vs.countRows() && !alone && r.opt.IDColumn != noColumn && (!r.opt.VectorsOnly || r.opt.ExpectedWidth == 0): // a model without names may have it
		return "as row counters"
	case vs.all(func(f field.Field) bool { return dateLike.MatchString(f.String) }):
		return "as dates"
	}
	return ""
}

var labelLike = regexp.MustCompile(`^(label|class|target)(s|name|text|str)?$`)

// knownAs returns the model's spelling of a name, unless the file has that too.
func (r *Reader) knownAs(name string, names []string, known map[string]string) string {
	if own, ok := known[plainName(name)]; ok && own != name && plainName(name) != "" && !slices.Contains(r.opt.Known, name) && !slices.Contains(names, own) {
		return own
	}
	return name
}

// quotedNumber matches a number in a string, but not a code such as 007.
var quotedNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

func (r *Reader) newScreen(rows []Row) *screen {
	s, columns := &screen{fields: map[string]*treatment{}}, r.info.Columns
	names, all, labels := gather(rows, columns)
	var headings []string
	lists := map[string][]string{}
	say := func(heading, name string) {
		if lists[heading] = append(lists[heading], name); len(lists[heading]) == 1 {
			headings = append(headings, heading)
		}
	}
	known := map[string]string{}
	for _, name := range r.opt.Known {
		known[plainName(name)] = name
	}
	r.info.Columns = nil
	for j, name := range names {
		vs, why := all[j], r.whyNot(name, all[j], len(names) == 1)
		t, isField := &treatment{given: name}, j >= len(columns)
		if isField {
			s.fields[name], s.usual = t, append(s.usual, t)
		}
		switch {
		case isField && name == verdictField && vs.all(func(f field.Field) bool { return slices.Contains([]string{"accept", "reject", "ignore"}, f.String) }):
			s.verdict = true
			r.info.note("only the labels whose %s is \"accept\" are taken", Quote(name))
			continue
		case r.labelsOnly:
			say("left out", name)
		case why == asAsked:
			say("left out "+why, name)
		case why != "":
			say("left out "+why+", unless --use-columns names them", name)
		case isField && r.opt.VectorsOnly:
			say("left out, since only vectors are taken here", name)
		default:
			t.name = r.knownAs(name, names, known)
			if isGiven(r.opt.Categories, name) {
				t.kind = field.KindString
			} else if r.info.Format == jsonFormat && vs.all(func(f field.Field) bool { return quotedNumber.MatchString(f.String) }) && !idLike.MatchString(name) {
				t.kind = field.KindNumber
			}
			switch {
			case t.kind == field.KindNumber:
				say("numbers, though in quotes; --categories makes them names", name)
			case vs.areStrings() || t.kind == field.KindString:
				say("categories or text", name)
			default:
				say("numbers", name)
			}
			if len(names) <= 256 && vs.givesAway(labels) {
				say("these give the label away; if they were made from it, pass --skip-columns", name)
			}
			if isField {
				r.info.Fields = append(r.info.Fields, t.name)
			} else {
				r.info.Columns = append(r.info.Columns, t.name)
			}
			continue
		}
		if !isField {
			s.columns = append(s.columns, j)
		}
	}
	for _, heading := range headings {
		r.info.note("%s: %s", heading, listAll(lists[heading]))
	}
	return s
}

// maxFields is the most fields whose names are kept.
const maxFields = 1024

// applyScreen drops what is left out of a row, and judges by its name any field that is new.
func (r *Reader) applyScreen(row *Row) {
	s := r.screen
	if s.columns != nil && row.X.Len() == len(s.columns)+len(r.info.Columns) {
		row.X = vec.Vector{Floats: without(row.X.Floats, s.columns), Bytes: without(row.X.Bytes, s.columns)}
	}
	kept := row.Fields[:0]
	for i, f := range row.Fields {
		var t *treatment
		if i < len(s.usual) && s.usual[i].given == f.Name {
			t = s.usual[i]
		} else if t = s.fields[f.Name]; t == nil {
			t = r.judgeLate(f.Name)
		}
		if t.name != "" {
			kept = append(kept, t.apply(f))
		} else if s.verdict && f.Name == verdictField && f.String != "accept" && f.String != "" {
			row.Label, row.rejected = "", true
		}
	}
	row.Fields = kept
}

func (t *treatment) apply(f field.Field) field.Field {
	switch {
	case t.kind == field.KindNumber && quotedNumber.MatchString(f.String):
		v, _ := parseNumber(f.String)
		return field.Number(t.name, v)
	case t.kind == field.KindString && f.Kind == field.KindNumber:
		return field.String(t.name, floatText(float64(f.Number), 32))
	}
	f.Name, f.String = t.name, field.Clip(f.String, field.MaxStringLength)
	return f
}

func (r *Reader) judgeLate(name string) *treatment {
	t, fate := &treatment{given: name}, "left out"
	if !r.labelsOnly && !r.opt.VectorsOnly && r.whyNot(name, nil, false) == "" {
		t.name, fate = name, "used"
	}
	if len(r.screen.fields) < maxFields {
		if r.screen.fields[name] = t; t.name != "" {
			r.info.Fields = append(r.info.Fields, name)
		}
		r.info.note("%s first comes after row %d, and is %s", Quote(name), r.info.Rows, fate)
	}
	return t
}

// without removes the values at some places, which are in order.
func without[T any](x []T, places []int) []T {
	for _, j := range slices.Backward(places) {
		if j < len(x) {
			x = slices.Delete(x, j, j+1)
		}
	}
	if len(x) == 0 {
		return nil
	}
	return x
}

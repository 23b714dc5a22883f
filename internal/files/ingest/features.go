package ingest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/files/dataset"
	"github.com/wickml/wick/stream"
)

// target is what the model takes, as far as its status and the files so far have shown.
type target struct {
	started bool // it has a point
	width   int
	strays  int      // the few points that gave it a width, which more rows would displace
	columns int      // how many of the names are those of the values of x
	names   []string // of its features; nil if it has none
	order   []string // the columns of the last file, if it has none
	classes []string
}

func (in *Ingester) setTarget(status stream.Status) {
	t := target{started: status.Points > 0, width: status.Width, columns: status.Columns, classes: status.Classes}
	if status.Provisional {
		t.strays = int(status.Points)
	}
	for _, f := range status.Features {
		t.names = append(t.names, f.Name)
	}
	t.columns = min(t.columns, len(t.names)) // a status may be cut short
	in.target = t
}

// adapt sets how the next file is read.
func (in *Ingester) adapt() {
	t := &in.target
	in.Files.ExpectedWidth, in.Files.VectorsOnly = t.width, t.started && t.names == nil && !in.NewColumns && !in.LearnNote
	in.Files.Known = t.names
	in.Files.LongNotes = in.LearnNote || slices.Contains(t.names, field.Note)
}

// match refuses a file that cannot go with the model, and names the features that only one of them has.
func (in *Ingester) match(info dataset.Info) error {
	t, own := &in.target, slices.Concat(info.Columns, info.Fields)
	placeholders := info.Columns != nil && (info.Columns[0] == field.Placeholder(1) || t.names != nil && t.names[0] == field.Placeholder(1))
	byName := t.names != nil && info.Columns != nil && !placeholders
	if t.width != 0 && info.Width != t.width && !byName && (info.Width > 0 || t.names == nil) {
		if t.strays > 0 && info.Rows > t.strays {
			*t = target{}
			return in.match(info)
		}
		return fmt.Errorf("%s: its points have %s; this model takes %d, so none was taken%s",
			info.Name, dataset.Count(info.Width, "value"), t.width, strings.Join(append([]string{""}, info.Notes...), "\n  "))
	}
	if in.Files.VectorsOnly && t.started {
		return in.matchByOrder(info)
	}
	if !byName && t.columns > 0 && info.Width == t.columns {
		own = slices.Concat(t.names[:info.Width], info.Fields)
	}
	only := func(names, others []string) []string {
		set := make(map[string]bool, len(others))
		for _, name := range others {
			set[name] = true
		}
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return set[name] || name == field.Note })
	}
	lacking, novel := only(t.names, own), only(own, t.names)
	switch {
	case !in.NewColumns && (len(lacking) > 0 && (len(novel) > 0 || info.Width+len(own) == 0) || byName && len(only(t.names[:t.columns], own))+len(only(info.Columns, t.names)) > 0):
		return fmt.Errorf("%s: its columns are not the model's, so none was taken; this model takes %s\n  missing: %s\n  not seen before: %s\nrename or skip them, or pass --new-columns to take it as it is",
			info.Name, dataset.Count(len(t.names), "feature"), cmp.Or(dataset.List(lacking), "none"), cmp.Or(dataset.List(novel), "none"))
	case t.started && len(novel) > 0:
		fmt.Fprintf(in.Err, "%s: new to the model: %s\n", info.Name, dataset.List(novel))
	}
	if len(lacking) > 0 {
		fmt.Fprintf(in.Err, "%s: missing, though the model has them: %s\n", info.Name, dataset.List(lacking))
	}
	if t.names == nil {
		t.columns = len(info.Columns)
	}
	t.started, t.width, t.names = true, cmp.Or(t.width, info.Width), append(t.names, novel...)
	if t.names == nil && (info.Width == 0 || in.LearnNote) {
		t.names = []string{field.Note}
	}
	return nil
}

// matchByOrder is match for a model without names.
func (in *Ingester) matchByOrder(info dataset.Info) error {
	t := &in.target
	if info.Columns == nil {
		return nil
	}
	if !slices.Equal(info.Columns, t.order) && slices.Equal(slices.Sorted(slices.Values(info.Columns)), slices.Sorted(slices.Values(t.order))) {
		return fmt.Errorf("%s has the columns of the file before it in another order, and this model knows features only by their order", info.Name)
	}
	t.order = info.Columns
	fmt.Fprintf(in.Err, "%s: the model has no names for its values, so the columns are taken in order; --new-columns gives it theirs\n", info.Name)
	return nil
}

// columns returns the names to send with a file's points.
func (in *Ingester) columns(info dataset.Info) []string {
	if in.target.names == nil {
		return nil
	}
	return info.Columns
}

// compareClasses points out a class that is spelled otherwise in the model, or in an earlier file.
func (in *Ingester) compareClasses(info dataset.Info) {
	classes, t := slices.Sorted(maps.Keys(info.Classes)), &in.target
	if len(t.classes) > 0 {
		for _, note := range dataset.LookAlikes(classes, t.classes) {
			fmt.Fprintf(in.Err, "%s and the model: %s\n", info.Name, note)
		}
	}
	t.classes = append(t.classes, classes...)
}

package dataset

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/report"
)

// Exported is what a row that learner export wrote has beyond any other label.
// Its point's values, if it has them, are in the row.
type Exported struct {
	GivenAt   time.Time
	Confirmed bool
	Columns   []string // the names of X, here and in the rows that follow

	cells [len(exportColumns)]string
}

// exportColumns are taken as text, by the uses from useExported on.
var exportColumns = [...]string{"given_at", "confirmed", "x", "fields", "columns"}

// ErrExport is the error for an export that is read as points, under [Options.NoExports].
var ErrExport = errors.New("it is an export of labels; pass it with --labels")

// findExport tells an export by the names of its columns or keys, and reports whether to read it as one.
func (r *Reader) findExport(names []string) (bool, error) {
	has := func(name string) bool { return findName(names, []string{plainName(name)}) >= 0 }
	isExport := has("id") && has("label") && has("given_at") && has("confirmed")
	if isExport && !r.labelsOnly && r.opt.NoExports {
		return false, ErrExport
	}
	if r.export = isExport && r.labelsOnly && r.opt.IDColumn == "" && r.opt.LabelColumn == ""; r.export {
		r.info.IDs, r.info.Labels = Quote("id"), Quote("label")
		r.info.note("it is an export, so sources, times and confirmations are restored")
	}
	return r.export, nil
}

func (c *columns) useAsExport() {
	uses := map[string]use{"id": useID, "label": useLabel, "source": useSource, "note": useNote}
	for i, name := range exportColumns {
		uses[plainName(name)] = useExported + use(i)
	}
	c.uses, c.features = make([]use, len(c.names)), c.names
	for j, name := range c.names {
		c.uses[j] = uses[plainName(name)]
	}
}

func parseExportLine(l *line, row *Row) bool {
	if isRemark(l.text) {
		return false
	}
	var d report.Diagnosis
	err := json.Unmarshal([]byte(l.text), &d)
	*row = Row{ID: d.ID, Label: d.Label, Source: d.Source, Note: d.Note, Fields: field.FromMap(d.Fields), err: err}
	row.X.Floats, row.Exported = d.X, &Exported{Confirmed: d.Confirmed, Columns: d.Columns}
	row.Exported.cells[0] = d.GivenAt
	return true
}

// completeExport parses the cells of an export's row.
func completeExport(row *Row) error {
	if row.Exported == nil {
		row.Exported = new(Exported)
	}
	e := row.Exported
	var fields map[string]any
	for i, cell := range e.cells {
		var err error
		switch name := exportColumns[i]; {
		case cell == "":
		case name == "given_at":
			e.GivenAt, err = time.Parse(time.RFC3339, strings.Replace(cell, " ", "T", 1)) // pandas writes a space
		case name == "confirmed":
			e.Confirmed, err = strconv.ParseBool(cell)
		default:
			err = json.Unmarshal([]byte(cell), map[string]any{"x": &row.X.Floats, "fields": &fields, "columns": &e.Columns}[name])
		}
		if err != nil {
			return fmt.Errorf("%s %s is not as learner export writes it", exportColumns[i], Quote(cell))
		}
	}
	if clear(e.cells[:]); fields != nil {
		row.Fields = field.FromMap(fields)
	}
	return nil
}

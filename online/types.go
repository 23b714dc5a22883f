package online

import (
	"errors"
	"fmt"
	"time"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/report"
)

// Vector is a point's values: either Floats or Bytes. The same values give the
// same answers in both forms, and bytes are quicker.
type Vector = vec.Vector

// Field is a named value. Package field makes them.
type Field = field.Field

// Point is one item of the stream. The learner copies what it keeps of it.
type Point struct {
	ID     string
	X      Vector
	Label  string // its class, or "" if unlabelled
	Source string // who gave the label
	Note   string // shown beside the point; learned from under [Config.LearnNote], or if the first point has nothing else

	Fields []Field
	// Columns, if set, names the values of X, of which NaN is then a missing one. For the
	// numbers of a table it is far quicker than Fields, if the points share one list.
	Columns []string

	Via *Delivery
}

// Label gives, changes or retracts a source's class for a point, before or after the point arrives.
type Label struct {
	ID     string
	Class  string // "" retracts the source's label or, with no source, all of the point's
	Source string

	// If, unless nil, is the label that the sender saw, or "" for none. With any other the change is refused.
	If *string
	// Time, unless zero, places the label among the point's others, as when an export is read back.
	Time      time.Time
	Confirmed bool

	// The point's values, as a [Point] has them. They may be left out. A Note alone stands
	// for them in a model that has learned only notes.
	X       Vector
	Fields  []Field
	Columns []string
	Note    string

	Via *Delivery
}

// Delivery says how some points or labels came. It may be left out.
type Delivery struct {
	Time time.Time // dates the labels
	// File names the file that they are rows of. A row that says what it said the last
	// time changes nothing, unless Again is set.
	File  string
	Again bool
}

func (d *Delivery) once() bool { return d != nil && d.File != "" && !d.Again }

func (d *Delivery) time() int64 {
	if d == nil {
		return 0
	}
	return unixTime(d.Time)
}

// unixTime returns t in nanoseconds, within what they can count. The zero time is 0.
func unixTime(t time.Time) int64 { return int64(max(t.Sub(time.Unix(0, 0)), 0)) }

// Answer is what the learner makes of a point, before learning from it.
type Answer struct {
	Label      string  // "" is an abstention
	Confidence float32 // the chance that Label is right
	Reason     string  // for an abstention
	Top        [3]Score
	Err        error   // why the point was rejected
	Outcome    Outcome // of a label on the point, or of one that waited for it
	Refusal    error   // why its label was not taken, though the point may have been
	Warning    string  // names fields that are new to the model, or that no point has lacked before
}

// The reasons for an abstention.
const (
	ReasonNoLabels  = "no labels yet"
	ReasonFar       = "unknown: far from the data"
	ReasonUnreached = "unknown: no label reaches this group"
	ReasonImprecise = "too unsure for the precision asked"
)

// Outcome says what became of a label.
type Outcome string

// The outcomes.
const (
	Applied   Outcome = "applied"
	Waiting   Outcome = "waiting" // for its point
	Replaced  Outcome = "replaced"
	Repeated  Outcome = "repeated"
	Retracted Outcome = "retracted"
	Expired   Outcome = "expired"   // its point never came, or has gone; the label is kept, and does not teach
	Covered   Outcome = "covered"   // the point has a newer one
	Resting   Outcome = "resting"   // it is kept, but there is no room for its class
	Unchanged Outcome = "unchanged" // its file has said the same before
	Overruled Outcome = "overruled" // likewise, and a change that was made since then stands
)

// EventKind is a kind of [Event].
type EventKind uint8

// The kinds of event.
const (
	LabelExpired EventKind = iota // the waiting label for ID was dropped
	Drift                         // labels have changed their meaning, as Detail says
)

// Event is something that happened other than in answer to a call.
type Event struct {
	Kind       EventKind
	ID, Detail string
}

// Errors that callers may want to tell apart, with [errors.Is].
var (
	ErrDuplicate = errors.New("duplicate: a point with this id has been learned already")
	ErrConflict  = errors.New("conflict: this id stands for a point with other values")
	ErrChanged   = errors.New("changed")
	ErrNotFound  = errors.New("not found")
)

var errErased = fmt.Errorf("%w, and then erased", ErrDuplicate)

// These are described in package report.
//
//nolint:revive // their comments are there
type (
	Score     = report.Score
	Neighbor  = report.Neighbor
	Diagnosis = report.Diagnosis
	Vote      = report.Vote
	Labeller  = report.Labeller
	Query     = report.Query
	Map       = report.Map
	MapNode   = report.MapNode
	Source    = report.Source
	Estimate  = report.Estimate
	Promise   = report.Promise
	Setting   = report.Setting
	Limit     = report.Limit
	Feature   = report.Feature
	Cause     = report.Cause
	Confusion = report.Confusion
)

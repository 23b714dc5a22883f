package online

import (
	"errors"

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
}

// Label gives, changes or retracts the class of a point, before or after it arrives.
type Label struct {
	ID     string
	Class  string // "" retracts
	Source string
}

// Answer is what the learner makes of a point, before learning from it.
type Answer struct {
	Label      string  // "" is an abstention
	Confidence float32 // the chance that Label is right
	Reason     string  // for an abstention
	Top        [3]Score
	Err        error   // why the point was rejected
	Outcome    Outcome // of a label on the point, or of one that waited for it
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
	Expired   Outcome = "expired" // its point never came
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
	ErrNotFound  = errors.New("not found")
)

// These are described in package report.
type (
	Score     = report.Score
	Neighbor  = report.Neighbor
	Diagnosis = report.Diagnosis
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
)

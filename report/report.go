// Package report holds what a learner reports in the same form to a Go program
// and on the wire. Packages online and stream both give these types their own names.
package report

// Score is the chance of one class. An unused one has no Class.
type Score struct {
	Class string
	Value float32
}

// Neighbor is a labelled point near another point.
type Neighbor struct {
	ID       string  `json:"id"`
	Label    string  `json:"label"`
	Note     string  `json:"note,omitempty"`
	Distance float32 `json:"distance"` // in the learner's own space
}

// Diagnosis is a label, and what the other labels say of it.
type Diagnosis struct {
	ID        string     `json:"id"`
	Label     string     `json:"label"`
	Source    string     `json:"source,omitempty"`
	Note      string     `json:"note,omitempty"`
	Suggested string     `json:"suggested"` // the class that the others point to
	Score     float32    `json:"score"`     // the chance that the label is wrong
	Flagged   bool       `json:"flagged"`   // it is judged wrong, and counts for little
	Verdict   string     `json:"verdict,omitempty"`
	Neighbors []Neighbor `json:"neighbors,omitempty"` // only in a list of suspects
	Sources   []Vote     `json:"sources,omitempty"`   // likewise: each source's label of the point, oldest first

	State     string `json:"state,omitempty"`    // teaching, resting, covered, waiting or expired
	GivenAt   string `json:"given_at,omitempty"` // as RFC 3339 has it; the start of 1970 if it is not known
	Confirmed bool   `json:"confirmed"`

	// An export may have the point's values, as the model keeps them.
	X       []float32      `json:"x,omitempty"`
	Columns []string       `json:"columns,omitempty"` // the names of X, if it has any, here and in the labels that follow
	Fields  map[string]any `json:"fields,omitempty"`
}

// Vote is the label that one source gave a point.
type Vote struct {
	Source    string `json:"source"`
	Label     string `json:"label"`
	Time      string `json:"time,omitempty"` // as RFC 3339 has it
	Confirmed bool   `json:"confirmed"`
}

// Labeller counts the labels of one source.
type Labeller struct {
	Source    string `json:"source"` // empty for labels that named none
	Labels    int    `json:"labels"`
	Counting  int    `json:"counting"` // they are of the class that counts for their point
	Confirmed int    `json:"confirmed"`
	Flagged   int    `json:"flagged"`  // they count, and are judged wrong
	Compared  int    `json:"compared"` // another source has labelled their point too
	Agreed    int    `json:"agreed"`   // of those, at least half of the others gave the same class
}

// Query is a point worth labelling.
type Query struct {
	ID         string  `json:"id"`
	Note       string  `json:"note,omitempty"`
	Guess      string  `json:"guess,omitempty"` // the learner's answer now, if it has one
	Confidence float32 `json:"confidence"`
	Why        string  `json:"why"`
}

// Map is the summary graph, laid out in the unit square.
type Map struct {
	Nodes []MapNode  `json:"nodes"`
	Edges [][2]int32 `json:"edges"` // each node's strongest few, as places in Nodes
}

// MapNode is a node of a [Map].
type MapNode struct {
	X          float32 `json:"x"`
	Y          float32 `json:"y"`
	Class      string  `json:"class,omitempty"`    // empty where no label reaches
	Confidence float32 `json:"confidence"`         // its class's share of the labels' spread
	Size       float32 `json:"size"`               // about how many points it stands for
	Labelled   bool    `json:"labelled,omitempty"` // it is the nearest node to a labelled point
}

// Setting is something that the learner was given or has chosen, for people to read.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Limit is the cap on something that grows.
type Limit struct {
	Name    string `json:"name"`
	Used    int    `json:"used"`
	Cap     int    `json:"cap"`
	Dropped uint64 `json:"dropped"` // evicted or refused for want of room, or through age
}

// Source is a source of evidence, and how it has done on labels that it had not yet seen.
type Source struct {
	Name   string   `json:"name"`
	Weight float32  `json:"weight"`     // its share of the answer
	Error  *float32 `json:"error_rate"` // by itself; nil until there are enough labels
}

// Estimate is the error of the model as it is now, were no precision asked, with an
// interval that should hold it. All are fractions.
type Estimate struct {
	Error float64 `json:"error"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// Promise is what the learner can answer at one precision.
type Promise struct {
	Precision float64 `json:"precision"`
	Coverage  float64 `json:"coverage"` // the share of recent points that it would answer
	// LeastConfidence is nil if it would answer nothing.
	LeastConfidence *float32 `json:"least_confidence"`
	// LabelsNeeded is, if it would answer nothing, about how many more labels that takes.
	LabelsNeeded int `json:"labels_needed,omitempty"`
}

// Feature is a name that a model knows.
type Feature struct {
	Name    string   `json:"name"`
	Kind    string   `json:"kind"`               // number, flag, category or text; empty until it has had a value
	Missing float64  `json:"missing"`            // the share of the points that lacked it
	StandIn *float32 `json:"stand_in,omitempty"` // a value, such as -9999, that is taken for missing
	Unused  bool     `json:"unused,omitempty"`   // the labels show no gain from it, for now
}

// Cause is a field, or a word of one, that an answer rests on.
type Cause struct {
	Field  string  `json:"field"`
	Value  string  `json:"value"`  // the field's value, or the word
	Weight float32 `json:"weight"` // how far the log-odds of the answer fall without it
}

// Confusion counts the labels of one class whose points were taken for another just before.
type Confusion struct {
	Label  string `json:"label"`
	Answer string `json:"answer"`
	Count  int    `json:"count"`
}

// Found is a recent point, with the model's present answer.
type Found struct {
	ID         string  `json:"id"`
	Note       string  `json:"note,omitempty"`
	Label      string  `json:"label,omitempty"`   // the one that counts
	Sources    []Vote  `json:"sources,omitempty"` // each source's label, oldest first
	Answer     string  `json:"answer,omitempty"`  // empty if the model abstains
	Reason     string  `json:"reason,omitempty"`  // why it does
	Guess      string  `json:"guess,omitempty"`   // the likeliest class, even then
	Confidence float32 `json:"confidence"`        // in the guess
}

// Filter chooses among recent points. The zero value lets all through.
type Filter struct {
	Class         string  `json:"class,omitempty"`          // their label or, if they have none, the guess
	Answer        string  `json:"answer,omitempty"`         // the present answer
	Unknown       bool    `json:"unknown,omitempty"`        // the model abstains
	MinConfidence float32 `json:"min_confidence,omitempty"` // at least this
	MaxConfidence float32 `json:"max_confidence,omitempty"` // at most this, unless it is 0
	Nodes         []int32 `json:"nodes,omitempty"`          // the nearest of the map's nodes is one of these
}

package online

import (
	"cmp"
	"fmt"

	"github.com/wickml/wick/internal/learn/features"
	"github.com/wickml/wick/internal/learn/space"
	"github.com/wickml/wick/internal/learn/trainer"
	"github.com/wickml/wick/summary"
)

// Summary is a kind of summary graph.
type Summary string

// The summaries.
const (
	Tree   Summary = "rptree" // the leaves of a random-projection tree
	Buffer Summary = "buffer" // recent points, with labelled ones kept longer
)

// Update is a way to learn from the summary graph.
type Update string

// The updates.
const (
	Solve    Update = "solve"    // minimise the risk on the graph, from the last solution
	Gradient Update = "gradient" // take a kernel gradient step for each point
)

// Limits on what a point or a label may hold. Lengths are in bytes.
const (
	MaxWidth       = features.MaxWidth
	MaxIDLength    = 512
	MaxLabelLength = 256 // of a class or a source
	MaxNoteLength  = 2048
)

// Config holds a learner's settings. The zero value of each is its default.
//
// The tags give each setting's stored name and its flag, so a setting is listed
// nowhere else. A stored name never changes.
type Config struct {
	Summary Summary        `json:"summary" enum:",rptree,buffer" default:"" placeholder:"rptree|buffer" help:"The graph that stands for the stream (default: rptree)."`
	Update  Update         `json:"update" enum:",solve,gradient" default:"" placeholder:"solve|gradient" help:"How scores follow the labels (default: solve)."`
	Metric  summary.Metric `json:"metric" enum:",auto,raw,unit,root,scaled,weighted" default:"" placeholder:"NAME" help:"Pin the distance to raw, unit, root, scaled or weighted (default: auto)."`
	Width   int            `json:"width" placeholder:"N" help:"The number of values in a point (default: that of the first good point)."`
	Seed    uint64         `json:"seed" kong:"-"` // each command has a --seed of its own

	// Precision, if above 0, is the share of answers that must be right. The
	// learner abstains as often as that takes.
	Precision float64 `json:"precision" placeholder:"0.95" help:"Answer only where this precision is met (default: wherever a label reaches)."`

	// LearnNote has notes learned from as text, even where a point has other values.
	LearnNote bool `json:"learn_note,omitempty" help:"Learn from the notes as text, even where points have other values."`

	// NoGraphTerm leaves the graph term out of the gradient step, to measure its worth.
	NoGraphTerm bool `json:"no_graph_term,omitempty" kong:"-"`

	// Window counts the recent points that a label can join by its id alone.
	Window int `json:"window" placeholder:"N" help:"How many recent points a late label can still join (default: 262144). Fewer in proportion past 4096 values a point."`
	// At MaxNodes, nodes merge or are evicted.
	MaxNodes int `json:"max_nodes" placeholder:"N" help:"The most nodes in the summary graph (default: 4096, or 512 with --update gradient)."`
	// At MaxLabels, the labels that add least stop teaching. They stay in the ledger.
	MaxLabels int `json:"max_labels" placeholder:"N" help:"The most labels that teach; the rest are kept (default: 131072)."`
	// At MaxKept, labels of further points are refused.
	MaxKept int `json:"max_kept" placeholder:"N" help:"The most points whose labels are kept (default: 8388608)."`
	// At MaxClasses, labels of a new class are refused.
	MaxClasses int `json:"max_classes" placeholder:"N" help:"The most classes (default: 2048)."`
	// At MaxWaiting, the oldest label that waits for its point expires.
	MaxWaiting int `json:"max_waiting" placeholder:"N" help:"The most labels kept waiting for their points (default: 262144)."`
}

// gradientNodes is the default limit on nodes under the gradient update, whose
// cost for each point grows with them.
const gradientNodes = 512

const defaultKept = 1 << 23

func (c Config) withDefaults() Config {
	c.Summary, c.Update, c.Metric = cmp.Or(c.Summary, Tree), cmp.Or(c.Update, Solve), cmp.Or(c.Metric, space.Auto)
	c.Window = cmp.Or(c.Window, 1<<18)
	if c.Update == Gradient {
		c.MaxNodes = cmp.Or(c.MaxNodes, gradientNodes)
	}
	c.MaxNodes = cmp.Or(c.MaxNodes, 4096)
	c.MaxLabels = cmp.Or(c.MaxLabels, 1<<17)
	c.MaxKept = cmp.Or(c.MaxKept, defaultKept)
	c.MaxClasses = cmp.Or(c.MaxClasses, 2048)
	c.MaxWaiting = cmp.Or(c.MaxWaiting, 1<<18)
	return c
}

// fullWidth is the widest vector of which the window and the sample hold their full number.
// Of wider ones they hold fewer in proportion, so their memory has a bound.
const fullWidth = 4096

func (c Config) windowSize(width int) int { return max(1, c.Window*fullWidth/max(width, fullWidth)) }

func (c Config) sampleSize(width int) int {
	return trainer.SampleSize(c.MaxNodes) * fullWidth / max(width, fullWidth)
}

func (c Config) check() error {
	switch {
	case c.Summary != Tree && c.Summary != Buffer:
		return fmt.Errorf("the summary is %q; it must be %s or %s", c.Summary, Tree, Buffer)
	case c.Update != Solve && c.Update != Gradient:
		return fmt.Errorf("the update is %q; it must be %s or %s", c.Update, Solve, Gradient)
	case !c.Metric.Known():
		return fmt.Errorf("the metric is %q; it must be auto, raw, unit, root, scaled or weighted", c.Metric)
	case !(c.Precision >= 0 && c.Precision < 1):
		return fmt.Errorf("the precision is %v; it must be at least 0 and below 1", c.Precision)
	}
	for _, s := range []struct {
		name               string
		value, least, most int
	}{
		{"the width", c.Width, 0, MaxWidth},
		{"the window", c.Window, 1, 1 << 26},
		{"the limit on nodes", c.MaxNodes, 16, 1 << 15},
		{"the limit on labels", c.MaxLabels, 1, 1 << 24},
		{"the limit on kept labels", c.MaxKept, 1, 1 << 30},
		{"the limit on classes", c.MaxClasses, 1, 1 << 14},
		{"the limit on waiting labels", c.MaxWaiting, 1, 1 << 26},
	} {
		if s.value < s.least || s.value > s.most {
			return fmt.Errorf("%s is %d; it must be from %d to %d", s.name, s.value, s.least, s.most)
		}
	}
	return nil
}

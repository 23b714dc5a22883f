// Package eval streams a labelled data set past a learner with most labels hidden, and scores
// each answer as it was given. The same [Run] drives a learner in this process or across NATS.
package eval

import (
	"errors"
	"fmt"

	"github.com/alecthomas/kong"
)

// Scenario says how a data set becomes a stream. It is also replay's group of flags for that.
type Scenario struct {
	LabelRate  *float64 `placeholder:"0.01" help:"Chance that a point's label is revealed. The default is 0.01, or 0 with --ask."`
	LabelNoise float64  `placeholder:"0" help:"Chance that a revealed label is changed to another class."`
	LabelDelay int      `placeholder:"0" help:"Points that pass before a revealed label arrives."`
	Ask        int      `placeholder:"N" help:"Label N points of the learner's own choosing, over the first half of the stream."`
	AskRounds  int      `placeholder:"200" help:"The most times that --ask takes a list of queries."`
	Seed       uint64   `default:"1" help:"Seed of the order, the labels and the learner."`
	NoShuffle  bool     `help:"Keep the file's order."`
	Classes    []string `placeholder:"NAME" help:"Keep only the rows of these classes."`
	Shifts     bool     `help:"Stream each image and its 8 shifts by one pixel."`
	Repeat     int      `placeholder:"1" help:"Stream the data this many times, shuffled afresh and under new ids."`
	Drift      Drift    `help:"Half way, permute the class names. As --drift new-class, bring in a class that was held back."`
	NewClass   string   `placeholder:"NAME" help:"The class that --drift new-class holds back. The default is the last."`
}

// Drift is a change that comes half way through a stream.
type Drift string

// The kinds of Drift.
const (
	Permute  Drift = "permute"
	NewClass Drift = "new-class"
)

// IsBool lets --drift stand alone.
func (*Drift) IsBool() bool { return true }

// Decode reads the word after --drift, if it is a kind of drift.
func (d *Drift) Decode(ctx *kong.DecodeContext) error {
	next := ctx.Scan.Peek()
	switch *d = Drift(next.String()); {
	case *d == Permute || *d == NewClass:
		ctx.Scan.Pop()
	case next.Type == kong.FlagValueToken:
		return fmt.Errorf("it is %s or %s, not %q", Permute, NewClass, *d)
	default:
		*d = Permute
	}
	return nil
}

func (s *Scenario) labelRate() float64 {
	switch {
	case s.LabelRate != nil:
		return *s.LabelRate
	case s.Ask > 0:
		return 0
	}
	return 0.01
}

// Check refuses settings that make no sense for any data.
func (s *Scenario) Check() error {
	isChance := func(p float64) bool { return p >= 0 && p <= 1 }
	switch {
	case !isChance(s.labelRate()):
		return fmt.Errorf("--label-rate is %v; it must be a fraction from 0 to 1", s.labelRate())
	case !isChance(s.LabelNoise):
		return fmt.Errorf("--label-noise is %v; it must be a fraction from 0 to 1", s.LabelNoise)
	case s.LabelDelay < 0 || s.Ask < 0 || s.AskRounds < 0 || s.Repeat < 0:
		return errors.New("--label-delay, --ask, --ask-rounds and --repeat cannot be negative")
	case s.NewClass != "" && s.Drift != NewClass:
		return errors.New("--new-class needs --drift new-class")
	}
	return nil
}

package cli

import (
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/summary"
)

// Learner is the flags that set up a learner. Embed it with `embed:""`.
type Learner struct {
	Summary   string  `group:"Learner" enum:",rptree,buffer" default:"" placeholder:"rptree|buffer" help:"The graph that stands for the stream (default: rptree)."`
	Update    string  `group:"Learner" enum:",solve,gradient" default:"" placeholder:"solve|gradient" help:"How scores follow the labels (default: solve)."`
	Metric    string  `group:"Learner" enum:",auto,raw,unit,root,scaled,weighted" default:"" placeholder:"NAME" help:"Pin the distance to raw, unit, root, scaled or weighted (default: auto)."`
	Width     int     `group:"Learner" placeholder:"N" help:"The number of values in a point (default: that of the first good point)."`
	Precision float64 `group:"Learner" placeholder:"0.95" help:"Answer only where this precision is met (default: wherever a label reaches)."`

	Window     int `group:"Learner" placeholder:"N" help:"How many recent points a late label can still join (default: 262144)."`
	MaxNodes   int `group:"Learner" placeholder:"N" help:"The most nodes in the summary graph (default: 4096, or 512 with --update gradient)."`
	MaxLabels  int `group:"Learner" placeholder:"N" help:"The most labels kept (default: 131072)."`
	MaxClasses int `group:"Learner" placeholder:"N" help:"The most classes (default: 2048)."`
	MaxWaiting int `group:"Learner" placeholder:"N" help:"The most labels kept waiting for their points (default: 262144)."`
}

// Config returns the settings. One that was not given is zero, which means the
// default for a new model and no change for a stored one. Seed is left to the
// command, since replay has a --seed of its own.
func (l *Learner) Config() online.Config {
	return online.Config{
		Summary:    online.Summary(l.Summary),
		Update:     online.Update(l.Update),
		Metric:     summary.Metric(l.Metric),
		Width:      l.Width,
		Precision:  l.Precision,
		Window:     l.Window,
		MaxNodes:   l.MaxNodes,
		MaxLabels:  l.MaxLabels,
		MaxClasses: l.MaxClasses,
		MaxWaiting: l.MaxWaiting,
	}
}

package service

import (
	"errors"
	"fmt"

	"github.com/wickml/wick/online"
	"github.com/wickml/wick/summary"
)

// errSettings means that a setting contradicts the stored model.
var errSettings = errors.New("the settings contradict the stored model")

// settings are all that a model is told besides its input. They are stored, so
// they have names of their own.
type settings struct {
	Embedder   string         `json:"embedder,omitempty"`
	Summary    online.Summary `json:"summary"`
	Update     online.Update  `json:"update"`
	Metric     summary.Metric `json:"metric"`
	Width      int            `json:"width"`
	Seed       uint64         `json:"seed"`
	Precision  float64        `json:"precision"`
	Window     int            `json:"window"`
	MaxNodes   int            `json:"max_nodes"`
	MaxLabels  int            `json:"max_labels"`
	MaxClasses int            `json:"max_classes"`
	MaxWaiting int            `json:"max_waiting"`
}

func newSettings(c online.Config, embedder string) settings {
	return settings{embedder, c.Summary, c.Update, c.Metric, c.Width, c.Seed, c.Precision, c.Window, c.MaxNodes, c.MaxLabels, c.MaxClasses, c.MaxWaiting}
}

func (s settings) config() online.Config {
	return online.Config{
		Summary: s.Summary, Update: s.Update, Metric: s.Metric, Width: s.Width, Seed: s.Seed, Precision: s.Precision,
		Window: s.Window, MaxNodes: s.MaxNodes, MaxLabels: s.MaxLabels, MaxClasses: s.MaxClasses, MaxWaiting: s.MaxWaiting,
	}
}

// admit checks the settings that were given against these.
func (s settings) admit(given settings) error {
	err := errors.Join(
		agree("embedder", given.Embedder, s.Embedder),
		agree("summary", given.Summary, s.Summary),
		agree("update", given.Update, s.Update),
		agree("metric", given.Metric, s.Metric),
		agree("width", given.Width, s.Width),
		agree("seed", given.Seed, s.Seed),
		agree("precision", given.Precision, s.Precision),
		agree("window", given.Window, s.Window),
		agree("max-nodes", given.MaxNodes, s.MaxNodes),
		agree("max-labels", given.MaxLabels, s.MaxLabels),
		agree("max-classes", given.MaxClasses, s.MaxClasses),
		agree("max-waiting", given.MaxWaiting, s.MaxWaiting),
	)
	if err != nil {
		return fmt.Errorf("%w (leave them out, or start another model): %w", errSettings, err)
	}
	return nil
}

func agree[T comparable](name string, given, stored T) error {
	var unset T
	switch {
	case given == unset || given == stored:
		return nil
	case stored == unset:
		return fmt.Errorf("%s is %v, but the model was made without one", name, given)
	}
	return fmt.Errorf("%s is %v, but the model has %v", name, given, stored)
}

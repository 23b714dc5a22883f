package model

import (
	"github.com/wickml/wick/internal/learn/evidence"
	"github.com/wickml/wick/internal/learn/gradient"
)

// An origin says what a source is fitted to, and so what outdates it.
type origin uint8

const (
	inSpace origin = iota // the labels, as embedded: it starts again with each new space
	inJob                 // also the sample: only a job fits it, and later labels overrule it
	onRaw                 // the labels' raw vectors: it outlasts every space
)

// entry is a line in the list of sources.
type entry struct {
	tag     string // of its stored section
	version int    // raise it with any change to the source's Code: the old state is then refitted
	origin  origin
	evidence.Source
}

// newSources lists the sources, from the cheapest to score to the dearest. That is the
// order in which they are asked.
func newSources() []entry {
	return []entry{
		{"fresh", 1, inSpace, new(evidence.Fresh)},
		{"recent", 1, inSpace, new(evidence.Recent)},
		{"prior", 1, inSpace, new(evidence.Prior)},
		{"graph", 1, inSpace, new(evidence.Graph)},
		{"agr", 1, inJob, new(evidence.AGR)},
		{"network", 1, inJob, new(evidence.Network)},
		{"kernel", 1, inSpace, new(evidence.Kernel)},
		{"gradient", 1, inSpace, new(gradient.Function)},
		{"discriminant", 1, inSpace, new(evidence.Discriminant)},
		{"mixture", 1, inJob, new(evidence.Mixture)},
		{"linear", 1, onRaw, new(evidence.Linear)},
		{"boosted", 1, onRaw, new(evidence.Boosted)},
		{"nearest", 1, inSpace, new(evidence.Nearest)},
		{"forest", 1, onRaw, new(evidence.Forest)},
	}
}

// Find returns the model's source of the type S.
func Find[S evidence.Source](m *Model) S {
	for _, e := range m.sources {
		if s, ok := e.Source.(S); ok {
			return s
		}
	}
	panic("model: a source is not in the list")
}

package online

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/gradient"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/math/vec"
)

// gradientNodes is the default limit on nodes under the gradient update, whose
// cost for each point grows with them.
const gradientNodes = 512

// scorer returns what answers in the place of the model's own evidence, if anything.
func (l *Learner) scorer() model.Scorer {
	if l.function == nil {
		return nil
	}
	return l.function
}

// descend takes the gradient steps for a block that the graph has taken in.
func (l *Learner) descend(points vec.Matrix, effort model.Effort) {
	if l.config.Update != Gradient {
		return
	}
	if l.function == nil {
		l.function = new(gradient.Function)
	}
	labels, fresh := l.teaching(), 0
	for fresh < len(labels) && labels[len(labels)-1-fresh].serial >= l.fits.spread {
		fresh++
	}
	l.function.Learn(gradient.Lesson{
		Graph: l.graph, Index: l.model.Index(), Points: points,
		Labels: forModel(labels), Fresh: fresh, Classes: max(l.model.Classes, l.classes.width()),
		Removed: l.labels.removed, Settle: effort == model.Finish && l.Unsettled(), NoGraph: l.config.NoGraphTerm,
	})
}

// outdated reports whether a removed label has yet to leave the gradient's answers.
func (l *Learner) outdated() bool { return l.function != nil && l.function.Outdated() }

func (l *Learner) codeFunction(c *codec.Coder) {
	codec.Optional(c, &l.function, func(f *gradient.Function, c *codec.Coder) { f.Code(c, l.graph.Nodes()) })
}

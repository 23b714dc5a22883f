package online

import "slices"

// Predictor answers as a learner did at one moment, and is safe to use while that
// learner changes.
type Predictor struct{ frozen Learner }

// Predictor copies what answers depend on, which takes about as long as learning a
// few hundred points. It returns nil before the first point, and under the
// gradient update.
func (l *Learner) Predictor() *Predictor {
	if l.model == nil || l.config.Update != Solve {
		return nil
	}
	return &Predictor{Learner{
		config: l.config, width: l.width, model: l.model.Clone(l.graph.Nodes()),
		classes:   classTable{all: slices.Clone(l.classes.all), columns: slices.Clone(l.classes.columns)},
		precision: precision{threshold: l.precision.threshold},
	}}
}

// Predict is [Learner.Predict].
func (p *Predictor) Predict(dst []Answer, xs []Vector) []Answer { return p.frozen.Predict(dst, xs) }

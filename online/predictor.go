package online

import (
	"slices"

	"github.com/wickml/wick/internal/learn/answer"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/math/packed"
)

// Predictor answers as a learner did at one moment, and is safe to use while that
// learner changes.
type Predictor struct {
	vectors vectorRule
	model   *model.Model // nil before the first point
	moment  model.Moment
	policy  *answer.Policy
	classes []class
}

// view returns a predictor for the next point that shares the learner's memory.
func (l *Learner) view() *Predictor {
	t := l.trainer
	return &Predictor{l.vectorRule(), t.Model, t.Next(l.window.next), &t.Policy, l.classes.all}
}

// timeless is view, for points that have their place in the stream behind them.
func (l *Learner) timeless() *Predictor {
	p := l.view()
	if p.model != nil {
		p.moment = p.model.Timeless()
	}
	return p
}

// Predictor copies what answers depend on, which takes about as long as learning a
// few hundred points. It returns nil before the first point.
func (l *Learner) Predictor() *Predictor {
	p := l.view()
	if p.model == nil {
		return nil
	}
	p.model, p.policy, p.classes = p.model.Clone(), new(p.policy.Clone()), slices.Clone(p.classes)
	return p
}

// Predict is [Learner.Predict].
func (p *Predictor) Predict(dst []Answer, xs []Vector) []Answer {
	var batch model.Batch
	var good []Vector
	for part := range slices.Chunk(xs, 4096) {
		from := len(dst)
		good = good[:0]
		for _, x := range part {
			err := p.vectors.check(x)
			if dst = append(dst, Answer{Err: err}); err == nil {
				good = append(good, x)
			}
		}
		batch.Clear()
		results := p.results(&batch, packed.Vectors(good, p.vectors.width))
		for i := from; i < len(dst); i++ {
			if dst[i].Err == nil {
				p.word(&dst[i], &results[0])
				results = results[1:]
			}
		}
	}
	return dst
}

// results adds the vectors of src to batch, and returns their results.
func (p *Predictor) results(batch *model.Batch, src packed.Source) []model.Result {
	if p.model == nil {
		return slices.Repeat([]model.Result{model.NoLabels}, src.Len)
	}
	part := batch.Extend(src.Len, p.model.Space.Dims)
	p.model.Answer(part, src, func(int) model.Moment { return p.moment })
	return part.Results
}

// word puts a result into words, and returns what must be remembered of it.
func (p *Predictor) word(dst *Answer, r *model.Result) given {
	a := p.policy.Answer(r)
	for k, class := range a.Class {
		if class >= 0 {
			dst.Top[k] = Score{Class: p.classes[class].name, Value: a.Chance[k]}
		}
	}
	if dst.Reason = reasons[a.Abstention]; a.Abstention == answer.None {
		dst.Label, dst.Confidence = dst.Top[0].Class, dst.Top[0].Value
	}
	return given{class: a.Class[0], confidence: a.Chance[0], withheld: a.Abstention == answer.Imprecise}
}

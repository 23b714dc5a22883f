package online

import (
	"slices"

	"github.com/wickml/wick/internal/learn/answer"
	"github.com/wickml/wick/internal/learn/features"
	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/math/packed"
)

// Predictor answers as a learner did at one moment, and is safe to use while that
// learner changes.
type Predictor struct {
	vectors   vectorRule
	schema    *features.Schema
	learnNote bool
	model     *model.Model // nil before the first point
	moment    model.Moment
	policy    *answer.Policy
	classes   []class
}

// view returns a predictor for the next point that shares the learner's memory.
func (l *Learner) view() *Predictor {
	t := l.trainer
	return &Predictor{l.vectorRule(), &l.schema, l.config.LearnNote, t.Model, t.Next(l.window.next), &t.Policy, l.classes.all}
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
	p.schema = new(p.schema.Clone())
	return p
}

// Predict is [Learner.Predict].
func (p *Predictor) Predict(dst []Answer, xs []Vector) []Answer {
	return p.predict(dst, len(xs), func(i int) Point { return Point{X: xs[i]} })
}

// PredictPoints is [Learner.PredictPoints].
func (p *Predictor) PredictPoints(dst []Answer, points []Point) []Answer {
	return p.predict(dst, len(points), func(i int) Point { return points[i] })
}

func (p *Predictor) predict(dst []Answer, n int, point func(i int) Point) []Answer {
	const step = 4096
	var batch model.Batch
	var match features.Match
	var xs []Vector // of the good points: each has a vector or a row
	var rows []packed.Row
	plain := p.model == nil || p.model.Features.IsPlain()
	for first := 0; first < n; first += step {
		from := len(dst)
		xs, rows = xs[:0], rows[:0]
		for i := first; i < min(first+step, n); i++ {
			var a Answer
			var row packed.Row
			q := point(i)
			if plain && q.isBare(p.schema, p.learnNote) {
				a.Err = p.vectors.check(q.X)
			} else if a.Err = match.Set(p.schema, q.values(), p.learnNote); a.Err == nil {
				row, a.Warning = match.AppendRow(nil), match.Warning()
			}
			if dst = append(dst, a); a.Err == nil {
				xs, rows = append(xs, q.X), append(rows, row)
			}
		}
		src := p.vectorsOf(rows)
		encode := src.Fill
		src.Fill = func(dst []float32, i int) {
			if rows[i] == nil {
				xs[i].CopyTo(dst)
			} else {
				encode(dst, i)
			}
		}
		batch.Clear()
		results := p.results(&batch, src)
		for i := from; i < len(dst); i++ {
			if dst[i].Err == nil {
				p.word(&dst[i], &results[0])
				results = results[1:]
			}
		}
	}
	return dst
}

// answerRows answers rows of the model's own.
func (p *Predictor) answerRows(rows ...packed.Row) []Answer {
	answers := make([]Answer, len(rows))
	for i, r := range p.results(new(model.Batch), p.vectorsOf(rows)) {
		p.word(&answers[i], &r)
	}
	return answers
}

// results adds the vectors of src to batch, and returns their results.
func (p *Predictor) results(batch *model.Batch, src packed.Source) []model.Result {
	if p.model == nil {
		return slices.Repeat([]model.Result{model.NoLabels}, src.Len)
	}
	part := batch.Extend(src.Len, p.model.Space.Dims)
	p.model.Answer(part, p.moment.Task(src))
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
	if a.Class[0] < 0 {
		return given{class: noClass}
	}
	return given{class: a.Class[0], confidence: a.Chance[0], share: r.Share[0], withheld: a.Abstention == answer.Imprecise}
}

package online

import (
	"slices"

	"github.com/wickml/wick/internal/learn/model"
	"github.com/wickml/wick/internal/math/packed"
)

// Predict appends the answer for each vector to dst, and learns nothing.
func (l *Learner) Predict(dst []Answer, xs []Vector) []Answer {
	var batch model.Batch
	var good []Vector
	for part := range slices.Chunk(xs, 4096) {
		from := len(dst)
		good = good[:0]
		for _, x := range part {
			err := l.checkVector(x)
			if dst = append(dst, Answer{Err: err}); err == nil {
				good = append(good, x)
			}
		}
		batch.Clear()
		results := l.answer(&batch, packed.Vectors(good, l.width))
		for i := from; i < len(dst); i++ {
			if dst[i].Err == nil {
				l.word(&dst[i], &results[0])
				results = results[1:]
			}
		}
	}
	return dst
}

// answer adds the vectors of src to batch, and returns their results.
func (l *Learner) answer(batch *model.Batch, src packed.Source) []model.Result {
	if l.model == nil {
		return slices.Repeat([]model.Result{{Class: [3]int32{-1, -1, -1}, Doubt: model.NoLabels}}, src.Len)
	}
	part := batch.Extend(src.Len, l.model.Space.Dims)
	l.model.Answer(part, src, l.scorer())
	return part.Results
}

// word puts a result into words, and returns what must be remembered of it.
func (l *Learner) word(a *Answer, r *model.Result) given {
	switch {
	case r.Doubt == model.NoLabels || r.Class[0] < 0:
		a.Reason = ReasonNoLabels
	case r.Doubt == model.Far || l.strange(r):
		a.Reason = ReasonFar
	case r.Doubt == model.Unreached:
		a.Reason = ReasonUnreached
	default:
		for k, column := range r.Class {
			if column >= 0 {
				a.Top[k] = Score{Class: l.classes.inColumn(column).name, Value: r.Chance[k]}
			}
		}
		g := given{class: l.classes.columns[r.Class[0]], confidence: r.Chance[0]}
		if g.withheld = r.Chance[0] < l.precision.threshold; g.withheld {
			a.Reason = ReasonImprecise
		} else {
			a.Label, a.Confidence = a.Top[0].Class, a.Top[0].Value
		}
		return g
	}
	return given{class: noClass}
}

// strange reports whether a point is of another kind than the data that the
// space was fitted to, and labels have not shown that its class has such points.
func (l *Learner) strange(r *model.Result) bool {
	return r.Oddness > 1 && l.classes.inColumn(r.Class[0]).strangers < 1.5
}

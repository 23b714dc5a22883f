package service

import (
	"github.com/cespare/xxhash/v2"

	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
)

// wholeAnswers is how many answers to callers are surely remembered whole. Of
// older ones the learner has the class and the confidence.
const wholeAnswers = 2048

// lateAnswer is the warning on an answer that stands in for a first one.
const lateAnswer = "the first answer is no longer kept; this is the present one"

// firstAnswers are the newest answers to callers, by a hash of the point's id. Every copy of
// the model keeps them, so that a caller whose leader died gets the same from the next.
type firstAnswers struct{ newer, older map[uint64]stream.Prediction }

func (f *firstAnswers) keep(id string, a *online.Answer) {
	if f.newer == nil || len(f.newer) == wholeAnswers {
		clear(f.older)
		if f.newer, f.older = f.older, f.newer; f.newer == nil {
			f.newer = make(map[uint64]stream.Prediction)
		}
	}
	f.newer[xxhash.Sum64String(id)] = prediction("", a)
}

func (f *firstAnswers) forget(id string) {
	delete(f.newer, xxhash.Sum64String(id))
	delete(f.older, xxhash.Sum64String(id))
}

// firstAnswer returns the answer that a duplicate got when it first came.
func (m *model) firstAnswer(p *stream.Point) *stream.Prediction {
	key := xxhash.Sum64String(p.ID)
	first, whole := m.firsts.newer[key]
	if !whole {
		first, whole = m.firsts.older[key]
	}
	if first.ID = p.ID; whole {
		return &first
	}
	a, kept := m.learner.FirstAnswer(p.ID)
	if !kept {
		a = m.learner.PredictPoints(nil, []online.Point{point(p)})[0]
		a.Warning = lateAnswer
	}
	return new(prediction(p.ID, &a))
}

package service

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/wickml/wick/online"
	"github.com/wickml/wick/online/modelfile"
	"github.com/wickml/wick/stream"
)

// askedLately is how long after a predict the model keeps a frozen copy.
const askedLately = time.Minute

// predictor is what a predict needs of the model.
type predictor struct {
	predict  func(dst []online.Answer, points []online.Point) []online.Answer
	embedder string
	seq      uint64
}

// freeze makes a copy that answers predict while the model is locked for a long
// change. The end of a block, a step and a control each discard it.
func (m *model) freeze() {
	if m.frozen.Load() == nil && time.Now().UnixNano()-m.asked.Load() < int64(askedLately) {
		if p := m.learner.Predictor(); p != nil {
			m.frozen.Store(&predictor{p.PredictPoints, m.Settings.Embedder, m.at.Seq})
		}
	}
}

// ask runs f on the model, or on its frozen copy if the model is changing.
func (m *model) ask(f func(predictor)) {
	if !m.mu.TryRLock() {
		if frozen := m.frozen.Load(); frozen != nil {
			f(*frozen)
			return
		}
		m.mu.RLock()
	}
	defer m.mu.RUnlock()
	f(predictor{m.learner.PredictPoints, m.Settings.Embedder, m.at.Seq})
}

// scratch is the memory that one request with points needs.
type scratch struct {
	decoder stream.Decoder
	points  []stream.Point
	good    []online.Point
	answers []online.Answer
	reply   stream.PredictReply
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (s *scratch) decode(body []byte) (err error) {
	s.decoder.Reset()
	s.points, err = s.decoder.Points(s.points[:0], body)
	return err
}

// answer sets the reply to the answers for the points, and returns how many are refused.
func (s *scratch) answer(a predictor, points []stream.Point) (refused int) {
	s.good = s.good[:0]
	for i := range points {
		if p := &points[i]; admit(p, a.embedder) {
			s.good = append(s.good, point(p))
		}
	}
	s.answers, s.reply = a.predict(s.answers[:0], s.good), stream.PredictReply{Seq: a.seq, Predictions: slices.Grow(s.reply.Predictions[:0], len(points))}
	answers := s.answers
	for i := range points {
		answer := online.Answer{Err: points[i].Err}
		if answer.Err == nil {
			answer, answers = answers[0], answers[1:]
		}
		if answer.Err != nil {
			refused++
		}
		s.reply.Predictions = append(s.reply.Predictions, prediction(points[i].ID, &answer))
	}
	return refused
}

// Offline answers as a running model would, from its file.
type Offline struct{ *modelfile.Model }

// Predict is [stream.Client.Predict], but never fails as a whole. It is safe for concurrent use.
func (o Offline) Predict(_ context.Context, points ...stream.Point) ([]stream.Prediction, error) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.answer(predictor{predict: o.Learner.PredictPoints, embedder: o.Embedder}, points)
	return slices.Clone(s.reply.Predictions), nil
}

// Status tells only what points the model takes.
func (o Offline) Status() stream.Status {
	l := o.Learner.Status()
	return stream.Status{Points: uint64(l.Points), Width: l.Width, Features: l.Features, Columns: l.Columns}
}

func (m *model) predict(_ context.Context, q request) ([]byte, error) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	if err := s.decode(q.body); err != nil {
		return nil, err
	}
	m.asked.Store(q.came.UnixNano())
	var refused int
	m.ask(func(a predictor) { refused = s.answer(a, s.points) })
	if refused > 0 && refused == len(s.points) {
		return nil, errors.New(s.reply.Predictions[0].Error)
	}
	return stream.AppendPredictReply(make([]byte, 0, 160*len(s.points)), q.encoding, &s.reply), nil
}

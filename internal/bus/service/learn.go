package service

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/wickml/wick/internal/bus/marks"
	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
)

// maxRun is the most entries learned under one lock.
const maxRun = 4096

// learn applies a run of the entries, and returns how many: at least one. Their
// results are appended to out, unless that is nil. A rollback is only passed
// over, because the leader makes it a step.
func (m *model) learn(out *[]result, entries []entry) int {
	entries = entries[:min(len(entries), maxRun)]
	votes := func(e *entry) bool { return e.topic == stream.TopicPoints && m.votes(&e.point) }
	alone := entries[0].topic == stream.TopicControl || votes(&entries[0])
	for i := 1; i < len(entries); i++ {
		if alone || entries[i].topic != entries[0].topic || votes(&entries[i]) {
			entries = entries[:i]
			break
		}
	}
	if entries[0].topic == stream.TopicPoints {
		m.freeze()
	}
	m.change(func() {
		switch e := &entries[0]; e.topic {
		case stream.TopicPoints:
			m.learnPoints(out, entries)
		case stream.TopicLabels:
			m.learnLabels(out, entries)
		case stream.TopicControl:
			m.pass(out, e, nil, &extras{control: m.control(e)})
		default:
			for i := range entries {
				m.pass(out, &entries[i], nil, nil)
			}
		}
	})
	return len(entries)
}

// admit reports whether a point may go to the learner. If not, its Err says why.
func admit(p *stream.Point, embedder string) bool {
	if p.Err == nil && len(p.Embedder) > online.MaxLabelLength {
		p.Err = fmt.Errorf("the embedder is %d bytes long; the limit is %d", len(p.Embedder), online.MaxLabelLength)
	}
	if p.Err == nil {
		p.Err = p.CheckEmbedder(embedder)
	}
	return p.Err == nil
}

func (m *model) learnPoints(out *[]result, entries []entry) {
	var displaced *displacement
	votes := m.votes(&entries[0].point)
	if votes {
		defer m.frozen.Store(nil)
		displaced = m.contest(&entries[0])
	}
	m.points = m.points[:0]
	for i := range entries {
		if p := &entries[i].point; admit(p, m.Settings.Embedder) {
			m.points = append(m.points, point(p))
			m.points[len(m.points)-1].Via = entries[i].via
		}
	}
	if len(m.points) >= m.learner.BlockLeft() {
		defer m.frozen.Store(nil)
	}
	m.answers = m.learner.Learn(m.answers[:0], m.points)
	clear(m.points)
	answers := m.answers
	for i := range entries {
		e := &entries[i]
		if e.point.Err != nil {
			m.pass(out, e, nil, m.outcome(e, &online.Answer{Err: e.point.Err}))
			continue
		}
		answer := &answers[0]
		answers = answers[1:]
		more := m.outcome(e, answer)
		switch {
		case e.call == "":
		case answer.Err == nil:
			m.firsts.keep(e.point.ID, answer)
		case out != nil && errors.Is(answer.Err, online.ErrDuplicate):
			more.first = m.firstAnswer(&e.point)
		}
		if answer.Err != nil {
			answer = nil
		} else if votes {
			m.countVote(place(e), e.point.Embedder)
		}
		if displaced != nil {
			more = cmp.Or(more, new(extras))
			more.displaced = displaced
		}
		m.pass(out, e, answer, more)
	}
}

func (m *model) control(e *entry) *stream.ControlOutcome {
	m.frozen.Store(nil)
	c := e.control
	outcome := &stream.ControlOutcome{Seq: e.seq, Op: c.Op}
	var err error
	switch {
	case c.Err != nil:
		err = c.Err
	case c.Op == stream.OpWithdraw:
		outcome.Count = m.learner.Withdraw(c.Source)
	case c.Op == stream.OpConfirm:
		err = m.learner.SetConfirmed(c.ID, !c.Undo, c.If)
	case c.Op == stream.OpSkip:
		err = m.learner.Skip(c.ID, !c.Undo)
	case c.Op == stream.OpOffer:
		m.learner.Offer(c.IDs, e.via.Time)
		return nil
	case c.Op == stream.OpRename:
		err = m.learner.Rename(c.From, c.To)
	case c.Op == stream.OpErase:
		err = m.learner.Erase(c.ID)
		m.firsts.forget(c.ID)
	case c.Op == stream.OpSet:
		err = m.learner.SetPrecision(*c.Precision)
	case c.Op != stream.OpRollback:
		err = errors.ErrUnsupported
	}
	if err != nil {
		outcome.Error = err.Error()
	}
	return outcome
}

// pass moves the model's position over an entry, and records its result.
func (m *model) pass(out *[]result, e *entry, answer *online.Answer, more *extras) {
	if m.at.Position = e.after(); e.last() {
		m.at.Time, m.at.Read = e.time, m.at.Read+int64(e.size)
		m.Marks.End(e.header.Get(marks.Header))
	}
	if answer != nil {
		m.at.Digest = digest(m.at.Digest, answer)
	}
	if out != nil {
		*out = append(*out, result{at: m.at, extras: more})
		if answer != nil {
			(*out)[len(*out)-1].prediction = prediction(e.point.ID, answer)
		}
	}
}

// digest folds an answer into a hash.
func digest(hash uint32, a *online.Answer) uint32 {
	for i := range len(a.Label) {
		hash = fold(hash, uint32(a.Label[i]))
	}
	return fold(hash, math.Float32bits(a.Confidence))
}

// fold is one-to-one in the hash, so a difference never fades.
func fold(hash, word uint32) uint32 { return (hash^word)*16777619 + 1 }

package service

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wickml/wick/online"
	"github.com/wickml/wick/stream"
)

// quorum is how many points fix a width or an embedder that was not declared.
// Until then, more points of another kind displace them.
const quorum = 10

// provisional is what a model keeps while its width or embedder may still change.
type provisional struct {
	First []stream.Rejection `json:"first,omitempty"` // where its points came, while they are fewer than a quorum
	Named []stream.Rejection `json:"named,omitempty"` // likewise those that named its embedder
	Held  []heldPoint        `json:"held,omitempty"`  // the last that were rejected for their kind
}

type heldPoint struct {
	Place    stream.Rejection `json:"place"`
	Width    int              `json:"width"`
	Embedder string           `json:"embedder,omitempty"`
	Message  []byte           `json:"message"` // the point, as on the wire
}

// displacement is what a change of kind adds to the feed.
type displacement struct {
	dropped []stream.Rejection
	learned []stream.Prediction // of points that were rejected before
}

func (p provisional) clone() provisional {
	return provisional{slices.Clone(p.First), slices.Clone(p.Named), slices.Clone(p.Held)}
}

func (m *model) widthOpen() bool    { return m.Settings.Width == 0 && m.learner.Points() < quorum }
func (m *model) embedderOpen() bool { return m.Settings.Embedder == "" || len(m.Provisional.Named) > 0 }

// votes reports whether a point bears on the width or the embedder. It must then be learned alone.
func (m *model) votes(p *stream.Point) bool {
	return m.widthOpen() || p.Embedder != "" && m.embedderOpen()
}

func place(e *entry) stream.Rejection {
	return stream.Rejection{Seq: e.seq, Index: e.index, ID: strings.Clone(e.point.ID)}
}

// countVote notes a point that has been learned.
func (m *model) countVote(at stream.Rejection, embedder string) {
	p := &m.Provisional
	if p.First = append(p.First, at); !m.widthOpen() {
		p.First = nil
	}
	if embedder != "" && m.embedderOpen() {
		if m.Settings.Embedder, p.Named = strings.Clone(embedder), append(p.Named, at); len(p.Named) == quorum {
			p.Named = nil
		}
	}
	if p.First == nil && p.Named == nil {
		p.Held = nil
	}
}

// contest lets a point of another kind displace the model's, if it has more like it:
// those that were held, and those that follow it in its message. Otherwise it is held.
func (m *model) contest(e *entry) *displacement {
	p, pr := &e.point, &m.Provisional
	otherWidth := m.learner.Points() > 0 && p.X.Len() != m.learner.Status().Width && m.learner.PredictPoints(nil, []online.Point{point(p)})[0].Err != nil
	otherName := p.CheckEmbedder(m.Settings.Embedder) != nil
	if !otherWidth && !otherName || otherWidth && !m.widthOpen() || otherName && !m.embedderOpen() || !m.suitsANewModel(p) {
		return nil
	}
	other := func(h heldPoint) bool { return h.Width != p.X.Len() || h.Embedder != p.Embedder }
	allies := slices.DeleteFunc(slices.Clone(pr.Held), other)
	losers, count := pr.Named, len(pr.Named)
	if otherWidth {
		losers, count = pr.First, m.learner.Points()
	}
	if len(allies)+e.alike <= count {
		h := heldPoint{place(e), p.X.Len(), strings.Clone(p.Embedder), stream.AppendPoints(nil, stream.MsgPack, []stream.Point{*p})}
		pr.Held = append(pr.Held[max(0, len(pr.Held)-2*quorum):], h)
		return nil
	}

	d, all := new(displacement), count == m.learner.Points()
	for _, r := range losers {
		r.Error = fmt.Sprintf("dropped after all: more points have come with %d values and the embedder %q", p.X.Len(), p.Embedder)
		if d.dropped = append(d.dropped, r); !all {
			_ = m.learner.Erase(r.ID) // it fails only if the point has gone already
		}
	}
	if m.Rejected += uint64(count); all {
		m.learner.Reset()
		m.Snapshots, pr.First = nil, nil
	}
	if m.embedderOpen() {
		m.Settings.Embedder, pr.Named = "", nil
	}
	pr.Held = slices.DeleteFunc(pr.Held, func(h heldPoint) bool { return !other(h) })
	for _, h := range allies {
		points, _ := new(stream.Decoder).Points(nil, h.Message) // it was encoded here
		if a := m.learner.Learn(nil, convert(points, func(p stream.Point) online.Point { return point(&p) })); len(a) == 1 && a[0].Err == nil {
			m.countVote(h.Place, h.Embedder)
			d.learned = append(d.learned, prediction(h.Place.ID, &a[0]))
		}
	}
	return d
}

// suitsANewModel reports whether only its kind is wrong with a point.
func (m *model) suitsANewModel(p *stream.Point) bool {
	config := m.Settings.Config
	config.Window = 1
	fresh, err := online.New(config)
	return err == nil && admit(p, "") && fresh.Learn(nil, []online.Point{point(p)})[0].Err == nil
}

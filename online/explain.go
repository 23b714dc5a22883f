package online

import (
	"cmp"
	"slices"

	"github.com/wickml/wick/internal/learn/features"
	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

// Explanation is an answer, and the labelled points nearest to its point.
type Explanation struct {
	Answer    Answer
	Neighbors []Neighbor // nearest first
	Causes    []Cause    // among its named values and words, weightiest first
}

// Explain answers x, and says which labels lie behind the answer.
func (l *Learner) Explain(x Vector) (Explanation, error) { return l.ExplainPoint(Point{X: x}) }

// ExplainPoint is Explain for a point of any kind. It reads only its values.
func (l *Learner) ExplainPoint(point Point) (Explanation, error) {
	p := l.view()
	e := Explanation{Answer: p.PredictPoints(nil, []Point{point})[0]}
	var m features.Match
	if err := cmp.Or(e.Answer.Err, m.Set(p.schema, point.values(), p.learnNote)); err != nil || p.model == nil {
		return e, err
	}
	row := m.AppendRow(nil)
	e.Neighbors = l.neighbors(p.vectorsOf([]packed.Row{row}), nil)[0]
	if top := e.Answer.Top[0]; top.Class != "" {
		e.Causes = p.causes(row, top)
	}
	return e, nil
}

const causesShown = 8

// causes answers a row without each of its values in turn, and returns those whose loss
// most lowers the odds of its class.
func (p *Predictor) causes(row packed.Row, top Score) []Cause {
	rows, causes := p.schema.Omissions(p.model.Features, row)
	logOdds := func(chance float32) float32 { return num.Log((chance + 1e-4) / (1 - chance + 1e-4)) }
	for i, a := range p.answerRows(rows...) {
		chance := a.Top[len(a.Top)-1].Value // at most
		if k := slices.IndexFunc(a.Top[:], func(s Score) bool { return s.Class == top.Class }); k >= 0 {
			chance = a.Top[k].Value
		}
		causes[i].Weight = logOdds(top.Value) - logOdds(chance)
	}
	causes = slices.DeleteFunc(causes, func(c Cause) bool { return c.Weight < 0.01 })
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(b.Weight, a.Weight) })
	return causes[:min(len(causes), causesShown)]
}

const neighborsShown = 5

// neighbors returns the labelled points nearest to each vector of src. If the
// vectors are those of labels, given in own, none is its own neighbour.
func (l *Learner) neighbors(src packed.Source, own []*label) [][]Neighbor {
	all := make([][]Neighbor, src.Len)
	var labels []*label
	var points vec.Matrix
	for _, k := range l.labels.all {
		if !k.dead {
			labels = append(labels, k)
			points.Append(k.Point)
		}
	}
	if len(labels) == 0 {
		return all
	}
	const fan = neighborsShown + 1
	near := make([]knn.Neighbor, src.Len*fan)
	knn.New(points).Nearest(near, l.trainer.Model.Space.EmbedAll(src), fan)
	for i := range all {
		for _, n := range near[i*fan:][:fan] {
			if n.Index >= 0 && len(all[i]) < neighborsShown && (own == nil || own[i] != labels[n.Index]) {
				k := labels[n.Index]
				all[i] = append(all[i], Neighbor{ID: k.id, Label: l.classes.name(k.Class), Note: l.noteOf(k.note, k.Row), Distance: num.Sqrt(n.Dist)})
			}
		}
	}
	return all
}

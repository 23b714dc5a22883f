package online

import (
	"github.com/wickml/wick/internal/math/knn"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

// Explanation is an answer, and the labelled points nearest to its point.
type Explanation struct {
	Answer    Answer
	Neighbors []Neighbor // nearest first
}

// Explain answers x, and says which labels lie behind the answer.
func (l *Learner) Explain(x Vector) (Explanation, error) {
	e := Explanation{Answer: l.Predict(nil, []Vector{x})[0]}
	if e.Answer.Err != nil {
		return Explanation{}, e.Answer.Err
	}
	e.Neighbors = l.neighbors(packed.Vectors([]Vector{x}, l.width), nil)[0]
	return e, nil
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
				all[i] = append(all[i], Neighbor{ID: k.id, Label: l.classes.name(k.Class), Note: k.note, Distance: num.Sqrt(n.Dist)})
			}
		}
	}
	return all
}

package model

import (
	"context"

	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/learn/mlp"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// Lesson is the unlabelled data that a network is taught on.
type Lesson struct {
	Points  vec.Matrix
	Logits  vec.Matrix // what the model makes of Points
	Links   []diffuse.Link
	Second  vec.Matrix // a second opinion on each node's shares; may be empty
	Spacing float32    // the usual squared distance from a point to a node not its own
	Steps   int
	Seed    uint64
}

// Teach trains a network on the model's answers and the labels, and adds it to the
// evidence unless it fails to learn them.
func (t *Tuner) Teach(ctx context.Context, lesson Lesson) error {
	m := t.model
	// Where classes overlap, a network that follows its own lead goes astray.
	overlap := m.overlap()
	taught := mlp.Lesson{
		OwnSay: 0.85 - 0.25*overlap,
		Points: lesson.Points, Teacher: m.withSecond(lesson), Classes: m.Classes,
		// Labels need less blurring than guesses do.
		Noise: (1 - 0.3*min(1, float32(len(t.labels))/float32(lesson.Points.Rows))) * num.Sqrt(lesson.Spacing),
		Steps: lesson.Steps, Seed: lesson.Seed,
	}
	// With labels to spare, some are kept from the network to weigh it by.
	var kept []int
	stride := max(10, len(t.labels)/1536)
	for i, l := range t.labels {
		if len(t.labels) >= 1000 && i%stride == 0 && t.sizes.count[l.Class] >= fewestToJudge {
			kept = append(kept, i)
		} else {
			taught.Labelled.Append(l.Point)
			taught.Class, taught.Weight = append(taught.Class, l.Class), append(taught.Weight, l.Mass())
		}
	}
	net, err := mlp.Train(ctx, taught)
	if err != nil {
		return err
	}

	rows := num.Spread(lesson.Points.Rows, 1024)
	probe := &evidence{bias: m.bias, labels: make([]*Label, len(rows))}
	probe.scores[Graph] = vec.Select(lesson.Logits, rows)
	probe.scores[Network] = netLogits(net, vec.Select(lesson.Points, rows))
	if !vec.Finite(probe.scores[Network].Data) || len(kept) == 0 && probe.disputed() > 0.02+m.Error/8 {
		return nil
	}
	// A forest that has won the labels' trust knows what the network cannot see.
	say := (0.65 - 0.3*overlap) * (1 - m.Full[Trees]/(m.Full[Trees]+m.Full[Graph]+m.Full[Kernel]+1e-6))
	// The teacher's doubt is known from held-out labels, but for the few errors that
	// pass for wrong labels. Where classes lie apart, the network mends a part of it.
	doubt := (probe.meanDoubt(Weights{Graph: 1})+min(m.Noise, usualNoise))*(0.6+0.4*overlap) + 0.025*overlap
	mix := probe.scaledTo(Weights{Graph: 1 - say, Network: say}, doubt)
	if len(kept) > 0 {
		e := t.all(kept)
		held := &evidence{bias: m.bias, labels: e.labels}
		e.logits(&held.scores[Graph], m.Full)
		var points vec.Matrix
		for _, l := range e.labels {
			points.Append(l.Point)
		}
		held.scores[Network] = netLogits(net, points)
		fit := held.fit(mix, Weights{Graph: 0.3, Network: 0.3}, m.Noise)
		mix, m.Error = fit.weights, fit.errors
	}
	vec.Scale(m.Full[:], mix[Graph])
	m.Net, m.Full[Network] = net, mix[Network]
	return nil
}

// withSecond returns the lesson's logits, with the second opinion given a third of
// the graph's say.
func (m *Model) withSecond(lesson Lesson) vec.Matrix {
	if lesson.Second.Rows == 0 {
		return lesson.Logits
	}
	logits, change := lesson.Logits.Clone(), lesson.Second.Clone()
	vec.Axpy(change.Data, -1, m.shares.Data)
	vec.Scale(change.Data, m.Full[Graph]/3)
	for i := range lesson.Links {
		lesson.Links[i].Mix(logits.Row(i), change)
	}
	return logits
}

func netLogits(net *mlp.Net, points vec.Matrix) vec.Matrix {
	all := vec.NewMatrix(points.Rows, net.Columns())
	var logits, hidden vec.Matrix
	for from := 0; from < points.Rows; from += tile {
		net.Logits(&logits, points.Slice(from, min(from+tile, points.Rows)), &hidden)
		copy(all.Data[from*all.Cols:], logits.Data)
	}
	return all
}

// disputed returns the share of the teacher's sure answers that the network gives
// otherwise. Here and below, the teacher's logits stand in the graph's place.
func (e *evidence) disputed() float32 {
	var sure, other float32
	best, leads := make([]int32, len(e.labels)), make([]float32, len(e.labels))
	vec.Leaders(best, leads, e.scores[Graph])
	for i, lead := range leads {
		if lead > 3 {
			sure++
			if num.ArgMax(e.scores[Network].Row(i)[:len(e.bias)]) != int(best[i]) {
				other++
			}
		}
	}
	return other / max(sure, 1)
}

// meanDoubt returns the mean chance that the weights leave to the other classes.
func (e *evidence) meanDoubt(w Weights) (doubt float32) {
	var chances vec.Matrix
	e.chances(&chances, w)
	for i := range chances.Rows {
		doubt += (1 - vec.Max(chances.Row(i))) / float32(chances.Rows)
	}
	return doubt
}

// scaledTo returns the multiple of w whose mean doubt is the given one.
func (e *evidence) scaledTo(w Weights, doubt float32) Weights {
	for step := float32(3); step > 1.02; step = num.Sqrt(step) {
		if e.meanDoubt(w) > doubt {
			vec.Scale(w[:], step)
		} else {
			vec.Scale(w[:], 1/step)
		}
	}
	return w
}

package model

import (
	"context"

	"github.com/wickml/wick/internal/knob"
	"github.com/wickml/wick/internal/mlp"
	"github.com/wickml/wick/internal/num"
	"github.com/wickml/wick/internal/space"
	"github.com/wickml/wick/internal/vec"
)

// Lesson is the unlabelled data that a network is taught on.
type Lesson struct {
	Points  vec.Matrix
	Logits  vec.Matrix // what the model makes of Points
	Spacing float32    // the usual squared distance from a point to a node not its own
	Steps   int
	Seed    uint64
}

// Teach trains a network on the model's answers and the labels, and adds it to the
// evidence unless it fails to learn them.
func (t *Tuner) Teach(ctx context.Context, lesson Lesson) error {
	m := t.model
	taught := mlp.Lesson{
		Points: lesson.Points, Teacher: lesson.Logits, Classes: m.Classes,
		Noise:  knob.F("noise", 0.9) * num.Sqrt(lesson.Spacing),
		Hidden: int(knob.F("hidden", 256)), Steps: lesson.Steps, Seed: lesson.Seed,
	}
	// With labels to spare, some are kept from the network to weigh it by.
	var kept []int
	stride := max(10, len(t.labels)/1536)
	for i, l := range t.labels {
		if len(t.labels) >= 2000 && i%stride == 0 && t.sizes.count[l.Class] > 20 {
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

	n := min(lesson.Points.Rows, 2048)
	probe := &evidence{mask: m.mask, labels: make([]*Label, n)}
	probe.scores[Graph] = lesson.Logits.Slice(0, n)
	probe.scores[Network] = netLogits(net, lesson.Points.Slice(0, n))
	if !vec.Finite(probe.scores[Network].Data) || probe.disputed() > 0.02 {
		return nil
	}
	// A forest that has won the labels' trust knows what the network cannot see.
	say := knob.F("say", 0.6) * (1 - m.Full[Trees]/(m.Full[Trees]+m.Full[Graph]+m.Full[Kernel]+1e-6))
	mix := probe.asSureAsTeacher(Weights{Graph: 1 - say, Network: say})
	if len(kept) > 0 {
		e := t.all(kept)
		held := &evidence{mask: m.mask, labels: e.labels}
		e.logits(&held.scores[Graph], m.Full)
		var points vec.Matrix
		for _, l := range e.labels {
			points.Append(l.Point)
		}
		held.scores[Network] = netLogits(net, points)
		fit := held.fit(mix, Weights{Graph: 0.15, Network: 0.15}, m.Noise)
		mix, m.Error = fit.weights, fit.errors
	}
	vec.Scale(m.Full[:], mix[Graph])
	m.Net, m.Full[Network] = net, mix[Network]
	return nil
}

func netLogits(net *mlp.Net, points vec.Matrix) vec.Matrix {
	all := vec.NewMatrix(points.Rows, net.Columns())
	var logits, hidden vec.Matrix
	for from := 0; from < points.Rows; from += space.Tile {
		net.Logits(&logits, points.Slice(from, min(from+space.Tile, points.Rows)), &hidden)
		copy(all.Data[from*all.Cols:], logits.Data)
	}
	return all
}

// disputed returns the share of the teacher's sure answers that the network gives
// otherwise. Here and below, the teacher's logits stand in the graph's place.
func (e *evidence) disputed() float32 {
	var sure, other float32
	for i := range e.labels {
		if best, lead := num.Leader(e.scores[Graph].Row(i)[:len(e.mask)]); lead > 3 {
			sure++
			if num.ArgMax(e.scores[Network].Row(i)[:len(e.mask)]) != best {
				other++
			}
		}
	}
	return other / max(sure, 1)
}

// asSureAsTeacher scales w so that its mean confidence is the teacher's, which
// held-out labels have set.
func (e *evidence) asSureAsTeacher(w Weights) Weights {
	var chances vec.Matrix
	doubt := func(w Weights) (sum float32) {
		e.chances(&chances, w)
		for i := range chances.Rows {
			sum += 1 - vec.Max(chances.Row(i))
		}
		return sum
	}
	target := doubt(Weights{Graph: 1})
	for step := float32(0.5); step > 0.02; step /= 2 {
		if doubt(w) > target {
			vec.Scale(w[:], 1+step)
		} else {
			vec.Scale(w[:], 1/(1+step))
		}
	}
	return w
}

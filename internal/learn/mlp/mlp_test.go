package mlp

import (
	"testing"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
	"github.com/wickml/wick/internal/testkit/synth"
)

func TestTheNetworkMendsATeacherThatCutsThroughAGroup(t *testing.T) {
	// The groups lie at -3 and 3 in the first feature. The teacher divides them at 2.
	d := synth.Blobs(4000, [][]float32{{-3, 0, 0, 0}, {3, 0, 0, 0}}, 1, 1)
	lesson := Lesson{
		Points: d.X, Teacher: vec.NewMatrix(4000, 16), Classes: 2, Noise: 1.5, SelfTeaching: 0.85, Steps: 600, Seed: 1,
		Labelled: vec.Matrix{Rows: 2, Cols: 4, Data: []float32{-3, 0, 0, 0, 3, 0, 0, 0}}, Class: []int32{0, 1}, Weight: []float32{1, 1},
	}
	for i := range 4000 {
		lesson.Teacher.Row(i)[1] = (d.X.Row(i)[0] - 2) / 2
	}
	num.Pad(lesson.Teacher, lesson.Classes)
	net, err := Train(t.Context(), lesson)
	if err != nil {
		t.Fatal(err)
	}
	var logits vec.Matrix
	net.Logits(&logits, d.X, new(vec.Matrix))
	errors := func(logits vec.Matrix) (n int) {
		for i, label := range d.Labels {
			if num.ArgMax(logits.Row(i)[:2]) != int(label[0]-'0') {
				n++
			}
		}
		return n
	}
	if got, teacher := errors(logits), errors(lesson.Teacher); got > teacher/3 {
		t.Errorf("the network makes %d errors, and its teacher %d", got, teacher)
	}
}

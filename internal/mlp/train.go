package mlp

import (
	"context"
	"math/rand/v2"

	"github.com/wickml/wick/internal/knob"
	"github.com/wickml/wick/internal/num"
	"github.com/wickml/wick/internal/vec"
)

var (
	batchSize = int(knob.F("bs", 128))
	rate      = knob.F("lr", 0.2)
	momentum  = knob.F("mom", 0.9)
	decay     = knob.F("wd", 1e-4)
	warmUp    = knob.F("warm", 0.1)
	hardPart  = knob.F("hardpart", 0.25)
	hardShare = knob.F("hardshare", 0.2)
)

// Lesson is what a network learns from.
type Lesson struct {
	Points  vec.Matrix // unlabelled
	Teacher vec.Matrix // logits for Points; its columns are Classes, padded
	Classes int

	Labelled vec.Matrix
	Class    []int32
	Weight   []float32

	Noise  float32 // the length of the random shift that each input gets
	OwnSay float32 // the network's share in its own targets, once it has warmed up
	Hidden int
	Steps  int
	Seed   uint64
}

// Train fits a network by stochastic gradient descent with momentum.
//
// Each input is shifted at random, and its target is the class that the teacher
// and the network together give to the point unshifted. That moves boundaries
// out of dense regions, so the network comes to beat its teacher. Labelled
// points keep their labels.
func Train(ctx context.Context, lesson Lesson) (*Net, error) {
	t := newTrainer(lesson)
	for step := range lesson.Steps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		progress := float32(step) / float32(lesson.Steps)
		t.draw(progress > warmUp)
		t.descend(rate * (1 - progress) * min(1, float32(step+1)/16))
	}
	return t.finish(), nil
}

type trainer struct {
	Lesson
	net, velocity *Net
	random        *rand.Rand
	noise         []float32 // a window on it, at a random offset, is one shift
	center, scale []float32 // bring inputs to unit variance, on average
	labelRows     int
	hardRows      int
	hard, easy    []int

	x, hidden, out, back, ones vec.Matrix
	rows                       []int
	targets                    []int32
	weights                    []float32
}

func newTrainer(l Lesson) *trainer {
	dims := l.Points.Cols
	shape := func() *Net {
		return &Net{vec.NewMatrix(dims, l.Hidden), vec.NewMatrix(l.Hidden, l.Teacher.Cols), make([]float32, l.Hidden), make([]float32, l.Teacher.Cols)}
	}
	t := &trainer{
		Lesson: l, net: shape(), velocity: shape(), random: rand.New(rand.NewPCG(l.Seed, 1)),
		noise: make([]float32, 1<<13), center: make([]float32, dims), scale: make([]float32, dims),
		x: vec.NewMatrix(batchSize, dims), ones: vec.NewMatrix(1, batchSize),
		rows: make([]int, batchSize), targets: make([]int32, batchSize), weights: make([]float32, batchSize),
	}
	num.Fill(t.ones.Data, 1)
	// The more labels there are, the more of each batch they fill.
	labelShare := num.Clamp(2*float32(l.Labelled.Rows)/float32(l.Points.Rows), knob.F("lshare", 1./16), 0.9)
	t.labelRows = int(labelShare * float32(batchSize))

	t.sortByLead()

	n := min(l.Points.Rows, 1024)
	for i := range n {
		vec.Axpy(t.center, 1/float32(n), l.Points.Row(i*l.Points.Rows/n))
	}
	var variance float32
	for i := range n {
		variance += vec.SqDist(t.center, l.Points.Row(i*l.Points.Rows/n)) / float32(n*dims)
	}
	num.Fill(t.scale, 1/num.Sqrt(max(variance, 1e-12)))
	for i := range t.noise {
		t.noise[i] = float32(t.random.NormFloat64()) * l.Noise * t.scale[0] / num.Sqrt(float32(dims))
	}
	for i := range t.net.w1.Data {
		t.net.w1.Data[i] = float32(t.random.NormFloat64()) / num.Sqrt(float32(dims))
	}
	for i := range t.net.b1 {
		t.net.b1[i] = float32(t.random.NormFloat64()) / num.Sqrt(float32(dims))
	}
	return t
}

// sortByLead sets apart the points that the teacher is least sure of. Most of
// what there is to learn lies among them.
func (t *trainer) sortByLead() {
	leads := make([]float32, t.Points.Rows)
	var some []float32
	for i := range leads {
		_, leads[i] = num.Leader(t.Teacher.Row(i)[:t.Classes])
		if i%(1+len(leads)/1024) == 0 {
			some = append(some, leads[i])
		}
	}
	low := max(num.Quantile(some, hardPart), knob.F("hardlead", 2))
	for i, lead := range leads {
		if lead <= low {
			t.hard = append(t.hard, i)
		} else {
			t.easy = append(t.easy, i)
		}
	}
	share := float32(len(t.hard)) / float32(len(leads))
	t.hardRows = int((share + hardShare*(1-share)) * float32(batchSize-t.labelRows))
}

// draw fills the batch: labelled rows first, then unlabelled ones.
func (t *trainer) draw(selfTaught bool) {
	for i := range batchSize {
		if i < t.labelRows {
			row := t.random.IntN(t.Labelled.Rows)
			copy(t.x.Row(i), t.Labelled.Row(row))
			t.targets[i], t.weights[i] = t.Class[row], t.Weight[row]
		} else {
			from := t.easy
			if i < t.labelRows+t.hardRows {
				from = t.hard
			}
			t.rows[i], t.weights[i] = from[t.random.IntN(len(from))], 1
			copy(t.x.Row(i), t.Points.Row(t.rows[i]))
		}
		vec.Standardize(t.x.Row(i), t.center, t.scale, 30)
	}
	if selfTaught {
		t.net.Logits(&t.out, t.x.Slice(t.labelRows, t.labelRows+t.hardRows), &t.hidden)
	}
	for i := t.labelRows; i < batchSize; i++ {
		logits := t.Teacher.Row(t.rows[i])[:t.Classes]
		if selfTaught && i < t.labelRows+t.hardRows {
			own := t.out.Row(i - t.labelRows)[:t.Classes]
			vec.Axpy(own, (1-t.OwnSay)/t.OwnSay, logits)
			logits = own
		}
		t.targets[i] = int32(num.ArgMax(logits))
	}
	for i := range batchSize {
		row := t.x.Row(i)
		vec.Axpy(row, 1, t.noise[t.random.IntN(len(t.noise)-len(row)):][:len(row)])
	}
}

// descend takes one step down the cross-entropy of the batch.
func (t *trainer) descend(step float32) {
	t.net.Logits(&t.out, t.x, &t.hidden)
	num.Softmax(t.out, t.Classes)
	for i, target := range t.targets {
		t.out.Row(i)[target]--
		vec.Scale(t.out.Row(i), t.weights[i]/float32(batchSize))
	}
	t.back.Resize(batchSize, t.Hidden)
	vec.Mul(t.back, t.out, t.net.w2.T())
	vec.ReluGrad(t.back.Data, t.hidden.Data)

	net, v := t.net, t.velocity
	vec.MulAddT(v.w1, t.x, t.back)
	vec.MulAddT(v.w2, t.hidden, t.out)
	vec.MulAdd(vec.Matrix{Rows: 1, Cols: len(v.b1), Data: v.b1}, t.ones, t.back)
	vec.MulAdd(vec.Matrix{Rows: 1, Cols: len(v.b2), Data: v.b2}, t.ones, t.out)
	for _, p := range [][2][]float32{{net.w1.Data, v.w1.Data}, {net.w2.Data, v.w2.Data}, {net.b1, v.b1}, {net.b2, v.b2}} {
		vec.Axpy(p[1], decay, p[0])
		vec.Axpy(p[0], -step, p[1])
		vec.Scale(p[1], momentum)
	}
}

// finish folds the scaling of the inputs into the first layer.
func (t *trainer) finish() *Net {
	vec.Scale(t.net.w1.Data, t.scale[0])
	for j, center := range t.center {
		vec.Axpy(t.net.b1, -center, t.net.w1.Row(j))
	}
	return t.net
}

package mlp

import (
	"math/rand/v2"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

const (
	batchSize = 64
	momentum  = 0.9
)

// learner takes gradient steps on its own copy of the network.
type learner struct {
	*course
	net, velocity *Net
	random        *rand.Rand

	x, hidden, out, back, ones vec.Matrix
	teacher                    vec.Matrix
	targets                    [batchSize]int32
	weights, leads             [batchSize]float32
}

func newLearner(c *course, number uint64) *learner {
	dims, columns := c.Points.Cols, c.Teacher.Cols
	zero := func() *Net {
		return &Net{vec.NewMatrix(dims, hiddenUnits), vec.NewMatrix(hiddenUnits, columns), make([]float32, hiddenUnits), make([]float32, columns)}
	}
	l := &learner{
		course: c, net: zero(), velocity: zero(), random: rand.New(rand.NewPCG(c.Seed, number)),
		x: vec.NewMatrix(batchSize, dims), teacher: vec.NewMatrix(batchSize, columns),
		back: vec.NewMatrix(batchSize, hiddenUnits), ones: vec.NewMatrix(1, batchSize),
	}
	num.Fill(l.ones.Data, 1)
	start := rand.New(rand.NewPCG(c.Seed, learners+1)) // the same for each learner
	for _, values := range [][]float32{l.net.w1.Data, l.net.b1} {
		for i := range values {
			values[i] = float32(start.NormFloat64()) / num.Sqrt(float32(dims))
		}
	}
	return l
}

func (n *Net) parameters() [4][]float32 { return [4][]float32{n.w1.Data, n.w2.Data, n.b1, n.b2} }

// draw fills the batch. If selfTaught, the network has a share in the hard rows' targets.
func (l *learner) draw(selfTaught bool) {
	firstHard, firstEasy := l.labelRows, l.labelRows+l.hardRows
	for i := range firstHard {
		row := l.random.IntN(l.Labelled.Rows)
		copy(l.x.Row(i), l.Labelled.Row(row))
		l.targets[i], l.weights[i] = l.Class[row], l.Weight[row]
	}
	// The rows are chosen first and copied after, so that their cache misses overlap.
	var rows [batchSize]int
	for i := firstHard; i < batchSize; i++ {
		from := l.hard
		if i >= firstEasy {
			from = l.easy
		}
		rows[i], l.weights[i] = from[l.random.IntN(len(from))], 1
	}
	for i := firstHard; i < batchSize; i++ {
		copy(l.x.Row(i), l.Points.Row(rows[i]))
		copy(l.teacher.Row(i), l.Teacher.Row(rows[i]))
	}
	vec.Standardize(l.x.Data, l.centers, l.scales, 30)
	if selfTaught && l.hardRows > 0 {
		l.net.Logits(&l.out, l.x.Slice(firstHard, firstEasy), &l.hidden)
		vec.Axpy(l.teacher.Slice(firstHard, firstEasy).Data, l.SelfTeaching/(1-l.SelfTeaching), l.out.Data)
	}
	vec.Leaders(l.targets[firstHard:], l.leads[:], l.teacher.Slice(firstHard, batchSize))
	for i := range batchSize {
		row := l.x.Row(i)
		vec.Axpy(row, 1, l.noise[l.random.IntN(len(l.noise)-len(row)):][:len(row)])
	}
}

// descend takes one step down the cross-entropy of the batch.
func (l *learner) descend(step float32) {
	l.net.Logits(&l.out, l.x, &l.hidden)
	num.Softmax(l.out, l.Classes)
	for i, target := range l.targets {
		l.out.Row(i)[target]--
		if l.weights[i] != 1 {
			vec.Scale(l.out.Row(i), l.weights[i])
		}
	}
	l.back.View().Mul(l.out.View(), l.net.w2.View().T())
	vec.ReluGrad(l.back.Data, l.hidden.Data)

	v := l.velocity
	vec.MulAddT(v.w1, l.x, l.back)
	vec.MulAddT(v.w2, l.hidden, l.out)
	vec.MulAdd(vec.Matrix{Rows: 1, Cols: len(v.b1), Data: v.b1}, l.ones, l.back)
	vec.MulAdd(vec.Matrix{Rows: 1, Cols: len(v.b2), Data: v.b2}, l.ones, l.out)
	parameters := l.net.parameters()
	for i, velocity := range v.parameters() {
		vec.Axpy(parameters[i], -step/batchSize, velocity)
		vec.Scale(velocity, momentum)
	}
}

package mlp

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

const (
	hiddenUnits = 128
	rate        = 0.14
	// warmUp is the share of the steps in which the network follows the teacher alone.
	warmUp = 0.1
	// Two learners take steps apart, one on each of two cores, and then take their
	// mean. Their number is fixed so that the result does not depend on the machine.
	learners   = 2
	stepsApart = 32
)

// Lesson is what a network learns from.
type Lesson struct {
	Points  vec.Matrix // unlabelled
	Teacher vec.Matrix // logits for Points; columns past Classes hold num.Never
	Classes int

	Labelled vec.Matrix // at least one row
	Class    []int32
	Weight   []float32

	Noise        float32 // the length of the random shift that each input gets
	SelfTeaching float32 // the network's share in its own targets, below 1
	Steps        int
	Seed         uint64
}

// Train fits a network by stochastic gradient descent with momentum.
//
// Each input is shifted at random, and its target is the class that the teacher
// and the network together give to the point unshifted. That moves boundaries
// out of dense regions, so the network comes to beat its teacher. Labelled
// points keep their labels.
func Train(ctx context.Context, lesson Lesson) (*Net, error) {
	c := newCourse(lesson)
	var all [learners]*learner
	for i := range all {
		all[i] = newLearner(c, uint64(i))
	}
	for first := 0; first < lesson.Steps; first += stepsApart {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		vec.Parallel(learners, 1, func(i, _ int) {
			for step := first; step < min(first+stepsApart, lesson.Steps); step++ {
				progress := float32(step) / float32(lesson.Steps)
				all[i].draw(progress > warmUp)
				all[i].descend(rate * (1 - progress) * min(1, float32(step+1)/16))
			}
			for _, velocity := range all[i].velocity.parameters() {
				vec.Flush(velocity) // that of a unit which never fires would decay into denormals
			}
		})
		other := all[1].net.parameters()
		for i, mean := range all[0].net.parameters() {
			vec.Axpy(mean, 1, other[i])
			vec.Scale(mean, 0.5)
			copy(other[i], mean)
		}
	}
	// Fold the scaling of the inputs into the first layer.
	net := all[0].net
	vec.Scale(net.w1.Data, c.scale)
	for j, center := range c.center {
		vec.Axpy(net.b1, -center, net.w1.Row(j))
	}
	return net, nil
}

// course is a lesson prepared for drawing batches from.
type course struct {
	Lesson
	center          []float32
	scale           float32   // with center, it brings inputs to unit variance, on average
	centers, scales []float32 // the same, for each value of a batch
	noise           []float32 // a window on it, at a random offset, is one shift

	// Most of what there is to learn lies among the points that the teacher is
	// least sure of. A batch holds labelled rows, then hard ones, then easy ones.
	hard, easy          []int
	labelRows, hardRows int
}

func newCourse(l Lesson) *course {
	dims, points := l.Points.Cols, l.Points.Rows
	c := &course{Lesson: l, center: make([]float32, dims), noise: make([]float32, 1<<13)}
	leads := make([]float32, points)
	vec.Leaders(make([]int32, points), leads, l.Teacher)
	some := num.Spread(points, 1024)
	someLeads := make([]float32, len(some))
	for k, i := range some {
		vec.Axpy(c.center, 1/float32(len(some)), l.Points.Row(i))
		someLeads[k] = leads[i]
	}
	var variance float32
	for _, i := range some {
		variance += vec.SqDist(c.center, l.Points.Row(i)) / float32(len(some)*dims)
	}
	c.scale = 1 / num.Sqrt(max(variance, 1e-12))
	c.centers, c.scales = slices.Repeat(c.center, batchSize), slices.Repeat([]float32{c.scale}, batchSize*dims)
	random := rand.New(rand.NewPCG(l.Seed, learners))
	for i := range c.noise {
		c.noise[i] = float32(random.NormFloat64()) * l.Noise * c.scale / num.Sqrt(float32(dims))
	}

	low := max(num.Quantile(someLeads, 0.25), 2)
	for i, lead := range leads {
		if lead > low {
			c.easy = append(c.easy, i)
		} else {
			c.hard = append(c.hard, i)
		}
	}
	// The more labels there are, the more of each batch they fill.
	c.labelRows = int(batchSize * num.Clamp(2*float32(l.Labelled.Rows)/float32(points), 1./16, 0.9))
	c.hardRows = batchSize - c.labelRows
	c.hardRows -= c.hardRows * 4 * len(c.easy) / (5 * points)
	if len(c.hard) == 0 {
		c.hardRows = 0
	}
	return c
}

package evidence

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/learn/mlp"
	"github.com/wickml/wick/internal/learn/pool"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// Network is a small network that a job trains on the labels, and on the held-out
// blend's answers for the sample. It moves boundaries out of dense regions.
type Network struct {
	net     *mlp.Net
	classes int
}

// The network learns hard guesses, so its logits are too sure by about this factor. Among
// more than ten classes it is less: a lead must then be longer to mean the same.
const networkTemperature = 2

// leastToTeach is the number of points below which a network adds nothing.
const leastToTeach = 1000

const (
	networkShare = 3
	// selfTeaching is the network's share in its own targets.
	selfTeaching = 0.85
	// Inputs are blurred by the spacing of the nodes, and this much less if all have labels.
	labelClarity = 0.3
)

// Variants is part of [Source].
func (n *Network) Variants() []pool.Variant {
	return []pool.Variant{{Name: "network", Share: networkShare, Unlabelled: true, Asleep: n.net == nil}}
}

// Score is part of [Source].
func (n *Network) Score(dst []vec.Matrix, p *Points) {
	n.Chances(&p.Scratch[0], p.Embedded, &p.Scratch[1])
	copyRows(dst[0], p.Scratch[0])
}

// Chances is part of [Quick].
func (n *Network) Chances(dst *vec.Matrix, points vec.Matrix, scratch *vec.Matrix) {
	n.net.Logits(dst, points, scratch)
	vec.Scale(dst.Data, max(1, num.Log(float32(n.classes))/num.Log(10))/networkTemperature)
	num.Softmax(*dst, n.classes)
}

// Classes is part of [Quick].
func (n *Network) Classes() int {
	if n.net == nil {
		return 0
	}
	return n.classes
}

// Fit is part of [Source].
func (n *Network) Fit(l *Lesson) {
	j := l.Job
	if j == nil || j.Teacher.Rows < leastToTeach || j.Points.Cols < 4 || l.Classes < 2 || l.Classes > ManyClasses {
		return
	}
	rows, labels := j.Points.Rows, len(l.Labels)
	lesson := mlp.Lesson{
		Points: j.Points, Teacher: j.Teacher, Classes: l.Classes, Class: Classes(l.Labels), Weight: Masses(l.Labels), Seed: l.Seed,
		SelfTeaching: selfTeaching, Noise: (1 - labelClarity*min(1, float32(labels)/float32(rows))) * num.Sqrt(j.Spacing),
		// A small sample is soon learned.
		Steps: num.Clamp(min(int(10*num.Sqrt(float32(rows+4*labels))), rows/8+2*labels), 100, 8000),
	}
	for _, label := range l.Labels {
		lesson.Labelled.Append(label.Point)
	}
	if net, err := mlp.Train(j.Context, lesson); err == nil && net.Finite() {
		n.net, n.classes = net, l.Classes
	}
}

// Clone is part of [Source].
func (n *Network) Clone() Source { return new(*n) }

// Code is part of [Source].
func (n *Network) Code(c *codec.Coder, s Shape) {
	c.Count(&n.classes)
	n.codeNet(c, s)
}

func (n *Network) codeNet(c *codec.Coder, s Shape) {
	codec.Optional(c, &n.net, func(net *mlp.Net, c *codec.Coder) { net.Code(c, s.Nodes.Cols) })
	c.Check(n.net == nil || n.classes <= s.Classes && n.net.Columns() == num.Padded(n.classes), "the network has the wrong classes")
}

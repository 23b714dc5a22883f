// Package mlp is a network with one hidden layer, which learns smooth class
// boundaries from a teacher's answers on unlabelled points.
package mlp

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/vec"
)

// Net computes logits as relu(x W1 + b1) W2 + b2. It never changes
// once trained.
type Net struct {
	w1, w2 vec.Matrix
	b1, b2 []float32
}

// Columns returns the width of the logits: the number of classes, padded.
func (n *Net) Columns() int { return n.w2.Cols }

// Finite reports whether training has left every parameter a finite number.
func (n *Net) Finite() bool {
	return vec.Finite(n.w1.Data) && vec.Finite(n.w2.Data) && vec.Finite(n.b1) && vec.Finite(n.b2)
}

// Logits makes dst the logits of x's rows. It uses hidden as scratch space.
func (n *Net) Logits(dst *vec.Matrix, x vec.Matrix, hidden *vec.Matrix) {
	affine(hidden, x, n.w1, n.b1)
	vec.Relu(hidden.Data)
	affine(dst, *hidden, n.w2, n.b2)
}

func affine(dst *vec.Matrix, x, w vec.Matrix, b []float32) {
	dst.Resize(x.Rows, w.Cols)
	for i := range x.Rows {
		copy(dst.Row(i), b)
	}
	vec.MulAdd(*dst, x, w)
}

// Code stores or restores a network over points with the given dimensions.
func (n *Net) Code(c *codec.Coder, dims int) {
	c.Matrix(&n.w1)
	c.Matrix(&n.w2)
	codec.Numbers(c, &n.b1)
	codec.Numbers(c, &n.b2)
	c.Check(n.w1.Rows == dims && n.w1.Cols == len(n.b1) && n.w2.Rows == len(n.b1) && n.w2.Cols == len(n.b2) && len(n.b2) > 0,
		"the network has the wrong shape")
}

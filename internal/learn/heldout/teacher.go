package heldout

import (
	"github.com/wickml/wick/internal/learn/diffuse"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

// Teach returns the blend's logits for some points, given the labels' shares at each node.
// It follows [Tuner.Tune].
func (t *Tuner) Teach(raw packed.Source, points vec.Matrix, links []diffuse.Link, shares vec.Matrix) vec.Matrix {
	logits, w := vec.NewMatrix(points.Rows, shares.Cols), t.weights
	base := vec.NewMatrix(1, logits.Cols)
	copy(base.Data, t.bias)
	vec.Axpy(base.Data[:t.Classes], w[prior], t.sizes.LogPriors())
	num.Pad(base, t.Classes)
	const tile = 96
	vec.Parallel(points.Rows, 8*tile, func(from, to int) {
		x, votes := make([]float32, raw.Width), make([]float32, logits.Cols)
		for i := from; i < to; i++ {
			row, link := logits.Row(i), links[i]
			if copy(row, base.Data); link.Dist <= t.Far {
				vec.Scale(link.Weights[:], w[graph])
				link.Mix(row, shares)
			}
			if w[trees] > 0 {
				raw.Fill(x, i)
				clear(votes)
				t.Forest.Vote(votes, x)
				vec.Root(votes)
				vec.Axpy(row, w[trees], votes)
			}
		}
		var scores, scratch vec.Matrix
		for i := from; i < to; i += tile {
			end := min(i+tile, to)
			t.Kernel.Score(&scores, points.Slice(i, end), &scratch)
			vec.Axpy(logits.Slice(i, end).Data, w[kernel], scores.Data)
		}
	})
	return logits
}

package heldout

import (
	"slices"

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
		// The kernel is the dearest, and its scores seldom differ by more than 1.
		leads, best := make([]float32, to-from), make([]int32, to-from)
		vec.Leaders(best, leads, logits.Slice(from, to))
		var unsure []int
		for i, lead := range leads {
			if lead > w[kernel] {
				logits.Row(from + i)[best[i]] += w[kernel] / 2 // about what it would add
			} else {
				unsure = append(unsure, from+i)
			}
		}
		var scores, scratch vec.Matrix
		for rows := range slices.Chunk(unsure, tile) {
			t.Kernel.Score(&scores, vec.Select(points, rows), &scratch)
			for k, i := range rows {
				vec.Axpy(logits.Row(i), w[kernel], scores.Row(k))
			}
		}
	})
	return logits
}

package space

import (
	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/num"
	"github.com/wickml/wick/internal/packed"
	"github.com/wickml/wick/internal/vec"
)

const (
	strangerRows      = 8191 // odd, so as not to pick the rows that the projection was fitted to
	leastForStrangers = 4096
	// strangerShare is how much of the familiar data counts as strange.
	strangerShare = 0.0008
	// screenedShare is how much of it is costly to test.
	screenedShare = 0.08
)

// stranger finds vectors of another kind than the data, by what the projection
// throws away. The score is the sum of the features' absolute residuals, each in
// units of that feature's spread, so no single feature can trip it. Reconstructing a vector costs as much as
// projecting it, so only those far from the mean by the same measure are tried.
type stranger struct {
	mean, rarity  []float32
	screen, limit float32
	back          vec.Matrix // the basis, transposed
}

// fitStranger returns nil if sample is too small to tell what is rare.
func fitStranger(s *Space, sample packed.Source, mean, variances []float32) *stranger {
	floor := vec.Sum(variances) / float32(30*s.Width)
	if sample.Len < leastForStrangers || floor < 1e-20 || 2*s.Dims > s.Width {
		return nil
	}
	st := &stranger{mean: mean, rarity: make([]float32, s.Width), back: s.basis.T(), limit: 1}
	for j, variance := range variances {
		st.rarity[j] = 1 / (variance + floor)
	}
	x := sample.Spread(512).Matrix()
	s.measure(x)
	scores := make([]float32, x.Rows)
	for i := range scores {
		scores[i] = vec.WeightedSqDist(x.Row(i), mean, st.rarity)
	}
	st.screen = num.Quantile(scores, 1-screenedShare)

	sample = sample.Spread(strangerRows)
	scores = make([]float32, sample.Len)
	vec.Parallel(sample.Len, 16*Tile, func(from, to int) {
		var x, points vec.Matrix
		for ; from < to; from += Tile {
			end := min(from+Tile, to)
			sample.Load(&x, from, end)
			s.measure(x)
			points.Resize(x.Rows, s.Dims)
			s.project(points, x)
			st.score(scores[from:end], x, points)
		}
	})
	// The projection fits the sample a little better than it will fit new data.
	st.limit = 1.02 * num.Quantile(scores, 1-strangerShare)
	// Where it loses next to nothing, rounding must not pass for strangeness.
	st.limit = max(st.limit, 0.05*float32(s.Width))
	return st
}

// score sets dst for those rows of x that fail the screen, and spoils x.
func (st *stranger) score(dst []float32, x, points vec.Matrix) {
	var failed []int
	for i := range x.Rows {
		if vec.WeightedSqDist(x.Row(i), st.mean, st.rarity) > st.screen {
			copy(x.Row(len(failed)), x.Row(i))
			failed = append(failed, i)
		}
	}
	if len(failed) == 0 {
		return
	}
	x.Slice(0, len(failed)).View().MulSub(vec.Select(points, failed).View(), st.back.View())
	for k, i := range failed {
		row := x.Row(k)
		vec.Axpy(row, -1, st.mean)
		vec.MulElems(row, row)
		vec.MulElems(row, st.rarity)
		vec.Root(row)
		dst[i] = vec.Sum(row) / st.limit
	}
}

func (st *stranger) code(c *codec.Coder, s *Space) {
	codec.Numbers(c, &st.mean)
	codec.Numbers(c, &st.rarity)
	c.Float(&st.screen, &st.limit)
	c.Check(len(st.mean) == s.Width && len(st.rarity) == s.Width, "the stranger test has the wrong width")
	if c.Reading() {
		st.back = s.basis.T()
	}
}

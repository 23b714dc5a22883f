package space

import (
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

const (
	strangerRows      = 8192
	leastForStrangers = 4096
	leastUnseen       = 1536 // by the projection, to measure the test on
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
	mean, rarity []float32
	usual, limit float32
	back         func(dst, points vec.Matrix) // from components to features
}

// fitStranger adds the test to s, given a sample that its projection was not fitted to.
func (s *Space) fitStranger(sample packed.Source, mean, variances []float32) {
	floor := vec.Sum(variances) / float32(30*s.Width)
	if floor < 1e-20 || 2*s.Dims > s.Width {
		return
	}
	st := &stranger{mean: mean, rarity: make([]float32, s.Width), limit: 1}
	st.prepare(s)
	for j, variance := range variances {
		st.rarity[j] = 1 / (variance + floor)
	}
	x := sample.Spread(512).Matrix()
	s.measure(x)
	scores := make([]float32, x.Rows)
	for i := range scores {
		scores[i] = vec.WeightedSqDist(x.Row(i), mean, st.rarity)
	}
	st.usual = num.Quantile(scores, 1-screenedShare)

	s.stranger, sample = st, sample.Spread(strangerRows)
	scores = make([]float32, sample.Len)
	vec.Parallel(sample.Len, 16*Tile, func(from, to int) {
		s.Embed(vec.NewMatrix(to-from, s.Dims), sample.Slice(from, to), scores[from:to])
	})
	st.limit = 1.02 * num.Quantile(scores, 1-strangerShare)
	// Where it loses next to nothing, rounding must not pass for strangeness.
	st.limit = max(st.limit, 0.05*float32(s.Width))
}

func (st *stranger) prepare(s *Space) {
	back := s.basis.T()
	st.back = func(dst, points vec.Matrix) { vec.Mul(dst, points, back) }
	if s.rounded != nil {
		st.back = vec.Round(back).Mul
	}
}

// screen sets dst to 1 for the rows of x that are worth scoring.
func (st *stranger) screen(dst []float32, x vec.Matrix) {
	for i := range x.Rows {
		if vec.WeightedSqDist(x.Row(i), st.mean, st.rarity) > st.usual {
			dst[i] = 1
		}
	}
}

// score replaces each 1 in dst by the score of that vector, whose components are in points.
func (st *stranger) score(dst []float32, s *Space, src packed.Source, points vec.Matrix) {
	var failed []int
	for i, marked := range dst {
		if marked > 0 {
			failed = append(failed, i)
		}
	}
	x, rebuilt := scratches.Get().(*vec.Matrix), scratches.Get().(*vec.Matrix)
	defer scratches.Put(x)
	defer scratches.Put(rebuilt)
	for rows := range slices.Chunk(failed, vec.RoundedRows) {
		src.Pick(rows).Load(x, 0, len(rows))
		s.measure(*x)
		rebuilt.Resize(x.Rows, x.Cols)
		st.back(*rebuilt, vec.Select(points, rows))
		for k, i := range rows {
			row := x.Row(k)
			vec.Axpy(row, -1, rebuilt.Row(k))
			vec.Axpy(row, -1, st.mean)
			vec.MulElems(row, row)
			vec.MulElems(row, st.rarity)
			vec.Root(row)
			dst[i] = vec.Sum(row) / st.limit
		}
	}
}

func (st *stranger) code(c *codec.Coder, s *Space) {
	codec.Numbers(c, &st.mean)
	codec.Numbers(c, &st.rarity)
	c.Float(&st.usual, &st.limit)
	c.Check(len(st.mean) == s.Width && len(st.rarity) == s.Width, "the stranger test has the wrong width")
}

package space

import (
	"slices"

	"github.com/wickml/wick/internal/codec"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

const (
	residualRows     = 8192
	leastForResidual = 4096
	leastUnseen      = 1536 // by the projection, to measure the test on
	// outlierShare is how much of the familiar data counts as outliers.
	outlierShare = 0.0008
	// screenedShare is how much of it is costly to test.
	screenedShare = 0.08
)

// residual finds vectors of another kind than the data, by what the projection
// throws away. The score is the sum of the features' absolute residuals, each in
// units of that feature's spread, so no single feature can trip it. Reconstructing a vector costs as much as
// projecting it, so only those far from the mean by the same measure are tried.
type residual struct {
	mean, precision []float32
	usual, limit    float32
	back            func(dst, points vec.Matrix) // from components to features
}

// fitResidual adds the test to s, given a sample that its projection was not fitted to.
func (s *Space) fitResidual(sample packed.Source, mean, variances []float32) {
	floor := vec.Sum(variances) / float32(30*s.Width)
	if floor < 1e-20 || 2*s.Dims > s.Width {
		return
	}
	r := &residual{mean: mean, precision: make([]float32, s.Width), limit: 1}
	r.prepare(s)
	for j, variance := range variances {
		r.precision[j] = 1 / (variance + floor)
	}
	x := sample.Spread(512).Matrix()
	s.measure(x)
	scores := make([]float32, x.Rows)
	for i := range scores {
		scores[i] = vec.WeightedSqDist(x.Row(i), mean, r.precision)
	}
	r.usual = num.Quantile(scores, 1-screenedShare)

	s.residual, sample = r, sample.Spread(residualRows)
	scores = make([]float32, sample.Len)
	vec.Parallel(sample.Len, 16*Tile, func(from, to int) {
		s.Embed(vec.NewMatrix(to-from, s.Dims), sample.Slice(from, to), scores[from:to])
	})
	r.limit = 1.02 * num.Quantile(scores, 1-outlierShare)
	// Where it loses next to nothing, rounding must not make an outlier.
	r.limit = max(r.limit, 0.05*float32(s.Width))
}

func (r *residual) prepare(s *Space) {
	back := s.basis.T()
	r.back = func(dst, points vec.Matrix) { vec.Mul(dst, points, back) }
	if s.rounded != nil {
		r.back = vec.Round(back).Mul
	}
}

// screen sets dst to 1 for the rows of x that are worth scoring.
func (r *residual) screen(dst []float32, x vec.Matrix) {
	for i := range x.Rows {
		if vec.WeightedSqDist(x.Row(i), r.mean, r.precision) > r.usual {
			dst[i] = 1
		}
	}
}

// score replaces each 1 in dst by the score of that vector, whose components are in points.
func (r *residual) score(dst []float32, s *Space, src packed.Source, points vec.Matrix) {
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
		r.back(*rebuilt, vec.Select(points, rows))
		for k, i := range rows {
			row := x.Row(k)
			vec.Axpy(row, -1, rebuilt.Row(k))
			vec.Axpy(row, -1, r.mean)
			vec.MulElems(row, row)
			vec.MulElems(row, r.precision)
			vec.Root(row)
			dst[i] = vec.Sum(row) / r.limit
		}
	}
}

func (r *residual) code(c *codec.Coder, s *Space) {
	codec.Numbers(c, &r.mean)
	codec.Numbers(c, &r.precision)
	c.Float(&r.usual, &r.limit)
	c.Check(len(r.mean) == s.Width && len(r.precision) == s.Width, "the residual test has the wrong width")
}

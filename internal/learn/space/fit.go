package space

import (
	"github.com/wickml/wick/internal/math/linalg"
	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/packed"
	"github.com/wickml/wick/internal/math/vec"
)

const (
	// wide is the width past which vectors are projected.
	wide      = 63
	usualDims = 64
	mostDims  = 128
	// enoughVariance is the share that usualDims must hold for more to be needless.
	enoughVariance = 0.7
	pcaRows        = 1024
	// tolerableRounding is the share of the weakest component's variance that rounding may add to it.
	tolerableRounding = 0.01
)

// Whole is [Fit] with no projection.
func Whole(sample packed.Source, metric Metric, weights []float32) *Space {
	var stats features
	if !metric.Angular() {
		stats = describe(sample.Spread(num.Clamp(1<<18/sample.Width, 128, 1024)).Matrix())
	}
	return stats.space(metric, sample.Width, weights)
}

// Fit returns the space of the given metric that suits sample, which must not
// be empty. Only Weighted reads weights, which has a value for each feature.
func Fit(sample packed.Source, metric Metric, weights []float32, seed uint64) *Space {
	s := Whole(sample, metric, weights)
	if s.Width <= wide {
		return s
	}
	var mean, variances, featureVariances []float32
	var basis vec.Matrix
	var rounding float32 // the variance that it would add in each direction
	var used []int
	analyze := func(rows, dims int) {
		used = num.Spread(sample.Len, rows)
		x := sample.Pick(used).Matrix()
		s.measure(x)
		clipOutliers(x)
		mean, basis, variances = linalg.PCA(x, dims, seed)
		featureVariances, rounding = variancesAbout(x, mean), 0
		for i := range x.Rows {
			top := vec.MaxAbs(x.Row(i))
			rounding += vec.RoundingError * top * top / float32(x.Rows)
		}
	}
	analyze(pcaRows, usualDims)
	if sample.Len > 2*mostDims && vec.Sum(variances) < enoughVariance*vec.Sum(featureVariances) {
		// A flat spectrum also takes more rows to tell from noise. Some of a large
		// sample is left out, for the residual test to be measured on.
		rows := num.Clamp(1<<22/s.Width, pcaRows, 8*pcaRows)
		if sample.Len >= leastForResidual {
			rows = min(rows, sample.Len-leastUnseen)
		}
		analyze(rows, min(mostDims, s.Width))
	}
	if len(variances) == 0 { // every row is the same, so any direction will do
		basis, variances = vec.NewMatrix(s.Width, 1), []float32{1}
		num.Fill(basis.Data, 1/num.Sqrt(float32(s.Width)))
	}
	s.Dims, s.basis = basis.Cols, basis
	if s.Dims >= usualDims && s.Width >= 2*usualDims && rounding < tolerableRounding*variances[s.Dims-1] {
		s.rounded = vec.Round(basis)
	}
	s.offset, s.gain = make([]float32, s.Dims), make([]float32, s.Dims)
	offset := vec.NewMatrix(1, s.Dims)
	s.project(offset, vec.Matrix{Rows: 1, Cols: s.Width, Data: mean})
	s.offset = offset.Data
	// The more the first components dominate, the more they are evened out.
	whitening := min(0.25, 0.6*vec.Sum(variances[:min(2, s.Dims)])/max(vec.Sum(featureVariances), 1e-20))
	for j, variance := range variances {
		s.gain[j] = 1
		if metric.Angular() {
			s.gain[j] = num.Pow(max(variance/variances[0], 1e-3), -whitening)
		}
	}
	if sample.Len >= leastForResidual {
		s.fitResidual(sample.Without(used), mean, featureVariances)
	}
	return s
}

// clipOutliers shortens the rows that would otherwise own a component each.
func clipOutliers(x vec.Matrix) {
	lengths := make([]float32, x.Rows)
	for i := range lengths {
		lengths[i] = vec.Dot(x.Row(i), x.Row(i))
	}
	limit := 9 * num.Quantile(lengths, 0.95)
	for i, length := range lengths {
		if length > limit && limit > 0 {
			vec.Scale(x.Row(i), num.Sqrt(limit/length))
		}
	}
}

func variancesAbout(x vec.Matrix, mean []float32) []float32 {
	variances, deviation := make([]float32, x.Cols), make([]float32, x.Cols)
	for i := range x.Rows {
		copy(deviation, x.Row(i))
		vec.Axpy(deviation, -1, mean)
		vec.AddSqDiff(variances, deviation, 0)
	}
	vec.Scale(variances, 1/float32(x.Rows))
	return variances
}

package linalg

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/wickml/wick/internal/math/vec"
)

// Subspace returns the mean of x's rows, and an orthonormal basis of about the span of
// their leading principal directions. It has fewer than dims columns if x has few rows
// or columns. x must be finite.
func Subspace(x vec.Matrix, dims int, seed uint64) (mean []float32, q vec.Matrix) {
	if dims < x.Cols {
		return iterate(x, dims, seed)
	}
	q = vec.NewMatrix(x.Cols, x.Cols)
	for j := range q.Cols {
		q.Row(j)[j] = 1
	}
	return ColumnMeans(x), q
}

// iterate finds that subspace, with its columns in about the order of their variance, by
// randomised subspace iteration: Halko, Martinsson and Tropp, "Finding structure with
// randomness", SIAM Review 53(2), 2011, algorithm 4.4.
func iterate(x vec.Matrix, dims int, seed uint64) (mean []float32, q vec.Matrix) {
	const iterations = 3
	if mean, q = ColumnMeans(x), vec.NewMatrix(x.Cols, max(0, min(dims, x.Rows-1, x.Cols))); q.Cols == 0 {
		return mean, q
	}
	data, rng := center(x, mean), rand.New(rand.NewPCG(seed, 0))
	randomize(q.Data, rng)
	for range iterations {
		directions := data.sum(q, x.Cols, func(sum, rows, projected vec.Matrix) { vec.MulAddT(sum, rows, projected) }).T()
		orthonormalize(directions, rng)
		q = directions.T()
	}
	return mean, q
}

// PCA returns the mean of x's rows, their leading principal directions as the
// orthonormal columns of basis, and the variance along each, largest first.
// There are fewer than dims directions, perhaps none, if the rows span fewer.
// x must be finite.
func PCA(x vec.Matrix, dims int, seed uint64) (mean []float32, basis vec.Matrix, variances []float32) {
	const (
		spare = 16    // directions beyond dims, which speed convergence
		noise = 1e-11 // a smaller share of the variance is float32's rounding
	)
	mean, q := iterate(x, dims+spare, seed)
	if dims <= 0 || q.Cols == 0 {
		return mean, vec.NewMatrix(x.Cols, 0), nil
	}
	data, width := center(x, mean), q.Cols

	// The principal directions within the subspace.
	scatter := data.sum(q, width, func(sum, _, projected vec.Matrix) { vec.MulAddT(sum, projected, projected) })
	symmetric := mat.NewSymDense(width, nil)
	for i := range width {
		for j, v := range scatter.Row(i) {
			symmetric.SetSym(i, j, float64(v))
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(symmetric, true) {
		return mean, vec.NewMatrix(x.Cols, 0), nil
	}
	values, floor := eigen.RawValues(), noise*symmetric.Trace()
	rotation := vec.Matrix{Cols: width}
	for j := width - 1; j >= max(0, width-dims) && values[j] > floor; j-- {
		row := make([]float32, width)
		for i := range row {
			row[i] = float32(eigen.RawQ().At(i, j))
		}
		rotation.Append(row)
		variances = append(variances, float32(min(values[j]/float64(x.Rows)/data.scale/data.scale, math.MaxFloat32)))
	}
	basis = vec.NewMatrix(x.Cols, rotation.Rows)
	vec.Mul(basis, q, rotation.T())
	return mean, basis, variances
}

// ColumnMeans returns the mean row. It sums in float64, so that a constant column's mean is exact.
func ColumnMeans(x vec.Matrix) []float32 {
	sums, mean := make([]float64, x.Cols), make([]float32, x.Cols)
	for i := range x.Rows {
		vec.AddWide(sums, x.Row(i))
	}
	for j, sum := range sums {
		mean[j] = float32(sum / float64(max(x.Rows, 1)))
	}
	return mean
}

// centered stands for (x - mean) * scale, without the memory that would take.
type centered struct {
	x     vec.Matrix
	mean  []float32
	scale float64 // a power of two that keeps squares within float32's range
}

func center(x vec.Matrix, mean []float32) centered {
	_, exponent := math.Frexp(float64(vec.MaxAbs(x.Data)))
	return centered{x, mean, math.Ldexp(1, -max(-120, min(exponent, 120)))}
}

// sum returns a height × q.Cols total, to which add is to add the share of each
// chunk of centred rows, given these and their product with q.
func (c centered) sum(q vec.Matrix, height int, add func(sum, rows, projected vec.Matrix)) vec.Matrix {
	const chunk, maxParts = 96, 8
	scales := slices.Repeat([]float32{float32(c.scale)}, c.x.Cols)
	grain := chunk * max(4, c.x.Rows/chunk/maxParts+1)
	parts := make([]vec.Matrix, (c.x.Rows+grain-1)/grain)
	vec.Parallel(c.x.Rows, grain, func(from, to int) {
		var rows, projected vec.Matrix
		part := vec.NewMatrix(height, q.Cols)
		for ; from < to; from += chunk {
			rows.Resize(min(chunk, to-from), c.x.Cols)
			for i := range rows.Rows {
				copy(rows.Row(i), c.x.Row(from+i))
				vec.Standardize(rows.Row(i), c.mean, scales, 1<<9)
			}
			projected.Resize(rows.Rows, q.Cols)
			vec.Mul(projected, rows, q)
			add(part, rows, projected)
		}
		parts[(to-1)/grain] = part
	})
	for _, part := range parts[1:] {
		vec.Axpy(parts[0].Data, 1, part.Data)
	}
	return parts[0]
}

func randomize(x []float32, rng *rand.Rand) {
	for i := range x {
		x[i] = rng.Float32() - 0.5
	}
}

// orthonormalize applies the Gram-Schmidt process to q's rows. A row that lies in
// the span of those before it is replaced by a random one.
func orthonormalize(q vec.Matrix, rng *rand.Rand) {
	for i := range q.Rows {
		row := q.Row(i)
		// remove takes the earlier rows from row, normalises it, and returns the length that was left.
		remove := func() float32 {
			for j := range i {
				vec.Axpy(row, -vec.Dot(row, q.Row(j)), q.Row(j))
			}
			return normalize(row)
		}
		// Twice is enough, unless even the second time takes most of the row.
		for remove() == 0 || remove() < 0.5 {
			randomize(row, rng)
		}
	}
}

// normalize scales x to length 1 and returns its old length, or 0 if it has no direction.
func normalize(x []float32) float32 {
	largest := vec.MaxAbs(x)
	if !(largest > 1e-37) {
		return 0
	}
	vec.Scale(x, 1/largest)
	length := float32(math.Sqrt(float64(vec.Dot(x, x))))
	vec.Scale(x, 1/length)
	return largest * length
}

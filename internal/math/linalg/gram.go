package linalg

import "github.com/wickml/wick/internal/math/vec"

// band is the number of columns that one core works on at a time.
const band = 128

// Gram returns x'x, at about half the cost of a general product.
func Gram(x vec.Matrix) vec.Matrix {
	// Summing by chunks keeps x in the cache, and rounding error from growing with its length.
	const chunk = 1024
	g := vec.NewMatrix(x.Cols, x.Cols)
	upperBands(x.Cols, func(from, to int) {
		part, sum := vec.NewMatrix(to, to-from), vec.NewMatrix(to, to-from)
		for i := 0; i < x.Rows; i += chunk {
			rows := x.Slice(i, min(i+chunk, x.Rows)).View()
			part.View().Mul(rows.ColRange(0, to).T(), rows.ColRange(from, to))
			vec.Axpy(sum.Data, 1, part.Data)
		}
		setSymmetric(g.View(), sum.View())
	})
	return g
}

// upperBands calls work in parallel on each band of columns [from, to) of an n×n
// matrix. The last go first, since they hold the most of its upper triangle.
func upperBands(n int, work func(from, to int)) {
	bands := (n + band - 1) / band
	vec.Parallel(bands, 1, func(i, _ int) {
		from := (bands - 1 - i) * band
		work(from, min(from+band, n))
	})
}

// setSymmetric copies a band of columns, from the top down to the diagonal, to dst
// and to its mirror image there.
func setSymmetric(dst, columns vec.View) {
	from, to := columns.Rows-columns.Cols, columns.Rows
	dst.RowRange(0, to).ColRange(from, to).Copy(columns)
	dst.RowRange(from, to).ColRange(0, from).Copy(columns.RowRange(0, from).T())
}

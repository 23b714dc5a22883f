package vec

// The functions here work on each row of a matrix of scores, whose number of
// columns must be a multiple of 16 and whose values must not be NaN.

// inPieces calls f with the rows of m, a few at a time.
func inPieces(m Matrix, f func(first int, rows []float32)) {
	mustMatch(m.Cols%lanes, 0)
	for i, step := 0, PieceLen/max(m.Cols, 1)+1; i < m.Rows; i += step {
		f(i, m.Slice(i, min(i+step, m.Rows)).Data)
	}
}

// Softmax replaces each row by its exponentials, scaled to a sum of 1.
func Softmax(m Matrix) {
	inPieces(m, func(_ int, rows []float32) {
		lowerRows(rows, m.Cols)
		exp(rows)
		shareRows(rows, m.Cols)
	})
}

// Shares scales each row, which must not be negative, to a sum of 1. A row of zeros stays so.
func Shares(m Matrix) { inPieces(m, func(_ int, rows []float32) { shareRows(rows, m.Cols) }) }

// Leaders sets, for each row, the first column of its largest value, and that
// value's lead over the next.
func Leaders(best []int32, leads []float32, m Matrix) {
	best, leads = best[:m.Rows], leads[:m.Rows]
	inPieces(m, func(first int, rows []float32) { leadRows(best[first:], leads[first:], rows, m.Cols) })
}

func lowerRowsGo(m []float32, width int) {
	for ; len(m) > 0; m = m[width:] {
		top := largest(m[:width])
		for j := range m[:width] {
			m[j] -= top
		}
	}
}

func shareRowsGo(m []float32, width int) {
	for ; len(m) > 0; m = m[width:] {
		total := max(sum(m[:width]), 1e-35)
		for j := range m[:width] {
			m[j] /= total
		}
	}
}

func leadRowsGo(best []int32, leads, m []float32, width int) {
	for i := range len(m) / width {
		column, top, next := 0, -inf, -inf
		for j, v := range m[i*width:][:width] {
			if v > top {
				column, top, next = j, v, top
			} else if v > next {
				next = v
			}
		}
		best[i], leads[i] = int32(column), top-next
	}
}

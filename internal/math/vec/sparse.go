package vec

// Combine adds weights[k] * m.Row(rows[k]) to dst, for each k in turn.
func Combine(dst []float32, m Matrix, rows []int32, weights []float32) {
	mustMatch(len(dst), m.Cols)
	weights, data := weights[:len(rows)], m.Data[:m.Rows*m.Cols]
	for _, r := range rows {
		if uint(r) >= uint(m.Rows) {
			panic("vec: row out of range")
		}
	}
	if len(rows)*len(dst) <= PieceLen {
		combine(dst, data, rows, weights)
		return
	}
	for k, r := range rows {
		Axpy(dst, weights[k], m.Row(int(r)))
	}
}

func combineGo(dst, m []float32, rows []int32, weights []float32) {
	for k, r := range rows {
		axpy(dst, weights[k], m[int(r)*len(dst):][:len(dst)])
	}
}

// Sweep is one Gauss-Seidel pass over a sparse matrix in compressed rows. For each
// row i in turn, it sets h.Row(i) to source.Row(i) plus the sum of
// weights[k] * h.Row(cols[k]), for k in [starts[i], starts[i+1]).
// h.Cols must be a multiple of 16.
func Sweep(h, source Matrix, starts, cols []int32, weights []float32) {
	mustMatch(h.Rows, source.Rows)
	mustMatch(h.Cols, source.Cols)
	sweepInto(h, source, h, starts, cols, weights)
}

// SparseMulAdd sets dst += s x, where s is a sparse matrix in compressed rows, as in Sweep.
func SparseMulAdd(dst, x Matrix, starts, cols []int32, weights []float32) {
	mustMatch(dst.Cols, x.Cols)
	if x.Cols%lanes == 0 {
		sweepInto(dst, dst, x, starts, cols, weights)
		return
	}
	for i := range dst.Rows {
		Combine(dst.Row(i), x, cols[starts[i]:starts[i+1]], weights[starts[i]:starts[i+1]])
	}
}

func sweepInto(dst, source, h Matrix, starts, cols []int32, weights []float32) {
	mustMatch(h.Cols%lanes, 0)
	if len(dst.Data) == 0 {
		return
	}
	cols = cols[:starts[dst.Rows]]
	weights = weights[:len(cols)]
	step := 4*PieceLen/(h.Cols*((len(cols)-int(starts[0]))/dst.Rows+1)) + 1
	for from := 0; from < dst.Rows; from += step {
		to := min(from+step, dst.Rows)
		if !sweep(dst.Slice(from, to).Data, source.Slice(from, to).Data, h.Slice(0, h.Rows).Data, h.Cols, starts[from:to+1], cols, weights) {
			panic("vec: row out of range")
		}
	}
}

// sweepGo sweeps the rows dst of h, and reports whether starts and cols are in range.
func sweepGo(dst, source, h []float32, width int, starts, cols []int32, weights []float32) bool {
	for i, end := range starts[1:] {
		if starts[i] < 0 || starts[i] > end || int(end) > len(cols) {
			return false
		}
		for j := i * width; j < (i+1)*width; j += lanes {
			acc := [lanes]float32(source[j:])
			for k := starts[i]; k < end; k++ {
				if cols[k] < 0 || int(cols[k])*width >= len(h) {
					return false
				}
				axpy(acc[:], weights[k], h[int(cols[k])*width+j-i*width:][:lanes])
			}
			copy(dst[j:], acc[:])
		}
	}
	return true
}

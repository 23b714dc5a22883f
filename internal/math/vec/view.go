package vec

// View is a rectangle of a Matrix, perhaps transposed, that shares its memory.
type View struct {
	Rows, Cols           int
	rowStride, colStride int
	data                 []float32
}

// View returns a view of all of m.
func (m Matrix) View() View { return View{m.Rows, m.Cols, m.Cols, 1, m.Data[:m.Rows*m.Cols]} }

// T returns v transposed.
func (v View) T() View { return View{v.Cols, v.Rows, v.colStride, v.rowStride, v.data} }

// RowRange returns the rows in [from, to).
func (v View) RowRange(from, to int) View {
	if from < 0 || from > to || to > v.Rows {
		panic("vec: range out of bounds")
	}
	v.Rows, v.data = to-from, v.data[min(from*v.rowStride, len(v.data)):]
	return v
}

// ColRange returns the columns in [from, to).
func (v View) ColRange(from, to int) View { return v.T().RowRange(from, to).T() }

// Row returns row i of a view that is not transposed.
func (v View) Row(i int) []float32 {
	mustMatch(v.colStride, 1)
	return v.data[i*v.rowStride:][:v.Cols]
}

// Copy sets v, which must not be transposed, to src.
func (v View) Copy(src View) {
	mustMatch(v.Rows, src.Rows)
	mustMatch(v.Cols, src.Cols)
	mustMatch(v.colStride, 1)
	if v.Cols == 0 {
		return
	}
	if src.colStride == 1 {
		for i, step := 0, PieceLen/roundUp(v.Cols, lanes)+1; i < v.Rows; i += step {
			copyRows(v.data[i*v.rowStride:], v.rowStride, src.data[i*src.rowStride:], src.rowStride, min(step, v.Rows-i), v.Cols)
		}
		return
	}
	// A band of rows at a time, so that both sides use whole cache lines.
	const band = 64
	rows, cols := v.Rows&^3, v.Cols&^3
	for i := 0; i < rows; i += band {
		for j := 0; j < cols; j += 4 {
			transpose(v.data[i*v.rowStride+j:], v.rowStride, src.data[j*src.colStride+i:], src.colStride, min(band, rows-i))
		}
	}
	for i := range v.Rows {
		j := cols
		if i >= rows {
			j = 0
		}
		for ; j < v.Cols; j++ {
			v.data[i*v.rowStride+j] = src.data[j*src.colStride+i]
		}
	}
}

// transposeGo fills four columns of dst, whose rows are a positive multiple of 4, from four rows of src.
func transposeGo(dst []float32, dstStride int, src []float32, srcStride, rows int) {
	for i := range rows {
		for j := range 4 {
			dst[i*dstStride+j] = src[j*srcStride+i]
		}
	}
}

// copyRowsGo copies one row or more.
func copyRowsGo(dst []float32, dstStride int, src []float32, srcStride, rows, cols int) {
	for i := range rows {
		copy(dst[i*dstStride:][:cols], src[i*srcStride:])
	}
}

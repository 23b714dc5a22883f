package vec

import "slices"

// Matrix is a dense, row-major matrix. Data holds exactly Rows*Cols values.
type Matrix struct {
	Rows, Cols int
	Data       []float32
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, cols int) Matrix {
	return Matrix{rows, cols, make([]float32, rows*cols)}
}

// Row returns row i, sharing m's memory.
func (m Matrix) Row(i int) []float32 {
	return m.Data[i*m.Cols : (i+1)*m.Cols : (i+1)*m.Cols]
}

// Slice returns the rows in [from, to), sharing m's memory.
func (m Matrix) Slice(from, to int) Matrix {
	return Matrix{to - from, m.Cols, m.Data[from*m.Cols : to*m.Cols : to*m.Cols]}
}

// Clone returns a copy of m.
func (m Matrix) Clone() Matrix {
	return Matrix{m.Rows, m.Cols, slices.Clone(m.Data)}
}

// T returns a transposed copy of m.
func (m Matrix) T() Matrix {
	t := NewMatrix(m.Cols, m.Rows)
	t.View().Copy(m.View().T())
	return t
}

// Resize changes m's shape, reusing its memory if there is enough.
// The contents are undefined afterwards.
func (m *Matrix) Resize(rows, cols int) {
	*m = Matrix{rows, cols, resize(m.Data, rows*cols)}
}

// Append adds a copy of row to m. A matrix without rows takes row's width.
func (m *Matrix) Append(row []float32) {
	if m.Rows == 0 {
		m.Cols = len(row)
	}
	mustMatch(len(row), m.Cols)
	if m.Data = m.Data[:m.Rows*m.Cols]; len(m.Data)+len(row) > cap(m.Data) {
		m.Data = slices.Grow(m.Data, len(m.Data)+len(row)) // append alone would grow it by a quarter
	}
	m.Data = append(m.Data, row...)
	m.Rows++
}

// Vector is a point as it arrived. Exactly one of its fields is set.
type Vector struct {
	Floats []float32
	Bytes  []uint8
}

// Len returns the number of values in v.
func (v Vector) Len() int { return len(v.Floats) + len(v.Bytes) }

// CopyTo writes v's values to the start of dst.
func (v Vector) CopyTo(dst []float32) {
	copy(dst[:len(v.Floats)], v.Floats)
	widenAll(dst, v.Bytes)
}

// resize returns a slice of n undefined values, in s's memory if there is enough.
func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, max(n, 2*cap(s)))
	}
	return s[:n]
}

func mustMatch(a, b int) {
	if a != b {
		panic("vec: shapes do not match")
	}
}

// Package sparse holds a sparse matrix and a conjugate-gradient solver, both on the kernels of package vec.
package sparse

import (
	"slices"

	"github.com/wickml/wick/internal/math/num"
	"github.com/wickml/wick/internal/math/vec"
)

// Matrix is a sparse matrix in compressed rows, built one row after another with Add and EndRow.
// The entries of a row are in no particular order, and those that share a column add up.
type Matrix struct {
	Rows, Cols int

	start []int32 // row i is entries start[i] to start[i+1]
	index []int32
	value []float32
}

// New returns a matrix without rows that has room for the given number of entries.
func New(cols, entries int) *Matrix {
	return &Matrix{Cols: cols, start: []int32{0}, index: make([]int32, 0, entries), value: make([]float32, 0, entries)}
}

// Diagonal returns the square matrix with the diagonal d.
func Diagonal(d []float32) *Matrix {
	m := New(len(d), len(d))
	for i, v := range d {
		m.Add(int32(i), v)
		m.EndRow()
	}
	return m
}

// Add adds an entry to the row being built.
func (m *Matrix) Add(col int32, value float32) {
	m.index = append(m.index, col)
	m.value = append(m.value, value)
}

// EndRow completes the row being built.
func (m *Matrix) EndRow() {
	m.start = append(m.start, int32(len(m.index)))
	m.Rows++
}

// Row returns the columns and values of row i, sharing m's memory.
func (m *Matrix) Row(i int) ([]int32, []float32) {
	from, to := m.start[i], m.start[i+1]
	return m.index[from:to], m.value[from:to]
}

// At returns the value at row i and column j.
func (m *Matrix) At(i, j int) (value float32) {
	cols, values := m.Row(i)
	for k, col := range cols {
		if int(col) == j {
			value += values[k]
		}
	}
	return value
}

// Sums returns the sum of each row.
func (m *Matrix) Sums() []float32 {
	sums := make([]float32, m.Rows)
	for i := range sums {
		_, values := m.Row(i)
		sums[i] = vec.Sum(values)
	}
	return sums
}

// Select returns a copy of the given rows.
func (m *Matrix) Select(rows []int) *Matrix {
	s := New(m.Cols, len(rows)*len(m.index)/max(m.Rows, 1))
	for _, i := range rows {
		s.addRow(m, i)
		s.EndRow()
	}
	return s
}

func (m *Matrix) addRow(from *Matrix, i int) {
	cols, values := from.Row(i)
	m.index = append(m.index, cols...)
	m.value = append(m.value, values...)
}

// Scaled returns a copy of m in which row i is multiplied by factor(i).
func (m *Matrix) Scaled(factor func(i int) float32) *Matrix {
	s := *m
	s.start, s.index, s.value = slices.Clip(m.start), slices.Clip(m.index), slices.Clone(m.value)
	for i := range s.Rows {
		_, values := s.Row(i)
		vec.Scale(values, factor(i))
	}
	return &s
}

// T returns a transposed copy of m.
func (m *Matrix) T() *Matrix {
	t := &Matrix{
		Rows: m.Cols, Cols: m.Rows,
		start: make([]int32, m.Cols+1), index: make([]int32, len(m.index)), value: make([]float32, len(m.value)),
	}
	for _, j := range m.index {
		t.start[j+1]++
	}
	for j := range m.Cols {
		t.start[j+1] += t.start[j]
	}
	next := slices.Clone(t.start)
	for i := range m.Rows {
		cols, values := m.Row(i)
		for k, j := range cols {
			t.index[next[j]], t.value[next[j]] = int32(i), values[k]
			next[j]++
		}
	}
	return t
}

// Apply returns m x.
func (m *Matrix) Apply(x vec.Matrix) vec.Matrix {
	dst := vec.NewMatrix(m.Rows, x.Cols)
	m.MulAdd(dst, x)
	return dst
}

// MulAdd sets dst += m x.
func (m *Matrix) MulAdd(dst, x vec.Matrix) {
	const work = 1 << 22 // multiplications that are worth a core
	vec.Parallel(m.Rows, 1+work/(1+len(m.value)*x.Cols/max(m.Rows, 1)), func(from, to int) {
		vec.SparseMulAdd(dst.Slice(from, to), x, m.start[from:to+1], m.index, m.value)
	})
}

// Product returns a b.
func Product(a, b *Matrix) *Matrix {
	p := newMerger(b.Cols, len(a.index))
	for i := range a.Rows {
		cols, values := a.Row(i)
		for k, j := range cols {
			p.addRow(values[k], b, int(j))
		}
		p.EndRow()
	}
	return p.Matrix
}

// Sum returns alpha a + beta b.
func Sum(alpha float32, a *Matrix, beta float32, b *Matrix) *Matrix {
	s := newMerger(a.Cols, len(a.index)+len(b.index))
	for i := range a.Rows {
		s.addRow(alpha, a, i)
		s.addRow(beta, b, i)
		s.EndRow()
	}
	return s.Matrix
}

// merger builds rows that hold each column once.
type merger struct {
	*Matrix
	after []int // one past the latest entry of each column
}

func newMerger(cols, entries int) merger {
	return merger{New(cols, entries), make([]int, cols)}
}

func (m merger) addRow(scale float32, from *Matrix, i int) {
	first := int(m.start[m.Rows])
	cols, values := from.Row(i)
	for k, j := range cols {
		if at := m.after[j]; at > first {
			m.value[at-1] += scale * values[k]
		} else {
			m.Add(j, scale*values[k])
			m.after[j] = len(m.index)
		}
	}
}

// ApplyBoth returns m (right x). It takes a few columns at a time, so the product between is never held whole.
func (m *Matrix) ApplyBoth(right *Matrix, x vec.Matrix) vec.Matrix {
	const band = 2 * vec.Lanes
	dst := vec.NewMatrix(m.Rows, x.Cols)
	vec.Parallel(x.Cols, max(band, x.Cols/2/band*band), func(from, to int) {
		var in, between, out vec.Matrix
		for ; from < to; from += band {
			end := min(from+band, to)
			in.Resize(x.Rows, end-from)
			in.View().Copy(x.View().ColRange(from, end))
			num.Zeroed(&between, right.Rows, in.Cols)
			num.Zeroed(&out, m.Rows, in.Cols)
			right.MulAdd(between, in)
			m.MulAdd(out, between)
			dst.View().ColRange(from, end).Copy(out.View())
		}
	})
	return dst
}

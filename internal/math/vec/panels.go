package vec

import "slices"

// panelCols is the width of a panel: the most columns that a kernel takes.
const panelCols = 4 * lanes

// Panels is the right factor of many products, laid out as the kernels read it. A wide
// [Matrix] is copied to that form by each product, which costs much if the left factor is short.
type Panels struct {
	Rows, Cols int
	data       []float32 // a matrix for each panelCols columns
}

// Reset gives p no columns, and the given number of rows.
func (p *Panels) Reset(rows int) { *p = Panels{Rows: rows, data: p.data[:0]} }

// Append adds a column.
func (p *Panels) Append(column []float32) {
	if p.Cols%panelCols == 0 {
		p.data = append(p.data, make([]float32, p.Rows*panelCols)...)
	}
	dst := p.panel(p.Cols).Data[p.Cols%panelCols:]
	for i, v := range column[:p.Rows] {
		dst[i*panelCols] = v
	}
	p.Cols++
}

func (p *Panels) panel(column int) Matrix {
	return Matrix{p.Rows, panelCols, p.data[column/panelCols*p.Rows*panelCols:][:p.Rows*panelCols]}
}

// Mul sets dst = a p. The columns of dst may be padded to a multiple of 16, with zeros.
func (p *Panels) Mul(dst, a Matrix) {
	for from := 0; from < dst.Cols; from += panelCols {
		to := min(from+panelCols, dst.Cols)
		dst.View().ColRange(from, to).Mul(a.View(), p.panel(from).View().ColRange(0, to-from))
	}
}

// Clone returns a copy of p.
func (p *Panels) Clone() Panels { return Panels{p.Rows, p.Cols, slices.Clone(p.data)} }

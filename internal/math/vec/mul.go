package vec

import "sync"

// Mul sets dst = a b. It is fastest when b.Cols is a multiple of 16.
// In all products, dst must not overlap a or b.
func Mul(dst, a, b Matrix) { dst.View().Mul(a.View(), b.View()) }

// MulAdd sets dst += a b.
func MulAdd(dst, a, b Matrix) { dst.View().MulAdd(a.View(), b.View()) }

// MulAddT sets dst += a' b.
func MulAddT(dst, a, b Matrix) { dst.View().MulAdd(a.View().T(), b.View()) }

// Mul sets v = a b. Either factor may be transposed, but not v.
func (v View) Mul(a, b View) { multiply(v, a, b, assign) }

// MulAdd sets v += a b.
func (v View) MulAdd(a, b View) { multiply(v, a, b, add) }

// MulSub sets v -= a b.
func (v View) MulSub(a, b View) { multiply(v, a, b, subtract) }

type mulMode int

const (
	assign mulMode = iota
	add
	subtract
)

// A product is cut into blocks that stay in the second-level cache.
const (
	blockRows  = 48      // of a: a multiple of every kernel's tile height
	blockDepth = 1024    // columns of a and rows of b
	blockArea  = 1 << 16 // values of b
	// Rows of a transposed a are copied in shorter blocks, since each value of
	// one lies in a cache line of its own.
	transposedDepth = 256
	// Rows further apart than this many values evict each other from the cache.
	nearStride = 128
)

// mulScratch holds contiguous copies of blocks, padded to whole vectors.
type mulScratch struct {
	a, edge Matrix
	b       []float32
}

var mulPool = sync.Pool{New: func() any { return new(mulScratch) }}

func multiply(dst, a, b View, mode mulMode) {
	mustMatch(dst.Rows, a.Rows)
	mustMatch(a.Cols, b.Rows)
	mustMatch(dst.Cols, b.Cols)
	mustMatch(dst.colStride, 1)
	if dst.Rows == 0 || dst.Cols == 0 {
		return
	}
	if a.Cols == 0 {
		for i := 0; i < dst.Rows && mode == assign; i++ {
			clear(dst.Row(i))
		}
		return
	}
	s := mulPool.Get().(*mulScratch)
	defer mulPool.Put(s)

	depth := min(a.Cols, blockDepth)
	if a.colStride != 1 || b.Cols > nearStride {
		depth = min(depth, transposedDepth)
	}
	width := roundUp(blockArea/depth, panelWidth())
	for k := 0; k < a.Cols; k += depth {
		end := min(k+depth, a.Cols)
		for j := 0; j < b.Cols; j += width {
			last := min(j+width, b.Cols)
			s.block(dst.ColRange(j, last), a.ColRange(k, end), b.RowRange(k, end).ColRange(j, last), mode)
		}
		mode = max(mode, add)
	}
}

// block multiplies by a block of b, one panel of its columns at a time.
func (s *mulScratch) block(dst, a, b View, mode mulMode) {
	// Panels lie side by side in b, or one after another in a copy of it.
	width := panelWidth()
	packFrom := wholeVectors(b.Cols)
	if mode == subtract || b.colStride != 1 || b.rowStride > nearStride && a.Rows > blockRows/2 {
		packFrom = 0
	}
	s.pack(b, packFrom, mode == subtract)

	for i := 0; i < a.Rows; i += blockRows {
		end := min(i+blockRows, a.Rows)
		left, out := a.RowRange(i, end), dst.RowRange(i, end)
		if left.colStride > nearStride && b.Cols > width {
			s.a.Resize(left.Cols, left.Rows)
			s.a.View().Copy(left.T())
			left = s.a.View().T()
		}
		for j := 0; j < packFrom; j += width {
			panel(out.data[j:], out.rowStride, &left, b.data[j:], b.rowStride, min(width, packFrom-j), mode)
		}
		for j := packFrom; j < b.Cols; j += width {
			cols := min(width, b.Cols-j)
			padded, right := roundUp(cols, lanes), s.b[(j-packFrom)*b.Rows:]
			if cols == padded {
				panel(out.data[j:], out.rowStride, &left, right, padded, padded, mode)
				continue
			}
			s.edge.Resize(out.Rows, padded)
			edge, target := s.edge.View().ColRange(0, cols), out.ColRange(j, b.Cols)
			if mode != assign {
				clear(s.edge.Data)
				edge.Copy(target)
			}
			panel(s.edge.Data, padded, &left, right, padded, padded, mode)
			target.Copy(edge)
		}
	}
}

// pack copies the columns of b, starting at from, to panels in s.b.
func (s *mulScratch) pack(b View, from int, negate bool) {
	width := panelWidth()
	s.b = resize(s.b, roundUp(b.Cols-from, lanes)*b.Rows)
	for j := from; j < b.Cols; j += width {
		cols := min(width, b.Cols-j)
		padded := roundUp(cols, lanes)
		p := Matrix{b.Rows, padded, s.b[(j-from)*b.Rows:][:b.Rows*padded]}
		if cols < padded {
			clear(p.Data)
		}
		p.View().ColRange(0, cols).Copy(b.ColRange(j, j+cols))
	}
	if negate {
		Scale(s.b, -1)
	}
}

func panel(dst []float32, dstStride int, a *View, b []float32, bStride, cols int, mode mulMode) {
	mulPanel(dst, dstStride, a.data, a.rowStride, a.colStride, b, bStride, a.Rows, a.Cols, cols, mode != assign)
}

// mulPanelGo sets dst, or adds to it, the product of a (rows × depth) and b
// (depth × cols). depth is positive, and cols is a multiple of lanes up to panelWidth.
func mulPanelGo(dst []float32, dstStride int, a []float32, aRowStride, aColStride int, b []float32, bStride, rows, depth, cols int, add bool) {
	for i := range rows {
		out := dst[i*dstStride:][:cols]
		if !add {
			clear(out)
		}
		for k := range depth {
			axpyGo(out, a[i*aRowStride+k*aColStride], b[k*bStride:][:cols])
		}
	}
}
